"""A Gaussian process on the quantities in which plates of different thickness behave alike.

Scale a plate and its heat source by k, and the temperatures repeat at k² times the heat input and 1/k
times the speed. So Q/h² and s·h are the inputs: for one material, they are dimensionless but for constant
factors. Thickness, efficiency and voltage stay beside them, and count as far as the data shows they do.
"""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve
from scipy.special import ndtri
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from isfbench.errors import IsfbenchError

# The cost is cubic, so larger tables are sampled.
_CASES_FOR_KERNEL = 150
_CASES_KEPT = 2_000


class SimilitudeProcess(RegressorMixin, BaseEstimator):
    """One process per component, with intervals widened until they hold for thicknesses left out."""

    data_kind = "line-heating"

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        kept = np.random.default_rng(self.random_state).permutation(len(X))[:_CASES_KEPT]
        inputs, scales = _similar(X.iloc[kept])
        targets = np.asarray(y)[kept] / scales
        self.centre_, self.spread_ = targets.mean(axis=0), targets.std(axis=0)
        standard = (targets - self.centre_) / np.where(self.spread_ > 0, self.spread_, 1)
        with threadpool_limits(1):  # threads only slow matrices this small
            self.processes_ = [_fit_process(inputs, column) for column in standard.T]
            plates = X["thickness_mm"].to_numpy()[kept].round()  # plates of one gauge differ a little
            self.misses_ = np.column_stack([_held_out_misses(each, plates) for each in self.processes_])
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        inputs, scales = _similar(X)
        standard = np.column_stack([process.predict(inputs) for process in self.processes_])
        return (standard * self.spread_ + self.centre_) * scales

    def predict_interval(self, X: pd.DataFrame, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Low and high ends, each (n, 4), meant to hold this share of new cases."""
        if not 0 < level < 1:
            raise IsfbenchError(f"the level of an interval lies between 0 and 1, as 0.95 does; got {level:g}")
        inputs, scales = _similar(X)
        deviation = np.column_stack([each.predict(inputs, return_std=True)[1] for each in self.processes_])
        rank = min(1, level * (1 + 1 / len(self.misses_)))
        factor = np.maximum(np.quantile(self.misses_, rank, axis=0, method="higher"), ndtri(0.5 + level / 2))
        middle, half = self.predict(X), factor * deviation * self.spread_ * scales
        return middle - half, middle + half


def _similar(X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The inputs (n, 5), and what each target is divided by (n, 4)."""
    X = X.astype(float)
    heat, thickness = X["heat_input_kj_mm"], X["thickness_mm"]
    inputs = [heat / thickness**2, X["speed_mm_s"] * thickness, thickness, X["efficiency"], X["voltage_v"]]
    shrinkage, bending = heat / thickness, np.sqrt(heat) / thickness
    return np.log(np.column_stack(inputs)), np.column_stack([shrinkage, shrinkage, bending, bending])


def _fit_process(inputs: np.ndarray, target: np.ndarray) -> GaussianProcessRegressor:
    smooth = Matern(np.full(inputs.shape[1], 2.0), (0.1, 1e4), nu=2.5)
    kernel = ConstantKernel(1, (1e-2, 1e3)) * smooth + WhiteKernel(1e-2, (1e-7, 1))
    with warnings.catch_warnings():
        # The length scale of an input that does not matter runs to its bound, as it should.
        warnings.simplefilter("ignore", ConvergenceWarning)
        tuned = GaussianProcessRegressor(kernel).fit(inputs[:_CASES_FOR_KERNEL], target[:_CASES_FOR_KERNEL])
    return GaussianProcessRegressor(tuned.kernel_, optimizer=None).fit(inputs, target)


def _held_out_misses(process: GaussianProcessRegressor, groups: np.ndarray) -> np.ndarray:
    """Each case's error in standard deviations, had its whole group been left out; needs no refit."""
    precision = cho_solve((process.L_, True), np.eye(len(groups)))
    misses = np.empty(len(groups))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        covariance = np.linalg.inv(precision[np.ix_(rows, rows)])
        misses[rows] = np.abs(covariance @ process.alpha_[rows]) / np.sqrt(np.diag(covariance))
    return misses
