"""The surface representation: a window of fitted planes around each point.

The least-squares plane of a cell needs the integrals of z, z·u and z·v over its area. With a potential
φ that solves ∇²φ = z, Green's identity turns them into integrals along the cell's edges:

    ∫z dA = ∮ ∂φ/∂n ds        ∫z·u dA = ∮ (u ∂φ/∂n − φ n_u) ds

φ is smooth even where z has a crease, and neighbours share edges, so 240 samples of φ do the work of
6,400 samples of z.
"""

from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from isfbench.errors import GeometryError
from isfbench.geometry.headings import Frame
from isfbench.geometry.headings import headings as path_headings
from isfbench.geometry.part import Part, as_points
from isfbench.parallel import in_chunks
from isfbench.schema.base import validated
from isfbench.schema.source import Representation

_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(4)
_NODES_PER_CELL = 28
_MOST_NODES = 5_000  # along a side of the potential's grid


def surface_representation(
    part: Part,
    points: ArrayLike,
    size_mm: float = 100,
    cells: int = 5,
    *,
    frame: Frame = "contour",
    headings: ArrayLike | None = None,
) -> np.ndarray:
    """(n, 3 · cells²) float32 for ordered (n, 3) contact points.

    Rows of cells run from −Y to +Y and each row from −X to +X; a cell gives its plane's height relative
    to the point, then nx and ny of its upward unit normal. Y is the heading along the path, unless
    (n, 2) `headings` are given.
    """
    points = as_points(points, "points")
    if headings is None:
        headings = path_headings(part, points, frame=frame)[0]
    return plane_fitter(part, size_mm, cells)(points, np.asarray(headings, dtype=float))


