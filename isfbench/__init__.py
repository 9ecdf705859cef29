"""The open dataset and benchmark toolkit for sheet-metal forming.

Names are imported on first use, so `import isfbench` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isfbench.benchmark.dataset import Dataset as Dataset
    from isfbench.benchmark.dataset import load as load
    from isfbench.benchmark.findings import Findings as Findings
    from isfbench.benchmark.findings import Trial as Trial
    from isfbench.benchmark.leaderboard import leaderboard as leaderboard
    from isfbench.benchmark.result import Result as Result
    from isfbench.benchmark.result import compare as compare
    from isfbench.benchmark.studies import run_study as run_study
    from isfbench.benchmark.task import Fold as Fold
    from isfbench.benchmark.task import Task as Task
    from isfbench.errors import IsfbenchError as IsfbenchError
    from isfbench.geometry.part import Part as Part
    from isfbench.geometry.planes import surface_representation as surface_representation
    from isfbench.readers.parts import read_part as read_part
    from isfbench.readers.toolpaths import read_toolpath as read_toolpath
    from isfbench.release.build import build as build
    from isfbench.release.hub import download as download
    from isfbench.release.hub import publish as publish
    from isfbench.release.verify import verify as verify
    from isfbench.sources.writer import write_source as write_source
    from isfbench.workflows.heating import HeatingAdvisor as HeatingAdvisor
    from isfbench.workflows.heating import HeatingPrediction as HeatingPrediction
    from isfbench.workflows.named_sources import fetch as fetch
    from isfbench.workflows.predict import predict as predict
    from isfbench.workflows.suggest import suggest as suggest

_EXPORTS = {
    "benchmark.leaderboard": ["leaderboard"],
    "benchmark.studies": ["run_study"],
    "workflows.named_sources": ["fetch"],
    "benchmark.dataset": ["Dataset", "load"],
    "benchmark.findings": ["Findings", "Trial"],
    "benchmark.result": ["Result", "compare"],
    "benchmark.task": ["Fold", "Task"],
    "errors": ["IsfbenchError"],
    "geometry.part": ["Part"],
    "geometry.planes": ["surface_representation"],
    "readers.parts": ["read_part"],
    "readers.toolpaths": ["read_toolpath"],
    "release.build": ["build"],
    "release.hub": ["download", "publish"],
    "release.verify": ["verify"],
    "sources.writer": ["write_source"],
    "workflows.heating": ["HeatingAdvisor", "HeatingPrediction"],
    "workflows.predict": ["predict"],
    "workflows.suggest": ["suggest"],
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
