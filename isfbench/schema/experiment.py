"""One forming experiment: as a lab lists it, and as a release records it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from isfbench.schema.base import Identifier, Strict


def _spelled_plainly(word: Any) -> Any:
    if not isinstance(word, str):
        return word
    plain = " ".join(word.lower().replace("-", " ").replace("_", " ").split())
    return {"center": "centre", "spif": "single point", "dsif": "double sided"}.get(plain, plain)


AnySpelling = BeforeValidator(_spelled_plainly)


class ProcessParameters(Strict):
    """Null where unknown."""

    step_depth_mm: float | None = Field(None, gt=0, le=10, description="Depth between two contours, mm")
    support_force_n: float | None = Field(
        None, ge=0, le=20_000, description="Force of the supporting tool, N"
    )
    support_angle_ratio: float | None = Field(
        None, ge=0, le=1, description="Supporting angle as a share of the local wall angle"
    )
    wall_angle_deg: float | None = Field(None, ge=0, le=90, description="Nominal wall angle, degrees")
    tool_radius_mm: float | None = Field(None, gt=0, le=100, description="Radius of the forming tool, mm")
    sheet_thickness_mm: float | None = Field(None, gt=0, le=20, description="Thickness of the blank, mm")
    material: str | None = Field(None, max_length=200, description="Sheet material")
    process: Annotated[Literal["single point", "double sided"] | None, AnySpelling] = Field(
        None, description="Process variant"
    )
    measurement_state: Annotated[Literal["clamped", "released"] | None, AnySpelling] = Field(
        None, description="How the part was held when it was measured"
    )


class _Identity(Strict):
    experiment_id: Identifier = Field(description="The experiment")
    geometry_id: Identifier = Field(description="Its target shape")
    geometry_family: Identifier | None = Field(None, description="Shared by near-identical geometries")
    series: Annotated[str | None, AnySpelling] = Field(
        None, max_length=100, description="For example initial or extension"
    )
    status: Annotated[Literal["formed", "cracked"], AnySpelling] = Field(
        "formed", description="Cracked parts have no points"
    )


class Experiment(ProcessParameters, _Identity):
    """A row of a source's `experiments.csv`. Paths are relative to the source folder."""

    part: str = Field(description="The target: a mesh, a STEP file or an x, y, z table")
    deviation: str | None = Field(None, description="A table of x, y, z and deviation on the target")
    scan: str | None = Field(None, description="A mesh or cloud of the formed part, in the target's frame")
    toolpath: str | None = Field(None, description="A table of points, or G-code")
    toolpath_kind: Annotated[Literal["contact", "tip", "centre"] | None, AnySpelling] = Field(
        None, description="What the toolpath's points are; by default contact for tables, tip for G-code"
    )


class ExperimentRecord(ProcessParameters, _Identity):
    """A row of a release's `experiments` table."""

    point_count: int = Field(ge=0, description="Points with a measurement")
    unmeasured_count: int = Field(ge=0, description="Points left out because they have no measurement")
