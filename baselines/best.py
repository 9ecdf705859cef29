"""The strongest deviation model: a linear law from mechanics, and trees for what it leaves."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from isfbench import IsfbenchError

from .thinned import Thinned

# Few terms, because a part has few independent regions however many points were measured on it.
LAW = [
    "near_rim_10",
    "ridge_above_16",
    "clamped_pressure",
    "clamped_curl_slope_wall",
    "clamped_curl_contour_wall",
    "released_curl_contour_deep",
]
PENALTY_PER_ROW = 0.01
REACH = 0.5  # how far the law is followed beyond the training range of a term, as a share of that range


class LawAndTrees(RegressorMixin, BaseEstimator):
    """The law carries over to shapes that trees have not seen; the trees add detail and the settings."""

    features = "shape"

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        terms, y = _terms(X), np.asarray(y)
        margin = REACH * np.ptp(terms, axis=0)
        self.low_, self.high_ = terms.min(axis=0) - margin, terms.max(axis=0) + margin
        self.law_ = make_pipeline(StandardScaler(), Ridge(alpha=PENALTY_PER_ROW * len(y))).fit(terms, y)
        forest = ExtraTreesRegressor(60, min_samples_leaf=3, max_features=0.3, random_state=self.random_state)
        boosting = HistGradientBoostingRegressor(
            max_iter=200, max_features=0.3, max_bins=63, early_stopping=False, random_state=self.random_state
        )
        left = y - self._by_law(X)
        self.trees_ = [
            Thinned(trees, most_rows, self.random_state).fit(X, left)
            for trees, most_rows in ((forest, 30_000), (boosting, 200_000))
        ]
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._by_law(X) + np.mean([trees.predict(X) for trees in self.trees_], axis=0)

    def _by_law(self, X: pd.DataFrame) -> np.ndarray:
        return self.law_.predict(np.clip(_terms(X), self.low_, self.high_))


def best() -> LawAndTrees:
    return LawAndTrees()


def _terms(X: pd.DataFrame) -> np.ndarray:
    if missing := [name for name in LAW if name not in getattr(X, "columns", ())]:
        raise IsfbenchError(f'the model best needs the features "shape", and these have no {missing[0]}')
    return X[LAW].to_numpy(dtype=float)
