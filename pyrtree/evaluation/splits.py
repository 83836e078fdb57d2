"""The error rates of several classifiers over the same splits of one data set."""

import copy
import os
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from importlib import metadata
from itertools import product
from numbers import Integral, Real
from pickle import PicklingError
from typing import Any

import joblib
import narwhals.stable.v1 as narwhals
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags, indexable

from pyrtree.arrays import Ints
from pyrtree.inputs.folds import Split, read_splits
from pyrtree.inputs.labels import class_codes, declared_order, find_classes, read_labels
from pyrtree.inputs.seeds import read_seed
from pyrtree.messages import listed
from pyrtree.parallel import run_tasks

_PARTS = ("training", "test")


def evaluate(
    models: Any,
    X: Any,
    y: Any,
    *,
    n_splits: int = 100,
    test_size: float = 0.1,
    cv: Any = None,
    per_split: bool = False,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool = False,
    cache: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Compare classifiers by their training and test errors, overall and in each class.

    Every model gets the same splits, so differences between models are paired. A fresh copy is
    fitted to each split, and whatever tuning it does sees the training rows alone.

    Parameters
    ----------
    models : dict from name to scikit-learn classifier, a list of classifiers, or one
        Without names, a model goes by its class, numbered if several share that.
    X : array, sparse matrix or data frame
        The models get its rows in the form given.
    y : one label for each row
    n_splits : int, default 100
        The number of random splits. A larger number continues the same sequence.
    test_size : float, default 0.1
        The share of each class that is held out, rounded to the nearest row. Each class keeps at
        least one row on each side.
    cv : int, splitter, iterable of splits, or one fold id per row, optional
        Use these splits instead; `n_splits` and `test_size` then play no part.
        A number gives stratified random folds.
    per_split : bool, default False
        Return each split's errors instead of their summary.
    random_state : int, RandomState, Generator or None, default 0
        Seeds the splits, and every ``random_state`` that is None in the models or in `cv`.
    n_jobs : int, optional
        The number of processes, as in joblib. The results do not depend on it.
    progress : bool, default False
    cache : folder, optional
        Keeps each fit's errors, so that an interrupted call resumes. A fit is reused for the same
        data, split, seed, model parameters and versions of pyrtree and scikit-learn. Empty the
        folder when any other code behind a model changes.

    Returns
    -------
    Data frame with a row for each `model`, `part` ("training" or "test") and `scope` ("overall",
    or "class " and a label). `error` is the share of misclassified rows over all the splits, and
    `standard_error` is its Monte Carlo error: how far it would move with other splits of the
    **same** data, not with new data. With `per_split` there is a row for each `split` too, holding
    `n_rows`, `n_errors` and `error`.
    """
    named = _read_models(models)
    data = _Data.read(X, y)
    random: Any = read_seed(random_state)
    if cv is None:
        splits = _random_splits(data, n_splits, test_size, random)
    else:
        given = read_splits(_seeded(cv, _seed(random)), data.codes, random)
        splits = [(split, _seed(random)) for split in given]

    work, keys = _count_errors, dict.fromkeys(named, "")
    if cache is not None:
        memory = joblib.Memory(os.fspath(cache), verbose=0)
        work = memory.cache(_count_errors, ignore=["model", "data", "name", "number"])
        keys = _cache_keys(named, data)
    tasks = [
        (model, data, split, seed, keys[name], name, number)
        for name, model in named.items()
        for number, (split, seed) in enumerate(splits)
    ]
    n_errors = np.array(run_tasks(work, tasks, n_jobs, progress, unit="fit"))
    n_rows = np.array([[data.tally(rows) for rows in split] for split, _ in splits])
    scopes = ["overall", *(f"class {label}" for label in data.classes)]
    counts = n_errors.reshape(len(named), *n_rows.shape), n_rows
    return (_by_split if per_split else _summary)(*counts, list(named), scopes)


@dataclass(frozen=True)
class _Data:
    X: Any
    y: Any
    classes: NDArray[Any]
    codes: Ints

    @classmethod
    def read(cls, X: Any, y: Any) -> "_Data":
        is_lazy = isinstance(narwhals.from_native(X, pass_through=True), narwhals.LazyFrame)
        shape = () if is_lazy else getattr(X, "shape", ())
        if not shape and not isinstance(X, list | tuple):
            raise TypeError(f"X is a {type(X).__name__}. Make an array or a data frame of it.")
        labels = read_labels(y, shape[0] if shape else len(X))
        classes, codes = find_classes(labels)
        if len(classes) < 2:
            raise ValueError(f"y needs at least two classes, and has [{listed(classes)}].")
        # A factor stays one, since the order of its levels can matter to a model.
        return cls(indexable(X)[0], pd.Series(y) if declared_order(y) else labels, classes, codes)

    def features(self, rows: Ints) -> Any:
        frame = narwhals.from_native(self.X, pass_through=True)
        if isinstance(frame, narwhals.DataFrame) and not isinstance(self.X, pd.DataFrame):
            return frame[rows].to_native()
        return _safe_indexing(self.X, rows)

    def tally(self, rows: Ints) -> Ints:
        """How many rows these are: overall, then in each class."""
        return np.append(len(rows), np.bincount(self.codes[rows], minlength=len(self.classes)))


def _read_models(models: Any) -> dict[Hashable, Any]:
    if isinstance(models, Mapping):
        named = dict(models)
    else:
        given = models if isinstance(models, list | tuple) else [models]
        kinds, named = Counter(type(model).__name__ for model in given), {}
        for number, model in enumerate(given, start=1):
            kind = type(model).__name__
            named[kind if kinds[kind] == 1 else f"{kind} {number}"] = model
    if not named:
        raise ValueError("models is empty. Give at least one classifier.")
    for model in named.values():
        if isinstance(model, type):
            raise TypeError(f"A model must be an object, such as {model.__name__}().")
        role = get_tags(model).estimator_type if hasattr(model, "__sklearn_tags__") else None
        has_methods = all(hasattr(model, method) for method in ("get_params", "fit", "predict"))
        if not has_methods or role not in ("classifier", None):
            raise TypeError(
                f"{model!r} is not a scikit-learn classifier. "
                "models must be one, a list of them, or a dict of them by name."
            )
    return named


def _random_splits(
    data: _Data, n_splits: int, test_size: float, random: Any
) -> list[tuple[Split, int]]:
    """Each stratified split, with the seed of its models."""
    if not isinstance(n_splits, Integral) or n_splits < 1:
        raise ValueError(f"n_splits must be a positive whole number, not {n_splits!r}.")
    if not isinstance(test_size, Real) or not 0 < test_size < 1:
        raise ValueError(f"test_size must be a share between 0 and 1, not {test_size!r}.")
    counts = np.bincount(data.codes)
    if (counts < 2).any():
        raise ValueError(
            f"Class {listed(data.classes[counts < 2])} has only one row, so it cannot be both "
            "trained on and tested. Drop that row, or merge the class with another."
        )
    members = [np.flatnonzero(data.codes == code) for code in range(len(counts))]
    n_held = np.floor(test_size * counts + 0.5).astype(int).clip(1, counts - 1)
    splits = []
    for _ in range(n_splits):
        is_held = np.zeros(len(data.codes), dtype=bool)
        for rows, n in zip(members, n_held, strict=True):
            is_held[random.choice(rows, n, replace=False)] = True
        splits.append(((np.flatnonzero(~is_held), np.flatnonzero(is_held)), _seed(random)))
    return splits


def _seed(random: Any) -> int:
    return int(random.random() * 2**31)


def _seeded(part: Any, seed: int) -> Any:
    """A copy in which no model or splitter, however deeply nested, has a `random_state` of None."""
    if type(part) in (list, tuple):
        return type(part)(_seeded(each, seed) for each in part)
    if type(part) is dict:
        return {key: _seeded(each, seed) for key, each in part.items()}
    is_model = hasattr(part, "get_params")
    if isinstance(part, type) or not (is_model or hasattr(part, "get_n_splits")):
        return part
    part = copy.copy(part)
    for name, value in (part.get_params(deep=False) if is_model else {}).items():
        if (seeded := _seeded(value, seed)) is not value:
            setattr(part, name, seeded)
    if getattr(part, "random_state", seed) is None:
        part.random_state = seed
    return part


def _cache_keys(named: dict[Hashable, Any], data: _Data) -> dict[Hashable, str]:
    """What a fit depends on, beside its split and seed. The data is hashed only once."""
    shared = joblib.hash([data, metadata.version("pyrtree"), metadata.version("scikit-learn")])
    keys = {}
    for name, model in named.items():
        try:
            keys[name] = joblib.hash([shared, clone(model)])
        except (PicklingError, AttributeError, TypeError) as error:
            raise ValueError(
                f"Model {name!r} cannot be pickled, so its fits cannot be cached. Replace any "
                "lambda or local function in it by one defined in a module, or give no cache."
            ) from error
    return keys


def _count_errors(
    model: Any, data: _Data, split: Split, seed: int, key: str, name: Hashable, number: int
) -> Ints:
    """Parts × scopes. In the cache, `key` stands for the model and the data."""
    try:
        fitted = clone(_seeded(model, seed))
        fitted.fit(data.features(split[0]), _safe_indexing(data.y, split[0]))
        counts = []
        for rows in split:
            predicted = np.ravel(fitted.predict(data.features(rows)))
            is_wrong = class_codes(predicted, data.classes, "Its prediction") != data.codes[rows]
            counts.append(data.tally(rows[is_wrong]))
    except ValueError as error:
        raise ValueError(f"Model {name!r} failed on split {number}. {error}") from error
    except Exception as error:
        error.add_note(f"Model {name!r} failed on split {number}.")
        raise
    return np.array(counts)


def _by_split(n_errors: Ints, n_rows: Ints, names: list[Any], scopes: list[str]) -> pd.DataFrame:
    """The counts are models × splits × parts × scopes; `n_rows` is the same for all models."""
    frame = _grid(model=names, split=range(len(n_rows)), part=_PARTS, scope=scopes)
    frame["n_rows"], frame["n_errors"] = np.tile(n_rows.ravel(), len(names)), n_errors.ravel()
    return frame.assign(error=frame["n_errors"] / frame["n_rows"])


def _summary(n_errors: Ints, n_rows: Ints, names: list[Any], scopes: list[str]) -> pd.DataFrame:
    """A ratio of totals and its standard error: with splits of one size, the mean and sd/√B."""
    n_splits, total = len(n_rows), n_rows.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # NaN for one split, or an untested class
        error = n_errors.sum(axis=1) / total
        squares = np.square(n_errors - error[:, None] * n_rows).sum(axis=1)
        standard_error = np.sqrt(squares * n_splits / (n_splits - 1 or np.nan)) / total
    frame = _grid(model=names, part=_PARTS, scope=scopes)
    return frame.assign(error=error.ravel(), standard_error=standard_error.ravel())


def _grid(**levels: Any) -> pd.DataFrame:
    """Every combination, the last varying fastest."""
    return pd.DataFrame(product(*levels.values()), columns=list(levels))
