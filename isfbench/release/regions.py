"""The task `unseen-region`: sectors of one part, held out with their twins and a buffer.

A point's zone is its group of twin sectors, and the other groups that have a point within the buffer.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from isfbench.errors import TaskError
from isfbench.geometry.likeness import SECTORS, lie_alike, sector_of, twin_sectors
from isfbench.geometry.part import Part
from isfbench.release.folds import INNER_FOLDS, balanced, holdout, merged
from isfbench.schema.split import Holdout, Split, StoredFold

BUFFER_MM = 10
LEAST_FOLDS = 3


def sector_groups(parts: Sequence[Part]) -> list[str]:
    """For each sector, the label of the group that it is held out with."""
    if not lie_alike(parts):
        raise TaskError("the geometries lie in different places or directions, so they share no sectors")
    links = [(str(a), str(b)) for a, b in twin_sectors(parts)]
    groups = list(merged(map(str, range(SECTORS)), links).values())
    if len(set(groups)) < LEAST_FOLDS:
        raise TaskError(
            f"the part's symmetry leaves {len(set(groups))} distinct group(s) of sectors, and it needs {LEAST_FOLDS}"
        )
    return groups


def unseen_region(offsets: np.ndarray, groups: list[str]) -> tuple[Split, pd.Categorical]:
    """The split, and the zone of each point, from the (n, 2) offsets of all points from the part's centre."""
    names = sorted(set(groups))
    own = np.array([names.index(group) for group in groups], dtype=np.int16)[sector_of(offsets)]
    code = own << SECTORS | _groups_within_buffer(offsets, own)
    counts = np.bincount(code)
    codes = np.flatnonzero(counts)
    near = [[name for bit, name in enumerate(names) if value >> bit & 1] for value in codes]
    units = pd.DataFrame(
        {"group": [names[value >> SECTORS] for value in codes], "near": near, "rows": counts[codes]}
    )
    units.index = pd.Index(
        [" near ".join([group, *others]) for group, others in zip(units["group"], near, strict=True)]
    )

    folds = []
    for group in units["group"].unique():
        if (outer := _buffered(units, [group]))["train"]:
            training = units.loc[outer["train"]]
            inner = [_buffered(training, held) for held in balanced(training, "group", INNER_FOLDS)]
            folds.append(StoredFold(**outer, inner=[Holdout(**fold) for fold in inner if fold["train"]]))
    if len(folds) < LEAST_FOLDS:
        raise TaskError(
            f"with a {BUFFER_MM} mm buffer the points give {len(folds)} fold(s), and it needs {LEAST_FOLDS}"
        )
    split = Split(task="unseen-region", unit="zone", groups=units["group"].to_dict(), folds=folds)
    return split, pd.Categorical.from_codes(np.cumsum(counts > 0, dtype=np.int16)[code] - 1, units.index)


def within_buffer(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of the (n, 2) points lie within the buffer of one of the others."""
    tree = KDTree(others, balanced_tree=False)
    return tree.query(points, distance_upper_bound=BUFFER_MM + 1e-5, workers=-1)[0].round(6) <= BUFFER_MM


def near_a_border(offsets: np.ndarray) -> np.ndarray:
    """Only these points can be within the buffer of another sector."""
    x, y = np.abs(offsets).T
    return (np.minimum(x, y) <= BUFFER_MM + 1e-3) | (np.abs(x - y) <= (BUFFER_MM + 1e-3) * np.sqrt(2))


def _groups_within_buffer(offsets: np.ndarray, own: np.ndarray) -> np.ndarray:
    near = np.zeros_like(own)
    border = np.flatnonzero(near_a_border(offsets))
    for group in np.unique(own[border]):
        inside, outside = border[own[border] == group], border[own[border] != group]
        near[outside[within_buffer(offsets[outside], offsets[inside])]] |= 1 << group
    return near


def _buffered(units: pd.DataFrame, held: list[str]) -> dict[str, list[str]]:
    return holdout(units, units["group"].isin(held), units["near"].map(set(held).isdisjoint))
