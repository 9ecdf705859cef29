"""Which parts, and which sectors of a part, are so alike that a model could simply recall the other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

import numpy as np

from isfbench.geometry.part import Part

COPY_MM = 0.25  # RMS height difference under which two parts are copies,
COPY_SHARE_OF_DEPTH = 0.025  # or this share of their depth if that is more
TWIN_MM = 0.25  # median height difference on the walls under which a symmetry holds
WALL_DEG = 5
SECTORS = 8

_SQUARE_SYMMETRIES = [
    np.diag([x, y])[list(order)] for order in ((0, 1), (1, 0)) for x in (1, -1) for y in (1, -1)
]


@dataclass(frozen=True)
class Sketch:
    """A part on a coarse grid, small enough to hold for a whole database, with what no turn or shift changes."""

    part: Part
    centroid: np.ndarray
    radius: float
    area: float
    norm: float  # of the depth, over the area

    @classmethod
    def of(cls, part: Part) -> "Sketch":
        step = max(1, max(part.heights.shape) // 200)
        heights = np.pad(part.heights[::step, ::step], (0, 1), constant_values=part.rim_z)
        coarse = Part(heights, part.origin, part.spacing * step, part.rim_z, part.bounds)
        depth = np.abs(part.rim_z - heights.astype(float))
        formed = depth >= 0.01 * depth.max()
        xy = np.stack(np.meshgrid(*coarse.axes), axis=-1)[formed]
        centroid = np.average(xy, axis=0, weights=depth[formed] + 1e-9)
        radius = np.linalg.norm(xy - centroid, axis=1).max()
        return cls(
            coarse,
            centroid,
            radius,
            len(xy) * coarse.spacing**2,
            float(np.linalg.norm(depth)) * coarse.spacing,
        )


def near_copies(sketches: Mapping[str, Sketch]) -> list[tuple[str, str]]:
    """The pairs of parts that are nearly the same once one is shifted, turned about z or mirrored."""
    return [(a, b) for a, b in combinations(sketches, 2) if _are_copies(sketches[a], sketches[b])]


def _are_copies(a: Sketch, b: Sketch) -> bool:
    rms = max(COPY_MM, COPY_SHARE_OF_DEPTH * max(a.part.depth, b.part.depth))
    allowed = rms * np.sqrt(max(a.area, b.area))
    if abs(a.norm - b.norm) > allowed:  # by the triangle inequality, no turn brings them closer
        return False
    rings, spokes = 48, 720
    width = max(a.radius, b.radius) / rings
    radius, angle = (np.arange(rings)[:, None] + 0.5) * width, np.arange(spokes) * 2 * np.pi / spokes
    polar = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)
    weight = np.sqrt(radius * width * 2 * np.pi / spokes)
    first, second = (weight * (one.part.rim_z - one.part.height(polar + one.centroid)) for one in (a, b))
    spectrum, other = np.fft.rfft(first), np.fft.rfft(second)
    overlap = max(np.fft.irfft((spectrum * side).sum(axis=0)).max() for side in (other.conj(), other))
    return bool((first**2).sum() + (second**2).sum() - 2 * overlap <= allowed**2)


def sector_of(xy: np.ndarray) -> np.ndarray:
    """k where the direction of each (n, 2) offset lies in [45k°, 45(k + 1)°)."""
    angle = np.degrees(np.arctan2(xy[:, 1].round(9) + 0.0, xy[:, 0].round(9) + 0.0)).round(6)
    return (angle % 360 // (360 / SECTORS)).astype(np.int8)


def twin_sectors(parts: Sequence[Part]) -> set[tuple[int, int]]:
    """The pairs of sectors that a mirror or turn of the square maps onto each other, in or between `parts`."""
    angle = (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS
    middles = np.column_stack([np.cos(angle), np.sin(angle)])
    twins: set[tuple[int, int]] = set()
    for a, b in combinations_with_replacement(parts, 2):
        xy = _lattice([a])
        walls = xy[np.hypot(*a.gradient(xy).T) > np.tan(np.radians(WALL_DEG))]
        walls = walls if len(walls) else xy
        for symmetry in _SQUARE_SYMMETRIES:
            image = (walls - a.centre) @ symmetry + b.centre
            if np.median(np.abs(a.height(walls) - a.rim_z - b.height(image) + b.rim_z)) < TWIN_MM:
                twins.update(enumerate(sector_of(middles @ symmetry).tolist()))
    return twins


def lie_alike(parts: Sequence[Part]) -> bool:
    """Whether the parts have one place and direction, so that a sector means the same in each."""
    xy = _lattice(parts)
    depths = np.array([part.rim_z - part.height(xy) for part in parts])
    depths /= np.linalg.norm(depths, axis=1, keepdims=True) + 1e-12
    spread = np.ptp([part.centre for part in parts], axis=0).max()
    return len(parts) == 1 or bool(spread < 2 and (depths @ depths.T).min() > 0.9)


def _lattice(parts: Iterable[Part]) -> np.ndarray:
    corners = np.reshape([part.bounds for part in parts], (-1, 2))
    axes = np.linspace(corners.min(axis=0), corners.max(axis=0), 120).T
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
