"""How like the database is each candidate? Every answer equals brute force to float32 rounding."""

import numpy as np
from numpy.typing import ArrayLike

from isfbench.diversity.rows import in_blocks, unit_rows, whole_number
from isfbench.errors import IsfbenchError


def max_correlation(candidates: ArrayLike, database: ArrayLike, *, absolute: bool = False) -> np.ndarray:
    """(n,) each candidate's highest r, or |r|, with any row of the database. Both hold unit rows."""
    return _highest(*_checked(candidates, database), absolute)


def least_similar(
    candidates: ArrayLike, database: ArrayLike, count: int, *, absolute: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and values of the `count` lowest of `max_correlation`, lowest first; all if there are fewer."""
    candidates, database = _checked(candidates, database)
    count = min(whole_number(count, "count", 0), len(candidates))
    values = _highest(candidates, database, absolute)
    order = np.argsort(values, kind="stable")[:count]
    return order, values[order]


def _checked(candidates: ArrayLike, database: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    candidates, database = unit_rows(candidates, "candidates"), unit_rows(database, "database")
    if candidates.shape[1] != database.shape[1]:
        raise IsfbenchError(
            f"the candidates have {candidates.shape[1]} columns and the database has {database.shape[1]}"
        )
    if len(database) == 0:
        raise IsfbenchError("the database has no rows to compare the candidates with")
    return candidates, database


def _highest(candidates: np.ndarray, database: np.ndarray, absolute: bool) -> np.ndarray:
    best = np.full(len(candidates), -np.inf, np.float32)

    def scan(block: slice) -> None:
        for start in range(0, len(database), 256):
            r = database[start : start + 256] @ candidates[block].T
            np.maximum(best[block], (np.abs(r) if absolute else r).max(axis=0), out=best[block])

    in_blocks(scan, len(candidates), 1024, "Searching")
    return best
