"""Deviations from a scan beside trimesh with Embree, set-up included, on a synthetic scan with known answers.

Needs the `benchmarks` extra. Each side starts from arrays; trimesh casts one ray per point, its cheapest way.
"""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from timing import QUICK, timed

SIDE, POINTS = (224, 3_000) if QUICK else (708, 30_000)  # 2 × 708² triangles


def on_target(x, y):
    """Points and normals of a bowl 60 mm deep with walls of up to 46°, and the deviation given to each."""
    z = -60 * np.exp(-(x**2 + y**2) / 2500)
    normals = np.c_[z * x / 1250, z * y / 1250, np.ones_like(x)]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.c_[x, y, z], normals, 0.5 + 2 * np.sin(x / 25) * np.cos(y / 35)


def scan(form):
    random = np.random.default_rng(0)
    nodes = np.mgrid[: SIDE + 1, : SIDE + 1].reshape(2, -1) + random.uniform(-0.2, 0.2, (2, (SIDE + 1) ** 2))
    points, normals, deviation = on_target(*(nodes * 240 / SIDE - 120))
    vertices = points + deviation[:, None] * normals
    corner = (np.arange(SIDE)[:, None] * (SIDE + 1) + np.arange(SIDE)).reshape(-1, 1)
    faces = np.concatenate([corner + offsets for offsets in ([0, SIDE + 1, 1], [1, SIDE + 1, SIDE + 2])])
    if form == "STL, shuffled":
        return vertices[random.permutation(faces).ravel()], np.arange(faces.size).reshape(-1, 3)
    return vertices, faces if form == "mesh" else None


def with_isfbench(points, normals, vertices, faces):
    from isfbench.geometry.deviation import scan_deviation

    return scan_deviation(points, normals, vertices, faces, reach_mm=30)


def with_embree(points, normals, vertices, faces):
    from trimesh import Trimesh
    from trimesh.ray.ray_pyembree import RayMeshIntersector

    caster = RayMeshIntersector(Trimesh(vertices, faces, process=False))
    hits, rays, _ = caster.intersects_location(points + 10 * normals, -normals, multiple_hits=False)
    found = np.full(len(points), np.nan)
    found[rays] = ((hits - points[rays]) * normals[rays]).sum(axis=1)
    return found


def trial(method, form):
    """Run in a process of its own, so that the peak memory is this trial's alone."""
    points, normals, deviation = on_target(*np.random.default_rng(1).uniform(-110, 110, (2, POINTS)))
    vertices, faces = scan(form)
    seconds, found = timed(lambda: method(points, normals, vertices, faces), repeats=2 if QUICK else 3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return {
        "scan": form,
        "method": method.__name__.removeprefix("with_"),
        "seconds": seconds,
        "peak GB": peak,
        "worst error mm": np.nanmax(np.abs(found - deviation)),
        "missed": np.isnan(found).sum(),
    }


if __name__ == "__main__":
    trials = [(method, form) for form in ("mesh", "STL, shuffled") for method in (with_isfbench, with_embree)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        table = pd.DataFrame(pool.map(trial, *zip(*trials, (with_isfbench, "cloud"), strict=True)))
    embree = table[table["method"] == "embree"].set_index("scan")["seconds"]
    table["times Embree's speed"] = table["scan"].map(embree) / table["seconds"]
    print(f"{2 * SIDE**2:,} triangles (the cloud is their {(SIDE + 1) ** 2:,} vertices), {POINTS:,} points")
    print(table.to_string(index=False, float_format="{:.3g}".format, na_rep=""))
