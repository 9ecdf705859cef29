"""Calling users' models: a fresh one for each fold, fitted and asked in one way."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from isfbench.benchmark.registry import model_factory
from isfbench.errors import TaskError

_SEEDS = ("seed", "random_state")


def fresh_models(model: Any, count: int, seed: int | None = None) -> list[Any]:
    """`count` models that share no state, from a fit/predict object, a factory or a registered name.

    A `seed` goes to every argument, parameter or attribute that is named `seed` or `random_state`.
    """
    from sklearn.base import clone

    model = model_factory(model) if isinstance(model, str) else model
    if isinstance(model, type) or (callable(model) and not hasattr(model, "fit")):
        seeded = {name: seed for name in _SEEDS if seed is not None and _takes(model, name)}
        models = [model(**seeded) for _ in range(count)]
    else:
        models = [clone(model, safe=False) for _ in range(count)]
    if not (hasattr(models[0], "fit") and hasattr(models[0], "predict")):
        raise TaskError(f"a model needs fit(X, y) and predict(X), which {type(models[0]).__name__} lacks")
    if count > 1 and _learners(models[0]) & _learners(models[1]):
        models = [clone(one, safe=False) for one in models]
    for one in models if seed is not None else []:
        if hasattr(one, "set_params"):
            one.set_params(**{name: seed for name in one.get_params() if name.split("__")[-1] in _SEEDS})
        else:
            own = getattr(one, "__dict__", {})
            own.update({name: seed for name in _SEEDS if isinstance(own.get(name, ""), int | None)})
    return models


def is_thread_safe(model: Any) -> bool:
    """Whether copies may be fitted side by side. Others may share a random state, or a GPU."""
    return type(model).__name__ == "HistGradientBoostingRegressor" or getattr(model, "thread_safe", False)


def fit(model: Any, features: pd.DataFrame, labels: np.ndarray, groups: np.ndarray) -> Any:
    """The fitted model. `labels` is (n,) or (n, targets); a single target reaches the model as (n,)."""
    single = labels.size == len(labels)
    model = model if single else _per_target(model)
    last, route = _last_step(model)
    searches_by_group = "Group" in type(getattr(last, "cv", None)).__name__
    extra = {f"{route}groups": groups} if _takes(last.fit, "groups") or searches_by_group else {}
    model.fit(features, labels.ravel() if single else labels, **extra)
    return model


def predict(model: Any, features: pd.DataFrame, targets: int = 1) -> np.ndarray:
    """(n, targets) finite predictions."""
    values = np.asarray(model.predict(features), dtype=float)
    if values.shape[:1] != (len(features),) or values.size != len(features) * targets:
        raise TaskError(
            f"predict gave shape {values.shape} for {len(features):,} rows of {targets} target(s)"
        )
    if not np.isfinite(values).all():
        raise TaskError(f"predict gave {(~np.isfinite(values)).sum():,} values that are not finite")
    return values.reshape(-1, targets)


def settings_of(model: Any) -> dict[str, str]:
    """The model's parameters as short texts."""
    parameters = model.get_params() if hasattr(model, "get_params") else getattr(model, "__dict__", {})
    plain = (str, int, float, tuple, type(None))
    return {name: str(value)[:200] for name, value in parameters.items() if isinstance(value, plain)}


def _per_target(model: Any) -> Any:
    """A scikit-learn model that takes one target only, as one model for each; any other as it is."""
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.utils import get_tags

    last, _ = _last_step(model)
    # The tags of searches and of users' own classes say "one target" whether it is so or not.
    tags_hold = type(last).__module__.startswith("sklearn.") and not hasattr(last, "cv")
    return MultiOutputRegressor(model) if tags_hold and not get_tags(last).target_tags.multi_output else model


def _last_step(model: Any) -> tuple[Any, str]:
    """What a pipeline ends in, or the model itself; and the prefix that routes an argument of `fit` to it."""
    from sklearn.pipeline import Pipeline

    route = ""
    while isinstance(model, Pipeline):
        model, route = model[-1], f"{route}{model.steps[-1][0]}__"
    return model, route


def _takes(function: Any, name: str) -> bool:
    return name in inspect.signature(function).parameters


def _learners(model: Any) -> set[int]:
    """The identity of the model and of the estimators and networks in it, which a factory may reuse."""
    learners, seen, waiting = set(), set(), [model]
    while waiting:
        if id(one := waiting.pop()) in seen or isinstance(one, type):
            continue
        seen.add(id(one))
        if isinstance(one, list | tuple | dict):
            waiting += one.values() if isinstance(one, dict) else one
        elif hasattr(one, "fit") or hasattr(one, "state_dict"):
            learners.add(id(one))
            waiting += getattr(one, "__dict__", {}).values()
    return learners
