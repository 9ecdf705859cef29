"""The surface representation beside a vectorised SciPy version of equal accuracy."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pandas as pd
from scipy.ndimage import map_coordinates
from timing import QUICK, timed

from isfbench import Part, surface_representation
from isfbench.geometry.contours import contour_path
from isfbench.geometry.headings import headings

STEEP = np.tan(np.radians(60))
SHAPES = {
    "cone": lambda x, y: -np.clip((100 - np.hypot(x, y)) * STEEP, 0, 60),
    "pyramid": lambda x, y: -np.clip((100 - np.maximum(abs(x), abs(y))) * STEEP, 0, 60),
}


def scipy_planes(part, points, directions, samples, threads=1):
    """Sample each cell with `map_coordinates`, then fit with one product."""
    u, v = (side.ravel() for side in np.meshgrid(*[((np.arange(samples) + 0.5) / samples - 0.5) * 20] * 2))
    solve = np.linalg.pinv(np.c_[np.ones_like(u), u, v]).T
    centre_u, centre_v = (side.reshape(-1, 1) for side in np.meshgrid(*[np.arange(-40, 41, 20)] * 2))
    local_x, local_y = (centre_u + u) / part.spacing, (centre_v + v) / part.spacing

    def block(rows):
        x, y = ((points[rows, :2] - part.origin) / part.spacing).T[:, :, None, None]
        hx, hy = directions[rows].T[:, :, None, None]
        at = [y - local_x * hx + local_y * hy, x + local_x * hy + local_y * hx]
        planes = map_coordinates(part.heights, at, order=1, cval=part.rim_z) @ solve
        planes[..., 1:] /= -np.sqrt(1 + (planes[..., 1:] ** 2).sum(axis=-1, keepdims=True))
        planes[..., 0] -= points[rows, 2:]
        return planes.reshape(-1, 75)

    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(block, [slice(n, n + 25) for n in range(0, len(points), 25)])))


def worst_errors(found, expected):
    error = np.abs(found - expected).reshape(-1, 3)
    return error[:, 0].max(), error[:, 1:].max()


def main():
    cases = []
    for name, height in SHAPES.items():
        part = Part.from_function(height, (-110, -110, 110, 110))
        path = contour_path(part, 0.37, 0.5)
        sample = path[:: len(path) // 300]
        directions = headings(part, sample, ordered=False)[0]
        cases.append((name, part, path, sample, directions, scipy_planes(part, sample, directions, 64)))
    samples = next(
        count
        for count in range(6, 33, 2)
        if all(
            np.less(worst_errors(scipy_planes(part, sample, directions, count), dense), (0.05, 0.005)).all()
            for _, part, _, sample, directions, dense in cases
        )
    )
    rows = []
    for name, part, path, sample, directions, dense in cases:
        errors = worst_errors(surface_representation(part, sample, headings=directions), dense)
        few = path[: 500 if QUICK else 5_000]
        peer = partial(scipy_planes, part, few, headings(part, few)[0], samples)
        plain, threaded = (len(few) / timed(partial(peer, n), 3)[0] for n in (1, joblib.cpu_count()))
        for points in (few, path):
            ours = len(points) / timed(partial(surface_representation, part, points), 5)[0]
            rows.append(
                (name, len(points), *map(round, (ours, plain, ours / plain, ours / threaded)), *errors)
            )
    print(f"SciPy needs {samples} x {samples} samples a cell. Our times include the set-up for the part.")
    columns = ["shape", "points", "points/s", "SciPy points/s", "ratio", "ratio, SciPy in threads"]
    columns += ["worst height (mm)", "worst normal"]
    print(pd.DataFrame(rows, columns=columns).to_string(index=False))


if __name__ == "__main__":
    main()
