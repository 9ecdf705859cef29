"""A row of a line-heating release's `cases` table."""

from typing import Self

from pydantic import Field, model_validator

from isfbench.schema.base import Identifier, Strict

HEAT_INPUT_TOLERANCE = 0.02  # labs round each of the five values


class HeatingCondition(Strict):
    voltage_v: float = Field(ge=5, le=200, description="Voltage, V")
    current_a: float = Field(ge=10, le=5_000, description="Current, A")
    speed_mm_s: float = Field(ge=0.1, le=200, description="Speed of the heat source, mm/s")
    thickness_mm: float = Field(ge=1, le=200, description="Plate thickness, mm")
    efficiency: float = Field(gt=0, le=1, description="Share of the electric power that enters the plate")
    heat_input_kj_mm: float = Field(gt=0, le=100, description="Net heat input Q = ηVI/s, kJ/mm")

    @model_validator(mode="after")
    def _obeys_heat_equation(self) -> Self:
        expected = self.efficiency * self.voltage_v * self.current_a / self.speed_mm_s / 1000
        if abs(self.heat_input_kj_mm - expected) > HEAT_INPUT_TOLERANCE * expected:
            raise ValueError(
                f"heat_input_kj_mm is {self.heat_input_kj_mm:g}, but efficiency × voltage × current / speed "
                f"is {expected:.4g} kJ/mm; check the units, and that the heat input is net"
            )
        return self


class InherentDeformation(Strict):
    longitudinal_shrinkage_mm: float = Field(ge=-20, le=20, description="Shrinkage along the line, mm")
    transverse_shrinkage_mm: float = Field(ge=-20, le=20, description="Shrinkage across the line, mm")
    longitudinal_bending_rad: float = Field(ge=-0.5, le=0.5, description="Bending along the line, rad")
    transverse_bending_rad: float = Field(ge=-0.5, le=0.5, description="Bending across the line, rad")


class _Identity(Strict):
    case_id: Identifier = Field(description="The case")


class HeatingCase(InherentDeformation, HeatingCondition, _Identity):
    """One heating line on one plate, and what it did."""
