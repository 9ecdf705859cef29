"""The main table of each kind of release. Release, task and tracking code know no more of a kind."""

from dataclasses import dataclass

from isfbench.schema.base import Kind, Strict
from isfbench.schema.experiment import ProcessParameters
from isfbench.schema.heating import HeatingCase, HeatingCondition, InherentDeformation
from isfbench.schema.point import point_model
from isfbench.schema.source import Representation


@dataclass(frozen=True)
class MainTable:
    name: str
    keys: tuple[str, ...]
    parameters: tuple[str, ...]
    targets: tuple[str, ...]
    predictions: tuple[str, ...]  # the column that predicts each target


MAIN_TABLES: dict[Kind, MainTable] = {
    "forming": MainTable(
        name="points",
        keys=("experiment_id", "point_index"),
        parameters=tuple(ProcessParameters.model_fields),
        targets=("deviation_mm",),
        predictions=("prediction_mm",),
    ),
    "line-heating": MainTable(
        name="cases",
        keys=("case_id",),
        parameters=tuple(HeatingCondition.model_fields),
        targets=tuple(InherentDeformation.model_fields),
        predictions=tuple(f"predicted_{name}" for name in InherentDeformation.model_fields),
    ),
}


def row_model(representation: Representation | None) -> type[Strict]:
    """The model of a row of the main table; line heating has no representation."""
    return HeatingCase if representation is None else point_model(representation.cells)
