"""How much better new parts make a database cover the formable surfaces."""

from collections.abc import Mapping

import numpy as np

from isfbench.diversity.search import max_correlation


def coverage(
    candidates: np.ndarray,
    database: np.ndarray,
    additions: Mapping[str, np.ndarray],
    random: np.random.Generator,
) -> tuple[dict[str, np.ndarray], int]:
    """Each candidate's highest r `before`, and with each of the additions; and the rows that each added.

    All hold unit rows of one embedding. More rows cover more, so each addition is thinned to the smallest.
    """
    count = min(map(len, additions.values()))
    before = max_correlation(candidates, database)
    after = {
        name: np.maximum(before, max_correlation(candidates, random.choice(rows, count, replace=False)))
        for name, rows in additions.items()
    }
    return {"before": before, **after}, count


def coverage_figures(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    """The distribution of `after`, and its gain over the tenth of the candidates worst covered `before`."""
    worst = np.argsort(before, kind="stable")[: max(1, len(before) // 10)]
    figures = {
        "mean_r": after.mean(),
        "lowest_r": after.min(),
        "median_r": np.median(after),
        "worst_tenth_r": after[worst].mean(),
        "gain": (after - before)[worst].mean(),
        # Other candidates are now the worst covered.
        "new_worst_tenth_r": np.sort(after)[: len(worst)].mean(),
    }
    return {name: float(value) for name, value in figures.items()}
