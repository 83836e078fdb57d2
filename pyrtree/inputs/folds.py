"""Cross-validation splits, in each form that users write them."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from pyrtree.arrays import Ints
from pyrtree.inputs.r_random import RRandom

Split: TypeAlias = tuple[Ints, Ints]  # training rows, held-out rows


def read_splits(
    cv: Any,
    codes: Ints,
    random: np.random.RandomState,
    as_in_r: Callable[[RRandom, Ints, int], Ints] | None = None,
) -> list[Split]:
    """Accept a number, a scikit-learn splitter, an iterable of splits, or a fold id per row.

    `as_in_r` draws a number of folds from an `RRandom`.
    """
    n_rows = len(codes)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv must be at least 2 folds, not {cv}.")
        if as_in_r and isinstance(random, RRandom):
            return splits_of(as_in_r(random, codes, int(cv)))
        return splits_of(deal_folds(codes, int(cv), random.permutation(n_rows)))
    if hasattr(cv, "get_n_splits"):
        entries = _ask_splitter(cv, codes)
    elif is_list_like(cv):
        entries = list(cv)
    else:
        raise TypeError(
            "cv must be a number of folds, a scikit-learn splitter, an iterable of "
            f"(train, test) splits, or one fold id per row; not {cv!r}."
        )
    if not entries:
        raise ValueError("cv holds no splits. A generator serves one fit only: make it a list.")
    if is_list_like(entries[0]):
        return [_read_split(entry, n_rows) for entry in entries]
    if len(entries) != n_rows:
        raise ValueError(f"cv has {len(entries)} fold ids, but X has {n_rows} rows.")
    fold, ids = pd.factorize(np.array(entries, dtype=object), sort=True)
    if (fold < 0).any() or len(ids) < 2:
        raise ValueError("cv must give every row a fold id, and use at least two ids.")
    return splits_of(fold)


def deal_folds(codes: Ints, n_folds: int, rank: Ints) -> Ints:
    """Stratified folds: deal out the rows like cards, class after class, in order of `rank`."""
    fold = np.empty_like(codes)
    fold[np.argsort(codes * (rank.max() + 1) + rank)] = np.arange(len(codes)) % n_folds
    return fold


def splits_of(fold: Ints) -> list[Split]:
    """Hold out each fold in turn."""
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def _ask_splitter(splitter: Any, codes: Ints) -> list[Any]:
    try:
        return list(splitter.split(np.zeros((len(codes), 1)), codes))
    except ValueError as error:
        if "groups" not in str(error):
            raise
        raise ValueError(
            f"{type(splitter).__name__} needs groups of rows, and `groups` here means columns. "
            "Pass its splits instead: cv=list(splitter.split(X, y, row_groups))."
        ) from error


def _read_split(split: Any, n_rows: int) -> Split:
    if len(split) != 2 or not all(map(is_list_like, split)):
        raise ValueError("Each split in cv must be a pair: training rows, held-out rows.")
    train, test = (_read_rows(np.asarray(rows), n_rows) for rows in split)
    return train, test


def _read_rows(rows: Any, n_rows: int) -> Ints:
    if rows.dtype == bool and rows.shape == (n_rows,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise ValueError("A split in cv has no training rows, or no held-out rows.")
    if rows.dtype.kind not in "iu" or rows.ndim != 1 or rows.min() < 0 or rows.max() >= n_rows:
        raise ValueError(f"The splits in cv must list row positions from 0 to {n_rows - 1}.")
    return rows.astype(np.intp)


def fold_numbers(splits: list[Split], n_rows: int, n_used: int | None = None) -> Ints | None:
    """Each row's fold, from 1, if the splits hold out each row once and train on all the others."""
    held = np.sort(np.concatenate([np.zeros(0, dtype=np.intp), *(rows for _, rows in splits)]))
    is_partition = len(held) == len(np.unique(held)) == (n_used or n_rows) and all(
        np.array_equal(np.sort(np.concatenate(split)), held) for split in splits
    )
    numbers = np.ones(n_rows, dtype=np.intp)
    for number, (_, rows) in enumerate(splits, start=1):
        numbers[rows] = number
    return numbers if is_partition else None
