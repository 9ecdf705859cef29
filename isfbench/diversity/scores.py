"""How well labels cluster unit rows. Every score uses every row."""

import numpy as np
from numpy.typing import ArrayLike

from isfbench.diversity.kmeans import cluster_sums
from isfbench.diversity.rows import in_blocks, normalised, unit_rows
from isfbench.errors import IsfbenchError


def cluster_scores(vectors: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    """`sse`, `mse`, `davies_bouldin`, `silhouette` and `calinski_harabasz` of (n, d) unit rows.

    The silhouette's distance is 1 − r. The others measure to the clusters' means as scikit-learn does; the
    squared distance between two unit rows is 2 (1 − r).
    """
    rows, given = unit_rows(vectors, "vectors"), np.asarray(labels)
    if given.shape != (len(rows),):
        raise IsfbenchError(f"expected one label for each of {len(rows):,} rows, not shape {given.shape}")
    _, own, sizes = np.unique(given, return_inverse=True, return_counts=True)
    n, k = len(rows), len(sizes)
    if not 1 < k < n:
        raise IsfbenchError(f"scores need at least 2 clusters and more rows than clusters, not {k} for {n}")

    def precise(block: slice) -> np.ndarray:
        return normalised(rows[block].astype(np.float64))

    sums = in_blocks(lambda block: cluster_sums(precise(block), own[block], k), n, 32768, "Scoring")
    means = np.sum(sums, axis=0) / sizes[:, None]
    squares, silhouettes = np.empty(n), np.empty(n)

    def measure(block: slice) -> None:
        some = precise(block)
        offsets = some - means[own[block]]
        squares[block] = np.vecdot(offsets, offsets)
        silhouettes[block] = _silhouettes(some, own[block], means, sizes)

    in_blocks(measure, n, 1024, "Scoring")
    sse = squares.sum()
    between = sizes @ np.square(means - sizes @ means / n).sum(axis=1)
    return {
        "sse": float(sse),
        "mse": float(sse / n),
        "davies_bouldin": _davies_bouldin(means, np.bincount(own, np.sqrt(squares)) / sizes),
        "silhouette": float(silhouettes.mean()),
        "calinski_harabasz": float(between * (n - k) / (sse * (k - 1))) if sse > 0 else np.inf,
    }


def _silhouettes(rows: np.ndarray, own: np.ndarray, means: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A row's mean r with a cluster's members is its product with their mean, so no pairs are needed."""
    r = rows @ means.T
    at_own, size = (np.arange(len(rows)), own), sizes[own]
    within = 1 - (size * r[at_own] - np.vecdot(rows, rows)) / np.maximum(size - 1, 1)
    r[at_own] = -np.inf
    nearest = 1 - r.max(axis=1)
    larger = np.maximum(within, nearest)
    return np.divide(nearest - within, larger, out=np.zeros(len(rows)), where=(size > 1) & (larger > 1e-12))


def _davies_bouldin(means: np.ndarray, spreads: np.ndarray) -> float:
    squares = np.vecdot(means, means)

    def worst(block: slice) -> np.ndarray:
        apart = squares[block, None] + squares - 2 * means[block] @ means.T
        ratios = (spreads[block, None] + spreads) / np.sqrt(np.where(apart > 1e-14, apart, np.inf))
        return ratios.max(axis=1)

    return float(np.concatenate(in_blocks(worst, len(means), 512, "Scoring")).mean())
