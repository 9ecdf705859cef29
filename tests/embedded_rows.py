"""Rows for the tests of `isfbench.diversity`."""

from functools import cache

import numpy as np
import shapes

from isfbench import Part, surface_representation
from isfbench.geometry.contours import contour_path


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def random_rows(count, width=75, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, width)))


@cache
def real_planes():
    """Along the toolpaths of three analytic parts."""
    parts = [
        Part.from_function(height, (-90, -90, 90, 90))
        for height in (shapes.cone, shapes.pyramid, shapes.bowl)
    ]
    return np.concatenate([surface_representation(part, contour_path(part, 1.0, 2.5)) for part in parts])
