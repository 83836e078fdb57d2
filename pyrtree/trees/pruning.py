"""Choosing among a tree's nested subtrees, by depth or by cost-complexity.

Either way each split has a strength, which never rises on the way down, and a subtree holds the
splits that are stronger than some threshold.
"""

import heapq
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats
from pyrtree.trees.structure import Tree

Trial: TypeAlias = tuple[Tree, NDArray[Any]]  # a tree, and the held-out rows in its nodes, by class

_DIGITS = 12  # of an error rate or a complexity; beyond them round-off would break ties


def choose_subtree(tree: Tree, method: str, trials: Sequence[Trial]) -> tuple[Bools, pd.DataFrame]:
    """The splits of the smallest subtree with the least held-out error, and all the candidates."""
    strength_of = depth_strength if method == "depth" else complexity
    strength = strength_of(tree)
    values: NDArray[Any]
    if method == "depth":
        name, values = "depth", np.arange(len(tree.levels))
        own_thresholds = thresholds = -values.astype(np.float64)
    else:
        name, values = "complexity", np.append(np.unique(strength[strength > 0])[::-1], 0.0)
        own_thresholds = values
        # A subtree is best over an interval of penalties; its geometric middle stands for it.
        thresholds = np.concatenate([[np.inf], np.sqrt(values[:-1] * values[1:])])

    mistakes, held_out_weight = np.zeros(len(values)), 0.0
    for trial, counts in trials:
        at_root, saved = trial.held_out_losses(counts, trial.losses)
        if trial is tree:
            mistakes += at_root - total_above(strength, saved, own_thresholds)
        else:
            mistakes += at_root - total_above(strength_of(trial), saved, thresholds)
        held_out_weight += counts[0] @ trial.class_weights
    error = np.round(mistakes / held_out_weight, _DIGITS) + 0.0
    n_leaves = 1 + total_above(strength, np.ones(len(tree)), own_thresholds).astype(int)
    path = pd.DataFrame({name: values, "n_leaves": n_leaves, "error": error})
    return strength > own_thresholds[error.argmin()], path


def total_above(strength: Floats, amounts: Floats, thresholds: Floats) -> Floats:
    """For each threshold, the sum of the amounts of the splits that are stronger."""
    order = np.argsort(-strength)
    totals = np.concatenate([[0.0], amounts[order].cumsum()])
    return totals[np.searchsorted(-strength[order], -thresholds)]


def depth_strength(tree: Tree) -> Floats:
    return np.where(tree.is_split, -tree.depth, -np.inf)


def complexity(tree: Tree) -> Floats:
    """The penalty per leaf, in training error rate, from which weakest-link pruning cuts a split.

    Splits fall in branches. Working upwards, a split takes in each branch below it that saves more
    error per split than its own branch so far: those cannot outlast it, and so share its fate.
    """
    saved = tree.held_out_losses(tree.counts, tree.losses)[1] / (
        tree.counts[0] @ tree.class_weights
    )
    splits = np.flatnonzero(tree.is_split).tolist()
    rate = np.full(len(tree), -np.inf)
    below: dict[int, list[tuple[float, int]]] = {}  # a heap of (-error saved per split, splits)
    for node in reversed(splits):
        child = int(tree.yes_child[node])
        smaller, branches = sorted((below.pop(child, []), below.pop(child + 1, [])), key=len)
        for branch in smaller:
            heapq.heappush(branches, branch)
        total, n_splits = float(saved[node]), 1
        while branches and -branches[0][0] > total / n_splits:
            negative_rate, n_more = heapq.heappop(branches)
            total, n_splits = total - negative_rate * n_more, n_splits + n_more
        rate[node] = total / n_splits
        heapq.heappush(branches, (-total / n_splits, n_splits))
        below[node] = branches
    for node in splits[1:]:
        rate[node] = min(rate[node], rate[tree.parent[node]])
    return np.round(rate, _DIGITS)
