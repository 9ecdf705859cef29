"""The strongest deviation model: a linear law from mechanics, and trees for what it leaves."""

from collections.abc import Sequence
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
LAW = (
    "near_rim_10",
    "ridge_above_16",
    "clamped_pressure",
    "clamped_curl_slope_wall",
    "clamped_curl_contour_wall",
    "released_curl_contour_deep",
)
PENALTY_PER_ROW = 0.01
FOREST_SHARE = 0.7
REACH = 0.5  # how far the law is followed beyond the training range of a term, as a share of that range


class LawAndTrees(RegressorMixin, BaseEstimator):
    """The law carries over to shapes that trees have not seen; the trees add detail and the settings."""

    features = "shape"

    def __init__(self, terms: Sequence[str] = LAW, random_state: int = 0) -> None:
        self.terms, self.random_state = terms, random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        terms, y = self._terms_of(X), np.asarray(y)
        margin = REACH * np.ptp(terms, axis=0)
        self.low_, self.high_ = terms.min(axis=0) - margin, terms.max(axis=0) + margin
        self.law_ = make_pipeline(StandardScaler(), Ridge(alpha=PENALTY_PER_ROW * len(y))).fit(terms, y)
        forest = ExtraTreesRegressor(60, min_samples_leaf=2, max_features=0.3, random_state=self.random_state)
        boosting = HistGradientBoostingRegressor(
            max_iter=200, max_features=0.3, max_bins=63, early_stopping=False, random_state=self.random_state
        )
        left = y - self._by_law(X)
        self.forest_ = Thinned(forest, 30_000, self.random_state).fit(X, left)
        self.boosting_ = Thinned(boosting, 200_000, self.random_state).fit(X, left)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        by_law = self._by_law(X)
        return (
            by_law + FOREST_SHARE * self.forest_.predict(X) + (1 - FOREST_SHARE) * self.boosting_.predict(X)
        )

    def _by_law(self, X: pd.DataFrame) -> np.ndarray:
        return self.law_.predict(np.clip(self._terms_of(X), self.low_, self.high_))

    def _terms_of(self, X: pd.DataFrame) -> np.ndarray:
        if missing := [name for name in self.terms if name not in getattr(X, "columns", ())]:
            raise IsfbenchError(f'the model best needs the features "shape", and these have no {missing[0]}')
        return X[list(self.terms)].to_numpy(dtype=float)


def best() -> LawAndTrees:
    return LawAndTrees()
