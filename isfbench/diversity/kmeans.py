"""k-means under Pearson distance: between unit rows, 1 − r is 1 minus the dot product."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from isfbench.diversity.rows import in_blocks, normalised, unit_rows, whole_number
from isfbench.errors import IsfbenchError

_SAME = 1e-6  # a distance that float32 cannot tell from none
_OVERSHOOT = 1.85  # centres creep the same way for many passes; stepping past the mean saves half of them
_MOST_PASSES = 100
_NEIGHBOURS = 32


@dataclass(frozen=True)
class Clustering:
    """(n,) `labels`, each naming the row's most correlated of the (k, d) unit `centres`."""

    labels: np.ndarray
    centres: np.ndarray


def cluster(vectors: ArrayLike, k: int, seed: int = 0) -> Clustering:
    """Group (n, d) unit rows. Clusters stay empty only if fewer than `k` rows differ."""
    rows, k = unit_rows(vectors, "vectors"), whole_number(k, "k", 1)
    if k > len(rows):
        raise IsfbenchError(f"{k:,} clusters need at least as many rows, and there are {len(rows):,}")
    if not rows.any():
        raise IsfbenchError("every row is 0, so there is nothing to cluster: the surfaces are all alike")
    random = np.random.default_rng(whole_number(seed, "seed", 0))
    order = random.permutation(len(rows))
    tolerance = min(4e-4, 4e-9 * len(rows))  # few rows can afford to converge further
    # Most of the moving is done on samples, where a pass is cheap.
    size = 32 * max(k, 1000)
    centres = _merged(rows[order[:size]], k, random)
    while 2 * size < len(rows):
        centres = _drifted(rows[order[:size]], centres, tolerance)
        size *= 4
    return _settled(rows, _drifted(rows, centres, tolerance), 2 * tolerance)


