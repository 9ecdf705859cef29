"""Relations from arc welding, to set beside heating lines. Q is net, in J/mm, and x = Q/h² in J/mm³.

They are those of Satoh and Terasaki (1976) and White (1980), quoted second-hand and never fitted.
"""

import numpy as np
import pandas as pd

SHRINKAGE_AT_LOW_X = 1.16e-3  # transverse shrinkage over Q/h, mm³/J
SHRINKAGE_AT_HIGH_X = 2.85e-3
LOW_X, HIGH_X = 6.27, 20.0
TENDON_FORCE = 0.2  # kN per J/mm
YOUNGS_MODULUS = 206.0  # kN/mm², of steel; the tendon force is E·h·δx


def transverse_bending(x: np.ndarray) -> np.ndarray:
    return np.where(x <= LOW_X, 1.44e-3 * x, 0.1061 * x / ((x - 6.16) ** 2 + 73.6))


def in_welding_terms(cases: pd.DataFrame) -> pd.DataFrame:
    """x, and the three quantities that the relations give, for each case."""
    heat, thickness = 1000 * cases["heat_input_kj_mm"], cases["thickness_mm"]
    return pd.DataFrame(
        {
            "x": heat / thickness**2,
            "bending": cases["transverse_bending_rad"],
            "shrinkage": cases["transverse_shrinkage_mm"] * thickness / heat,
            "force": YOUNGS_MODULUS * thickness * cases["longitudinal_shrinkage_mm"] / heat,
        }
    )


def ratios(cases: pd.DataFrame) -> pd.DataFrame:
    """The median of the cases over each relation, in each band of x that has cases."""
    terms = in_welding_terms(cases)
    names = [f"up to {LOW_X:g}", f"{LOW_X:g} to {HIGH_X:g}", f"above {HIGH_X:g}"]
    band = pd.cut(terms["x"], [0, LOW_X, HIGH_X, np.inf], labels=names).rename("Q/h² (J/mm³)")
    shrinkage = np.array([SHRINKAGE_AT_LOW_X, np.nan, SHRINKAGE_AT_HIGH_X])[band.cat.codes]
    bands = pd.DataFrame(
        {
            "transverse bending": terms["bending"] / transverse_bending(terms["x"].to_numpy()),
            "transverse shrinkage": terms["shrinkage"] / shrinkage,
            "tendon force": terms["force"] / TENDON_FORCE,
        }
    ).groupby(band, observed=True)
    table = pd.concat([bands.size().rename("cases"), bands.median()], axis=1)
    return table.set_axis(table.index.astype(str)).reset_index()
