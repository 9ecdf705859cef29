"""The paper's multilayer network: tanh layers, a linear output, and early stopping on validation cases.

Errors are back-propagated to a Jacobian, and each epoch takes one Levenberg–Marquardt step. On a few
hundred weights that gets much further, in less time, than steps along the gradient.
"""

from dataclasses import dataclass
from itertools import pairwise

import joblib
import numpy as np
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from isfbench.parallel import run_jobs

Subset = tuple[np.ndarray, np.ndarray]  # inputs (n, inputs) and targets (n, outputs)

PAPERS_HIDDEN: tuple[int, ...] = (12, 8)
PATIENCE = 20  # epochs without a better validation error
_BLOCK = 256  # cases whose Jacobian is in memory at once


@dataclass(frozen=True)
class Network:
    """The weights of the best epoch, and per subset the MSE of the scaled targets after each epoch."""

    sizes: tuple[int, ...]
    weights: np.ndarray
    input_scale: MinMaxScaler
    target_scale: MinMaxScaler
    curves: dict[str, list[float]]
    best_epoch: int

    def mse(self, subset: str) -> float:
        return self.curves[subset][self.best_epoch]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        outputs = forward(self.sizes, self.weights, self.input_scale.transform(inputs))[-1]
        return self.target_scale.inverse_transform(outputs)


def train(hidden: tuple[int, ...], subsets: dict[str, Subset], seed: int, epochs: int) -> Network:
    """Learn from `subsets["training"]` and stop on `subsets["validation"]`; any others are only watched."""
    input_scale, target_scale = (MinMaxScaler((-1, 1)).fit(part) for part in subsets["training"])
    scaled = {name: (input_scale.transform(X), target_scale.transform(y)) for name, (X, y) in subsets.items()}
    sizes = (input_scale.n_features_in_, *hidden, target_scale.n_features_in_)
    random = np.random.default_rng(seed)
    weights = np.concatenate([random.normal(0, (a + 1) ** -0.5, (a + 1) * b) for a, b in pairwise(sizes)])

    curves: dict[str, list[float]] = {name: [] for name in subsets}
    best_weights, best_epoch, damping = weights, 0, 1.0
    for epoch in range(epochs + 1):
        if epoch:
            weights, damping = _step(sizes, weights, scaled["training"], curves["training"][-1], damping)
        for name, subset in scaled.items():
            curves[name].append(_mse(sizes, weights, subset))
        if curves["validation"][epoch] < curves["validation"][best_epoch]:
            best_weights, best_epoch = weights, epoch
        if epoch - best_epoch >= PATIENCE:
            break
    return Network(sizes, best_weights, input_scale, target_scale, curves, best_epoch)


def train_all(jobs: list[tuple[tuple[int, ...], dict[str, Subset], int, int]]) -> list[Network]:
    """`train(*job)` for each job, one network to a core."""
    with threadpool_limits(1):
        return run_jobs(train, jobs, "Training networks", len(jobs), threads=joblib.cpu_count())


def forward(sizes: tuple[int, ...], weights: np.ndarray, inputs: np.ndarray) -> list[np.ndarray]:
    """The values in each layer, (n, size), from the inputs to the outputs."""
    *hidden, last = _layers(sizes, weights)
    values = [inputs]
    for layer in hidden:
        values.append(np.tanh(values[-1] @ layer[:-1] + layer[-1]))
    return [*values, values[-1] @ last[:-1] + last[-1]]


def jacobian(sizes: tuple[int, ...], weights: np.ndarray, values: list[np.ndarray]) -> np.ndarray:
    """The derivative of each output by each weight, (weights, outputs, n), by back-propagation."""
    count, outputs = values[-1].shape
    # Single precision is enough to choose a step, and nearly twice as fast.
    result = np.empty((len(weights), outputs, count), np.float32)
    delta = np.eye(outputs, dtype=np.float32)[:, :, None]
    steps = zip(_layers(sizes, weights.astype(np.float32)), _layers(sizes, result), values[:-1], strict=True)
    for layer, block, value in reversed(list(steps)):
        incoming = np.ascontiguousarray(value.T, np.float32)
        np.multiply(incoming[:, None, None], delta, out=block[:-1])
        block[-1] = delta
        if value is not values[0]:
            delta = np.tensordot(layer[:-1], delta, 1) * (1 - incoming**2)[:, None]
    return result


def _layers(sizes: tuple[int, ...], flat: np.ndarray) -> list[np.ndarray]:
    """Views of the first axis as one (inputs + 1, neurons) block per layer; the last row is the bias."""
    blocks, start = [], 0
    for before, after in pairwise(sizes):
        stop = start + (before + 1) * after
        blocks.append(flat[start:stop].reshape(before + 1, after, *flat.shape[1:]))
        start = stop
    return blocks


def _mse(sizes: tuple[int, ...], weights: np.ndarray, subset: Subset) -> float:
    inputs, targets = subset
    return float(np.mean((forward(sizes, weights, inputs)[-1] - targets) ** 2))


def _step(
    sizes: tuple[int, ...], weights: np.ndarray, subset: Subset, mse: float, damping: float
) -> tuple[np.ndarray, float]:
    """Weights with an error below `mse`, if there are any nearby, and the damping for the next step."""
    inputs, targets = subset
    curvature, descent = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
    for start in range(0, len(inputs), _BLOCK):
        values = forward(sizes, weights, inputs[start : start + _BLOCK])
        slopes = jacobian(sizes, weights, values).reshape(len(weights), -1)
        curvature += slopes @ slopes.T
        descent += slopes @ (targets[start : start + _BLOCK] - values[-1]).T.astype(np.float32).ravel()
    while damping < 1e10:
        moved = weights + np.linalg.solve(curvature + damping * np.eye(len(weights)), descent)
        if _mse(sizes, moved, subset) < mse:
            return moved, max(damping / 2, 1e-9)
        damping *= 4
    return weights, damping