def cluster_sums(rows: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """(k, d) the sum of each cluster's rows."""
    members = (np.ones(len(rows), rows.dtype), labels, np.arange(len(rows) + 1))
    return sparse.csc_array(members, shape=(k, len(rows))) @ rows


def _scattered(rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Up to `count` rows, drawn in growing batches by their distance from those drawn before."""
    squares = np.vecdot(rows, rows)
    seeds, distances = rows[:0], 2 * squares
    while len(seeds) < count and (left := int(np.sum(distances > _SAME))):
        weights = np.where(distances > _SAME, distances, 0).astype(np.float64)
        size = min(1 + len(seeds) // 2, count - len(seeds), left)
        drawn = rows[random.choice(len(rows), size, replace=False, p=weights / weights.sum())]
        distances = np.minimum(distances, squares - _assign(rows, drawn)[1])
        seeds = np.concatenate([seeds, drawn])
    return seeds


def _merged(rows: np.ndarray, k: int, random: np.random.Generator) -> np.ndarray:
    """`k` starting centres: too many at first, merged by Ward's rule. They start lower than k-means++."""
    centres = _scattered(rows, min(4 * k, k + 1500), random)
    while len(centres) > k:
        sums = _assign(rows, centres)[2]
        sums = sums[sums.any(axis=1)]
        if len(sums) > k:
            sums = _merge_cheapest(sums, len(sums) - k)
        centres = normalised(sums)
    return np.resize(centres, (k, rows.shape[1]))  # repeats come out empty, and `_settled` moves them


def _merge_cheapest(sums: np.ndarray, most: int) -> np.ndarray:
    """Join the clusters that lose least by it to their neighbours: a third of them, and `most` at most."""
    directions = normalised(sums)
    inverse_sizes = 1 / np.vecdot(sums, directions)
    partners, losses = np.empty(len(sums), int), np.empty(len(sums))

    def match(block: slice) -> None:
        loss = (1 - directions[block] @ directions.T) / (inverse_sizes[block, None] + inverse_sizes)
        np.fill_diagonal(loss[:, block], np.inf)
        partners[block], losses[block] = loss.argmin(axis=1), loss.min(axis=1)

    in_blocks(match, len(sums), 512, "Merging clusters")
    pairs: list[tuple[int, int]] = []
    is_free = np.ones(len(sums), bool)
    for one in np.argsort(losses, kind="stable")[: min(most, 1 + len(sums) // 3)]:
        if is_free[one] and is_free[partners[one]]:
            is_free[one] = is_free[partners[one]] = False
            pairs.append((one, partners[one]))
    return np.concatenate([sums[is_free], sums[np.array(pairs)].sum(axis=1)])


def _drifted(rows: np.ndarray, centres: np.ndarray, tolerance: float) -> np.ndarray:
    """`centres` after cheap passes, in which a row chooses only among those near its first one."""
    labels, r, sums = _assign(rows, centres)
    rows = rows.take(np.argsort(labels, kind="stable"), axis=0)
    ends = np.r_[0, np.cumsum(np.bincount(labels, minlength=len(centres)))]
    near = np.array([np.argsort(-(centres @ centre))[:_NEIGHBOURS].copy() for centre in centres])

    def work(clusters: slice) -> np.ndarray:
        for first in range(clusters.start, clusters.stop):
            members = slice(ends[first], ends[first + 1])
            products = rows[members] @ centres[near[first]].T.copy()
            found = products.argmax(axis=1)
            labels[members], r[members] = near[first][found], products[np.arange(len(found)), found]
        span = slice(ends[clusters.start], ends[clusters.stop])
        return cluster_sums(rows[span], labels[span], len(centres))

    for _ in range(_MOST_PASSES):
        previous = len(rows) - r.sum(dtype=np.float64)
        centres = normalised(centres + _OVERSHOOT * (_directions(sums, centres) - centres))
        sums = np.sum(
            in_blocks(work, len(centres), 1 + len(centres) * 32768 // len(rows), "Clustering"), axis=0
        )
        if len(rows) - r.sum(dtype=np.float64) >= (1 - tolerance) * previous:
            break
    return _directions(sums, centres)


def _directions(sums: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each cluster's mean direction; an empty one keeps its centre."""
    return np.where(sums.any(axis=1, keepdims=True), normalised(sums), centres)


def _settled(rows: np.ndarray, centres: np.ndarray, tolerance: float) -> Clustering:
    """Lloyd's passes, until one lowers the summed distance by less than the share `tolerance`."""
    squares = np.vecdot(rows, rows)
    previous = np.inf
    for _ in range(_MOST_PASSES):
        labels, r, sums = _assign(rows, centres)
        clustering, distances = Clustering(labels, centres), squares - r
        total = distances.clip(min=0).sum(dtype=np.float64)
        is_empty = np.bincount(labels, minlength=len(centres)) == 0
        strays = _worst_fitted(rows, distances, int(is_empty.sum()))
        if previous - total <= tolerance * total and len(strays) == 0:
            break
        previous = total
        centres = _directions(sums, centres)
        centres[np.flatnonzero(is_empty)[: len(strays)]] = strays
    return _twins_joined(clustering)


def _twins_joined(clustering: Clustering) -> Clustering:
    """Rounding may deal equal rows to two equal centres; the first of them gets all."""
    centres = clustering.centres

    def first_equal(block: slice) -> np.ndarray:
        equal = centres[block] @ centres.T > 1 - _SAME
        np.fill_diagonal(equal[:, block], True)
        return equal.argmax(axis=1).astype(np.int32)

    first = np.concatenate(in_blocks(first_equal, len(centres), 512, "Comparing centres"))
    return Clustering(first[clustering.labels], centres)


def _worst_fitted(rows: np.ndarray, distances: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` different rows that lie farthest from their centres."""
    if count == 0:
        return rows[:0]
    values, positions = np.unique(distances, return_index=True)
    return rows[positions[values > _SAME][-count:]]


def _assign(rows: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's nearest centre and its r, and each cluster's sum."""
    labels, r = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    columns = np.ascontiguousarray(centres.T)
    step = max(128, 2**17 // len(centres))  # the products stay in the core's cache

    def work(block: slice) -> np.ndarray:
        some, nearest, best = rows[block], labels[block], r[block]
        for start in range(0, len(some), step):
            products = some[start : start + step] @ columns
            found = nearest[start : start + step] = products.argmax(axis=1)
            best[start : start + step] = products[np.arange(len(found)), found]
        return cluster_sums(some, nearest, len(centres))

    return labels, r, sum(in_blocks(work, len(rows), 8192, "Clustering"), np.zeros_like(centres))
