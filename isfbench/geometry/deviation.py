"""The deviation of a formed sheet from its target, measured on a scan."""

import numpy as np

from isfbench.errors import GeometryError
from isfbench.geometry.cloud_scan import cloud_crossings
from isfbench.geometry.mesh_scan import mesh_crossings


def scan_deviation(
    points: np.ndarray,
    normals: np.ndarray,
    vertices: np.ndarray,
    faces: np.ndarray | None = None,
    *,
    reach_mm: float = 20.0,
    back_thickness_mm: float | None = None,
) -> np.ndarray:
    """(n,) distances from (n, 3) target points along their upward unit normals to the formed sheet.

    The scan is a mesh, or without `faces` a cloud. The value is NaN where it has a hole, ends, or is further
    than `reach_mm`. For a scan of the sheet's back, give the blank's thickness as `back_thickness_mm`.
    """
    points, normals, vertices = (np.ascontiguousarray(each, float) for each in (points, normals, vertices))
    if not len(points):
        return np.empty(0)
    if not (np.isfinite(points).all() and np.allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-3)):
        raise GeometryError("deviations need finite points and normals of length 1")
    side = 1 if back_thickness_mm is None else -1
    if faces is None:
        found = cloud_crossings(points, side * normals, vertices[np.isfinite(vertices).all(axis=1)], reach_mm)
    else:
        faces = np.ascontiguousarray(faces, np.int64)
        if faces.size and not 0 <= faces.min() <= faces.max() < len(vertices):
            raise GeometryError("a facet of the scan names a vertex that it does not have")
        found = mesh_crossings(points, side * normals, vertices, faces, float(reach_mm))
    # The sine law: forming moves the sheet along z, so a wall thins by the cosine of its angle.
    return side * found + (back_thickness_mm or 0) * normals[:, 2]
