"""A row of a release's `points` table."""

from functools import cache
from typing import Annotated, Any

from pydantic import Field, create_model

from isfbench.schema.base import Identifier, Strict
from isfbench.schema.experiment import ProcessParameters

Single = Annotated[float, Field(json_schema_extra={"format": "float32"})]

POSITION = ["x_mm", "y_mm", "z_mm"]
NORMAL = ["normal_x", "normal_y", "normal_z"]
HEADING = ["heading_x", "heading_y"]


def plane_columns(cells: int = 5) -> list[str]:
    """The names of the surface representation's values, in order."""
    grid = range(cells)
    return [f"{value}_{row}_{column}" for row in grid for column in grid for value in ("height", "nx", "ny")]


def _within(bound: float, description: str, number: Any = Single) -> Any:
    return number, Field(ge=-bound, le=bound, description=description)


@cache
def point_model(cells: int = 5) -> type[Strict]:
    """The row's model, which depends on the number of cells along the window's side."""
    fields: dict[str, Any] = {
        "experiment_id": (Identifier, Field(description="The experiment")),
        "point_index": (
            int,
            Field(ge=0, description="Position among the experiment's points, measured or not"),
        ),
        **{f"{axis}_mm": _within(100_000, f"{axis} of the point on the target, mm", float) for axis in "xyz"},
        **{f"normal_{axis}": _within(1, f"{axis} of the target's upward unit normal") for axis in "xyz"},
        **{f"heading_{axis}": _within(1, f"{axis} of the unit heading, the local Y axis") for axis in "xy"},
        "reversed": (bool, Field(description="The tool moved against the heading")),
        **{name: (field.annotation, field) for name, field in ProcessParameters.model_fields.items()},
    }
    for name in plane_columns(cells):
        value, row, column = name.split("_")
        cell = f"the plane fitted to row {row}, column {column} of the window"
        if value == "height":
            fields[name] = _within(10_000, f"Height above the point of {cell}, mm")
        else:
            fields[name] = _within(1, f"Local {value[1].upper()} of the unit normal of {cell}")
    fields["deviation_mm"] = _within(
        200, "Distance from target to formed sheet along the normal, mm; positive is too shallow", float
    )
    return create_model("Point", __base__=Strict, __doc__="A measured point of an experiment.", **fields)
