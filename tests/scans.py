"""Formed sheets whose deviation from their target is known exactly."""

import numpy as np
from shapes import bowl


def on_bowl(x, y):
    """Points and upward unit normals of the smooth, unsymmetric `bowl`."""
    slopes = [(bowl(x + dx, y + dy) - bowl(x - dx, y - dy)) / 2e-5 for dx, dy in np.eye(2) * 1e-5]
    normals = np.c_[-slopes[0], -slopes[1], np.ones_like(x)]
    return np.c_[x, y, bowl(x, y)], normals / np.linalg.norm(normals, axis=1, keepdims=True)


def springback(points):
    return 0.4 + 1.2 * np.sin(points[:, 0] / 20) * np.cos(points[:, 1] / 25)


def grid_faces(side):
    corner = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).reshape(-1, 1)
    return np.concatenate([corner + offsets for offsets in ([0, 1, side], [1, side + 1, side])])


def bowl_scan(side=221, back_thickness=0.0):
    """Vertices and faces of the bowl with `springback`; a formed sheet's back lies lower by its thickness."""
    points, normals = on_bowl(*np.mgrid[-66 : 66 : side * 1j, -66 : 66 : side * 1j].reshape(2, -1))
    return points + springback(points)[:, None] * normals - [0, 0, back_thickness], grid_faces(side)
