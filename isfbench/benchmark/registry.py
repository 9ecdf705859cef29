"""Models, features and studies by name: entry points, or `module:attribute`."""

import pkgutil
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from isfbench.errors import TaskError

Group = Literal["models", "features", "studies"]


def registered(group: Group) -> list[str]:
    return sorted(entry_points(group=f"isfbench.{group}").names)


def resolve(group: Group, name: str) -> Any:
    if name in registered(group):
        return entry_points(group=f"isfbench.{group}")[name].load()
    if ":" not in name:
        raise TaskError(
            f"{name!r} is none of the {group}: {', '.join(registered(group))}; or give module:attribute"
        )
    # An installed command, unlike `python`, does not look in the working folder by itself.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise TaskError(f"cannot import {name}: {error}") from None


def model_factory(name: str) -> Any:
    return resolve("models", name)
