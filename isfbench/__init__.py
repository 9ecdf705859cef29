"""The open dataset and benchmark toolkit for sheet-metal forming.

Names are imported on first use, so `import isfbench` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isfbench.benchmark.dataset import Dataset as Dataset
    from isfbench.benchmark.findings import Findings as Findings
    from isfbench.benchmark.findings import Trial as Trial
    from isfbench.errors import IsfbenchError as IsfbenchError
    from isfbench.geometry.part import Part as Part
    from isfbench.geometry.planes import surface_representation as surface_representation

_EXPORTS = {
    "benchmark.dataset": ["Dataset", "load"],
    "benchmark.findings": ["Findings", "Trial"],
    "errors": ["IsfbenchError"],
    "geometry.part": ["Part"],
    "geometry.planes": ["surface_representation"],
    "readers.parts": ["read_part"],
    "readers.toolpaths": ["read_toolpath"],
    "sources.writer": ["write_source"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted([*_MODULE_OF, "diversity"])


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(import_module(f"isfbench.{_MODULE_OF[name]}"), name)
    if name == "diversity":
        return import_module("isfbench.diversity")
    if name == "__version__":
        return import_module("importlib.metadata").version("isfbench")
    raise AttributeError(f"module 'isfbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
