"""The sheet that part design shapes: a round cavity whose depth is a bicubic spline, and its limits.

`depths` are the spline's (KNOTS, KNOTS) coefficients. A cost returns its value and its derivative.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, sparse
from scipy.interpolate import BSpline

from isfbench.errors import IsfbenchError
from isfbench.geometry.part import Part

RADIUS_MM = 200.0
HALF_BLANK_MM = 220.0
KNOT_MM = 10.0
KNOTS = int(2 * HALF_BLANK_MM / KNOT_MM) + 3
GRID_MM = 4.0  # on which the design is optimised
PART_GRID_MM = 2.0  # on which it is handed over
RIM_WALL_MM = 45.0
SHALLOWEST = 0.2  # share of the depth limit, so that a wall runs all round the rim

Cost = Callable[[np.ndarray], tuple[float, np.ndarray]]


@dataclass(frozen=True)
class Formability:
    """The steepest wall, the greatest depth and the tightest hollow that a part may have."""

    wall_angle_deg: float = 60.0
    depth_mm: float = 90.0
    hollow_radius_mm: float = 10.0

    def __post_init__(self) -> None:
        for name, least, most in (
            ("wall_angle_deg", 20, 80),
            ("depth_mm", 20, 150),
            ("hollow_radius_mm", 1, 150),
        ):
            if not least <= getattr(self, name) <= most:
                raise IsfbenchError(f"{name} must be from {least} to {most}, not {getattr(self, name):g}")

    @property
    def slope(self) -> float:
        return float(np.tan(np.radians(self.wall_angle_deg)))


@cache
def grid(spacing: float = GRID_MM) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes along a side (n,), the splines' values there (n, KNOTS), and the taper to the rim (n, n)."""
    nodes = np.arange(-HALF_BLANK_MM, HALF_BLANK_MM + spacing / 2, spacing)
    knots = -HALF_BLANK_MM + KNOT_MM * np.arange(-3, KNOTS + 1)
    from_rim = np.maximum(RADIUS_MM - np.hypot(nodes, nodes[:, None]), 0)
    return nodes, BSpline.design_matrix(nodes, knots, 3).toarray(), np.tanh(from_rim / RIM_WALL_MM)


def heights(depths: np.ndarray, spacing: float = GRID_MM) -> np.ndarray:
    _, basis, taper = grid(spacing)
    return -taper * (basis @ depths @ basis.T)


def sampler(xy: np.ndarray) -> sparse.csr_array:
    """The matrix from flattened `heights` to z at (n, 2) points."""
    count = len(grid()[0])
    place = np.clip((xy + HALF_BLANK_MM) / GRID_MM, 0, count - 1.001)
    corner = place.astype(np.int32)
    u, v = (place - corner).T
    weights = np.column_stack([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v])
    columns = (corner[:, 0] + count * corner[:, 1])[:, None] + np.array([0, 1, count, count + 1], np.int32)
    starts = np.arange(0, weights.size + 1, 4, dtype=np.int32)
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(xy), count**2))


def shape(depths: np.ndarray, cost: Cost, limits: Formability, steps: int) -> np.ndarray:
    """Lower a cost of the heights, starting from `depths`, while keeping smooth and near the limits."""
    _, basis, taper = grid()

    def total(flat: np.ndarray) -> tuple[float, np.ndarray]:
        trial = flat.reshape(depths.shape)
        z = heights(trial)
        (wanted, by_z), (steep, steep_by_z) = cost(z), _steepness(z, 0.97 * limits.slope)
        bent, by_depths = _bending(trial, 0.9 / limits.hollow_radius_mm)
        return wanted + steep + bent, (by_depths - basis.T @ (taper * (by_z + steep_by_z)) @ basis).ravel()

    bounds = optimize.Bounds(SHALLOWEST * limits.depth_mm, limits.depth_mm)
    options = {"maxiter": steps, "maxcor": 6, "ftol": 0, "gtol": 0}
    found = optimize.minimize(
        total, depths.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return found.x.reshape(depths.shape)


STEEP = 0.1
SMOOTH = 0.1
TIGHT = 30.0


def _steepness(z: np.ndarray, most: float) -> tuple[float, np.ndarray]:
    rising, falling = z[1:, 1:] - z[:-1, :-1], z[1:, :-1] - z[:-1, 1:]
    diagonal = GRID_MM * np.sqrt(2)
    slope = np.sqrt(rising**2 + falling**2 + 1e-12) / diagonal
    excess = np.maximum(slope - most, 0)
    pull = 2 * STEEP * excess / (slope * diagonal**2)
    derivative = np.zeros_like(z)
    derivative[1:, 1:] += pull * rising
    derivative[:-1, :-1] -= pull * rising
    derivative[1:, :-1] += pull * falling
    derivative[:-1, 1:] -= pull * falling
    return STEEP * float((excess**2).sum()), derivative


@cache
def _differences() -> sparse.csr_array:
    """The matrix from flattened `depths` to z_xx, z_yy and √2 z_xy at the inner knots."""
    same, first, second = (
        sparse.diags_array(weights, offsets=[0, 1, 2], shape=(KNOTS - 2, KNOTS))
        for weights in ([0.0, 1.0, 0.0], [-0.5, 0.0, 0.5], [1.0, -2.0, 1.0])
    )
    pairs = [(same, second), (second, same), (np.sqrt(2) * first, first)]
    return sparse.csr_array(sparse.vstack([sparse.kron(*pair) for pair in pairs]) / KNOT_MM**2)


def _bending(depths: np.ndarray, most: float) -> tuple[float, np.ndarray]:
    """A light cost on all curvature, and a heavy one on what is past `most`."""
    second = (_differences() @ depths.ravel()).reshape(3, -1)
    size = np.sqrt((second**2).sum(axis=0) + 1e-12)
    excess = np.maximum(size - most, 0)
    derivative = (2 * (SMOOTH + TIGHT * excess / size) * second).ravel() @ _differences()
    return float((SMOOTH * size**2 + TIGHT * excess**2).sum()), derivative.reshape(depths.shape)


def finished(depths: np.ndarray, limits: Formability) -> Part:
    """The part on its blank, made just so much shallower that it keeps strictly to the limits."""
    z = heights(depths, PART_GRID_MM)
    along_x, along_y = np.abs(np.diff(z, axis=1)), np.abs(np.diff(z, axis=0))
    # The steepest facet of a cell, whichever way it is cut into triangles.
    rise = np.hypot(np.maximum(along_x[1:], along_x[:-1]), np.maximum(along_y[:, 1:], along_y[:, :-1]))
    z *= min(1, 0.999 * limits.slope * PART_GRID_MM / rise.max())
    while tightest_hollow(z, PART_GRID_MM) < limits.hollow_radius_mm:
        z *= 0.99
    corner = (-HALF_BLANK_MM, -HALF_BLANK_MM)
    return Part(z.astype(np.float32), corner, PART_GRID_MM, 0.0, (*corner, HALF_BLANK_MM, HALF_BLANK_MM))


def tightest_hollow(z: np.ndarray, spacing: float) -> float:
    """The least concave radius of a grid of heights, mm. A tool with a larger one cannot reach the surface."""
    q, p = np.gradient(z, spacing)
    (t, s), r = np.gradient(q, spacing), np.gradient(p, spacing, axis=1)
    area = 1 + p**2 + q**2
    mean = ((1 + q**2) * r - 2 * p * q * s + (1 + p**2) * t) / (2 * area**1.5)
    gaussian = (r * t - s**2) / area**2
    return float(1 / (mean + np.sqrt(np.maximum(mean**2 - gaussian, 0))).max())
