"""Surface representations at fixed places of a sheet in design, and their derivative by its heights."""

import numpy as np

from isfbench.diversity.design_sheet import GRID_MM, Cost, sampler
from isfbench.diversity.embedding import Embedding

CELL_MM = 20.0
LEAST_SLOPE = 0.1  # contours are too far apart on flatter ground to pass a given point
TURN = 0.5

# Local places as x + iy: the point and its four neighbours, then 3 x 3 Gauss points in each cell.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)
_IN_CELL = (_NODES + 1j * _NODES[:, None]).ravel() * CELL_MM / 2
_CENTRES = (np.arange(-2, 3) + 1j * np.arange(-2, 3)[:, None]).ravel() * CELL_MM
_PLACES = np.concatenate(
    [np.array([0, 1, -1, 1j, -1j]) * GRID_MM / 2, (_CENTRES[:, None] + _IN_CELL).ravel()]
)
# From a cell's nine heights to its plane's mean, ∂z/∂x and ∂z/∂y.
_FIT = np.outer(_WEIGHTS, _WEIGHTS).reshape(9, 1) / 4
_FIT = _FIT * np.column_stack([np.ones(9), 12 * _IN_CELL.real / CELL_MM**2, 12 * _IN_CELL.imag / CELL_MM**2])


class Windows:
    """Windows at `places` (n,) whose +X points along the unit `uphill` (n,), both as x + iy."""

    def __init__(self, places: np.ndarray, uphill: np.ndarray, embedding: Embedding) -> None:
        xy = (places[:, None] + uphill[:, None] * _PLACES).ravel()
        self._sampler = sampler(np.column_stack([xy.real, xy.imag]))
        self._mean = embedding.mean
        scale = np.where(embedding.scale > 0, embedding.scale, np.inf)
        self._projection = ((embedding.components - embedding.components.mean(axis=0)) / scale).T

    def vectors(self, z: np.ndarray) -> np.ndarray:
        """(n, 75) unit rows in the embedding."""
        return self._forward(z)[0]

    def _forward(self, z: np.ndarray) -> tuple[np.ndarray, ...]:
        sampled = (self._sampler @ z.ravel()).reshape(-1, len(_PLACES))
        planes = (sampled[:, 5:].reshape(-1, 9) @ _FIT).reshape(-1, 25, 3)
        up = 1 / np.sqrt(1 + planes[..., 1:2] ** 2 + planes[..., 2:] ** 2)
        planes[..., 0] -= sampled[:, :1]
        planes[..., 1:] *= -up
        embedded = (planes.reshape(-1, 75) - self._mean) @ self._projection
        length = np.linalg.norm(embedded, axis=1, keepdims=True) + 1e-12
        slopes = (sampled[:, [1, 3]] - sampled[:, [2, 4]]) / GRID_MM
        return embedded / length, length, planes[..., 1:], up, slopes

    def unlikeness(self, targets: np.ndarray) -> Cost:
        """The cost −Σ r with (n, 75) targets, whose lengths are their weights.

        A toolpath sees a window only if its contour runs along Y there, so that is part of the cost.
        """
        weights = TURN * np.linalg.norm(targets, axis=1)

        def cost(z: np.ndarray) -> tuple[float, np.ndarray]:
            vectors, length, normals, up, slopes = self._forward(z)
            r = (vectors * targets).sum(axis=1, keepdims=True)
            by_planes = (((r * vectors - targets) / length) @ self._projection.T).reshape(-1, 25, 3)
            by_normals = by_planes[..., 1:]
            by_normals[:] = up * (normals * (normals * by_normals).sum(axis=2, keepdims=True) - by_normals)

            steepness = np.sqrt((slopes**2).sum(axis=1) + LEAST_SLOPE**2)
            aligned = slopes[:, 0] / steepness
            by_slopes = (slopes * (aligned / steepness)[:, None] - [1, 0]) * (weights / steepness)[:, None]

            by_point = -by_planes[..., 0].sum(axis=1)
            by_neighbours = by_slopes[:, [0, 0, 1, 1]] * [1, -1, 1, -1] / GRID_MM
            by_cells = (by_planes.reshape(-1, 3) @ _FIT.T).reshape(len(targets), -1)
            by_z = np.column_stack([by_point, by_neighbours, by_cells]).ravel() @ self._sampler
            return float(-r.sum() - weights @ aligned), by_z.reshape(z.shape)

        return cost
