"""The paper's search over 20 networks. It does not list them, so these are ours, around its 12-8-4."""

import numpy as np
from sklearn.model_selection import train_test_split

from .network import Network, Subset, train_all

HIDDEN_LAYERS = (
    *((2,), (4,), (6,), (8,), (12,), (16,), (20,)),
    *((4, 4), (6, 4), (8, 4), (8, 6), (8, 8), (10, 8), (12, 8), (12, 12), (16, 8), (16, 12)),
    *((6, 6, 6), (8, 8, 8), (12, 8, 6)),
)


def architecture_name(hidden: tuple[int, ...]) -> str:
    return "-".join(map(str, (*hidden, 4)))


def three_subsets(inputs: np.ndarray, targets: np.ndarray, seed: int) -> dict[str, Subset]:
    """70% of the cases for training, 15% for validation and 15% for the test, at random."""
    training, rest = train_test_split(np.arange(len(inputs)), test_size=0.3, random_state=seed)
    rows = {"training": training, "validation": rest[::2], "test": rest[1::2]}
    return {name: (inputs[each], targets[each]) for name, each in rows.items()}


def search(subsets: dict[str, Subset], seeds: range, epochs: int) -> dict[str, list[Network]]:
    """For each architecture, one trained network per seed."""
    trained = iter(train_all([(hidden, subsets, seed, epochs) for hidden in HIDDEN_LAYERS for seed in seeds]))
    return {architecture_name(hidden): [next(trained) for _ in seeds] for hidden in HIDDEN_LAYERS}
