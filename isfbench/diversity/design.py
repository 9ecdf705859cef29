"""Parts to form next: novel surfaces, blended into formable cavities."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

from isfbench.diversity import design_sheet as sheet
from isfbench.diversity.candidates import generate_candidates
from isfbench.diversity.design_sheet import Formability
from isfbench.diversity.design_windows import LEAST_SLOPE, Windows
from isfbench.diversity.embedding import Embedding
from isfbench.diversity.search import least_similar
from isfbench.geometry.part import Part
from isfbench.progress import progress

SURFACES_PER_PART = 3
SEAT_RADIUS_MM = 95.0
PROBES = 600
POOL = 0.2
FILL = 30.0
ROUNDS = 10
STEPS = 15


@dataclass(frozen=True)
class Design:
    """A part, the (3, 75) surfaces that it holds, and the (3, 2) x and y of their centres."""

    part: Part
    surfaces: np.ndarray
    places: np.ndarray


def design_parts(embedding, database, *, parts=5, candidates=30_000, limits=Formability(), seed=0):
    surfaces = generate_candidates(candidates, seed)
    vectors = embedding.transform(surfaces)
    gaps, covered = least_similar(vectors, database, int(POOL * candidates))
    surfaces, vectors = surfaces[gaps], vectors[gaps]
    chosen = choose_surfaces(
        vectors[: candidates // 10], covered[: candidates // 10], parts * SURFACES_PER_PART
    )
    random = np.random.default_rng(seed)
    designs = []
    with threadpool_limits(1):
        for group in progress("Designing parts", chosen.reshape(-1, parts).T):
            places, uphill = _seats(surfaces[group])
            depths = np.full((sheet.KNOTS, sheet.KNOTS), 0.6 * limits.depth_mm)
            depths = sheet.shape(
                depths, Windows(places, uphill, embedding).unlikeness(vectors[group]), limits, 80
            )
            for _ in range(ROUNDS):
                z = sheet.heights(depths)
                at, towards = _probes(z, random)
                r = vectors @ Windows(at, towards, embedding).vectors(z).astype(np.float32).T
                nearest, best = r.argmax(axis=1), r.max(axis=1)
                weight = (1 - best) / (1 + np.exp((covered - best) / 0.03))
                targets = np.zeros((len(at), 75))
                np.add.at(
                    targets,
                    nearest,
                    vectors * (FILL * weight / (1 - np.maximum(best, covered)).sum())[:, None],
                )
                used = np.argsort(-np.linalg.norm(targets, axis=1))[:100]
                windows = Windows(np.r_[places, at[used]], np.r_[uphill, towards[used]], embedding)
                depths = sheet.shape(
                    depths, windows.unlikeness(np.r_[PIN * vectors[group], targets[used]]), limits, STEPS
                )
            if ROUNDS:
                covered = np.maximum(covered, best)
            designs.append(
                Design(
                    sheet.finished(depths, limits),
                    surfaces[group],
                    np.column_stack([places.real, places.imag]),
                )
            )
    return designs


PIN = 3.0


def choose_surfaces(vectors, covered, count):
    r = vectors[:1000] @ vectors.T
    chosen = []
    for _ in range(count):
        chosen.append(np.maximum(r, covered).sum(axis=1).argmax())
        covered = np.maximum(covered, r[chosen[-1]])
    return np.array(chosen)


def _seats(surfaces):
    outwards = np.exp(2j * np.pi * np.arange(len(surfaces)) / len(surfaces))
    cells = surfaces[:, ::3].reshape(-1, 5, 5)
    rise = cells.sum(axis=1) @ np.arange(-2, 3) + 1j * (cells.sum(axis=2) @ np.arange(-2, 3))
    return SEAT_RADIUS_MM * outwards, outwards * np.exp(-1j * np.angle(rise))


def _probes(z, random):
    along_y, along_x = np.gradient(z, sheet.GRID_MM)
    gradient, nodes = (along_x + 1j * along_y).ravel(), sheet.grid()[0]
    sloping = np.flatnonzero(np.abs(gradient) > LEAST_SLOPE)
    picked = random.permutation(sloping)[:PROBES]
    return (nodes + 1j * nodes[:, None]).ravel()[picked], gradient[picked] / np.abs(gradient[picked])


def random_part(limits, random):
    field = gaussian_filter(
        random.standard_normal((sheet.KNOTS, sheet.KNOTS)), 20 / sheet.KNOT_MM, mode="wrap"
    )
    depths = limits.depth_mm * np.interp(field, (field.min(), field.max()), (sheet.SHALLOWEST, 1))
    wanted = sheet.heights(depths)
    return sheet.finished(
        sheet.shape(depths, lambda z: (1e-5 * ((z - wanted) ** 2).sum(), 2e-5 * (z - wanted)), limits, 40),
        limits,
    )