def plane_fitter(part: Part, size_mm: float, cells: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from points and headings to their representation, with the part's share of the work done."""
    window = validated(Representation, {"size_mm": size_mm, "cells": cells}, "the representation")
    cell = window.size_mm / window.cells
    coefficients, origin, spacing = _potential(part, cell)
    # A cell whose centre is beyond this box does not touch the part.
    reach = (np.abs(np.subtract(part.origin, part.centre)) + 0.71 * cell) / spacing
    box = np.concatenate([(part.centre - origin) / spacing - reach, (part.centre - origin) / spacing + reach])

    def fit(points: np.ndarray, headings: np.ndarray) -> np.ndarray:
        length = np.linalg.norm(headings, axis=-1, keepdims=True)
        if headings.shape != (len(points), 2) or not (np.isfinite(length) & (length > 0)).all():
            raise GeometryError("headings must be an (n, 2) array of directions, one for each point")
        places = np.column_stack(
            [(points[:, :2] - origin) / spacing, points[:, 2] - part.rim_z, headings / length]
        )
        planes = np.empty((len(points), window.cells, window.cells, 3), dtype=np.float32)
        in_chunks(
            lambda rows: _fit_planes(coefficients, spacing, cell / spacing, box, places[rows], planes[rows]),
            len(points),
            2_048,
            "Fitting planes",
        )
        return planes.reshape(len(points), 3 * window.cells**2)

    return fit


def _potential(part: Part, cell: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Cubic B-spline coefficients of φ with ∇²φ = z − rim in grid units, the grid's origin and spacing."""
    span = 2 * np.abs(np.subtract(part.origin, part.centre)) + 3 * cell
    spacing = max(cell / _NODES_PER_CELL, span.max() / _MOST_NODES)
    counts = [fft.next_fast_len(int(side / spacing) + 10, real=True) for side in span]
    x, y = (mid + spacing * (np.arange(n) - (n - 1) / 2) for mid, n in zip(part.centre, counts, strict=True))
    depth = part.height(np.stack(np.meshgrid(x, y, copy=False), axis=-1)) - part.rim_z
    # In a sine series, the Laplacian and the spline's smoothing are each undone by one division.
    kx, ky = (np.pi * np.arange(1, n + 1) / n for n in counts)
    spectrum = fft.dstn(depth, overwrite_x=True, workers=-1)
    spectrum /= -np.add.outer(ky**2, kx**2) * np.outer(
        np.sinc(ky / (2 * np.pi)) ** 4, np.sinc(kx / (2 * np.pi)) ** 4
    )
    return fft.idstn(spectrum, overwrite_x=True, workers=-1), np.array([x[0], y[0]]), float(spacing)


@numba.njit(inline="always", fastmath=True)
def _spline_weights(t: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The four cubic B-splines that cover a place `t` past a node, and their derivatives."""
    s = 1 - t
    first, last = s * s * s * (1 / 6), t * t * t * (1 / 6)
    second, rising = 2 / 3 + t * t * (0.5 * t - 1), t * (1.5 * t - 2)
    return (
        (first, second, 1 - first - second - last, last),
        (-0.5 * s * s, rising, 0.5 - t - rising, 0.5 * t * t),
    )


@numba.njit(inline="always", fastmath=True)
def _spline(coefficients: np.ndarray, x: float, y: float) -> tuple[float, float, float]:
    """φ, ∂φ/∂x and ∂φ/∂y. Places off the grid, which only flat cells have, are moved onto it."""
    x, y = min(max(x, 1.0), coefficients.shape[1] - 3.0), min(max(y, 1.0), coefficients.shape[0] - 3.0)
    i, j = np.uint64(np.int64(x) - 1), np.uint64(np.int64(y) - 1)
    wx, dwx = _spline_weights(x - np.floor(x))
    wy, dwy = _spline_weights(y - np.floor(y))
    value = along_x = along_y = 0.0
    for row in range(4):
        level = slope = 0.0
        for column in range(4):
            coefficient = coefficients[j + np.uint64(row), i + np.uint64(column)]
            level += wx[column] * coefficient
            slope += dwx[column] * coefficient
        value += wy[row] * level
        along_x += wy[row] * slope
        along_y += dwy[row] * level
    return value, along_x, along_y


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fit_planes(
    coefficients: np.ndarray,
    spacing: float,
    cell: float,
    box: np.ndarray,
    places: np.ndarray,
    planes: np.ndarray,
) -> None:
    """`places` rows are x and y in grid units, z above the rim in mm, and the unit heading."""
    cells, half = planes.shape[1], cell / 2
    # For each local axis, grid line across it and edge on that line: ∫∂φ/∂n, ∫t·∂φ/∂n and ∫φ along t.
    edges = np.empty((2, cells + 1, cells, 3))
    for n in range(len(places)):
        x, y, z, hx, hy = places[n, 0], places[n, 1], places[n, 2], places[n, 3], places[n, 4]
        for axis in range(2):
            nx, ny, tx, ty = (hy, -hx, hx, hy) if axis == 0 else (hx, hy, hy, -hx)
            for line in range(cells + 1):
                across = (2 * line - cells) * half
                for edge in range(cells):
                    flux = moment = total = 0.0
                    for node in range(len(_GAUSS_NODES)):
                        t, weight = _GAUSS_NODES[node] * half, _GAUSS_WEIGHTS[node] * half
                        along = (2 * edge + 1 - cells) * half + t
                        value, dx, dy = _spline(
                            coefficients, x + across * nx + along * tx, y + across * ny + along * ty
                        )
                        normal = weight * (dx * nx + dy * ny)
                        flux, moment, total = flux + normal, moment + t * normal, total + weight * value
                    edges[axis, line, edge, 0], edges[axis, line, edge, 1] = flux, moment
                    edges[axis, line, edge, 2] = total
        for row in range(cells):
            for column in range(cells):
                u, v = (2 * column + 1 - cells) * half, (2 * row + 1 - cells) * half
                mean = slope_u = slope_v = 0.0
                if box[0] < x + u * hy + v * hx < box[2] and box[1] < y - u * hx + v * hy < box[3]:
                    west, east = edges[0, column, row], edges[0, column + 1, row]
                    south, north = edges[1, row, column], edges[1, row + 1, column]
                    mean = (east[0] - west[0] + north[0] - south[0]) / cell**2
                    scale = 12 / (cell**4 * spacing)
                    slope_u = scale * (half * (east[0] + west[0]) + north[1] - south[1] - east[2] + west[2])
                    slope_v = scale * (half * (north[0] + south[0]) + east[1] - west[1] - north[2] + south[2])
                up = 1 / np.sqrt(1 + slope_u**2 + slope_v**2)
                planes[n, row, column, 0] = mean - z
                planes[n, row, column, 1], planes[n, row, column, 2] = -slope_u * up, -slope_v * up
