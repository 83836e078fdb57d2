"""Grouped trees against R, node by node."""

from typing import Any

import numpy as np

from pyrtree.arrays import Floats, Ints, Segments
from pyrtree.inputs.labels import read_class_weights
from pyrtree.r.checks.check import TOLERANCE, Case, Check, tolerance_for
from pyrtree.r.quantities import Quantity, magnitude
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.grouped import GroupTree
from pyrtree.trees.nodes import CUT
from pyrtree.trees.rules import COLLINEAR

_PACKAGES = {"lda": ["MASS"], "penalized": ["penalizedLDA"]}
_PRUNING = "Where the tree was pruned: R checked the nodes that remain."


def check_grouped_tree(model: BaseGroupTree, case: Case) -> Check:
    """R is told which rows reach each node. That is no help to it: it also checks every side."""
    tree, searches = model.tree_, model.tree_.searches
    rule = model.splitter if isinstance(model.splitter, str) else "user"
    is_tuned = rule == "penalized" and model.alpha is None
    rows, test_rows = _rows_by_node(tree, case.matrix), _rows_by_node(tree, case.test_matrix)
    if is_tuned:
        rank = model._dealing_rank()
        rows = [node_rows[rank[node_rows].argsort()] for node_rows in rows]

    splits = np.flatnonzero(tree.shape.is_split).tolist()
    both = np.vstack([case.matrix, case.test_matrix])
    scores, units = [np.empty(0)], [np.empty(0)]
    for node in splits:
        node_rows = np.concatenate([rows[node], len(case.matrix) + test_rows[node]])
        scores.append(tree.scores(both, node_rows, np.full(len(node_rows), node)))
        sizes = np.abs(scores[-1])
        units.append(np.maximum(sizes, np.median([1, *sizes[: len(rows[node])]]).clip(min=1)))
    all_scores = np.concatenate(scores)
    tolerances = (_tolerance(tree, node, rows[node], case, rule) for node in splits)
    alphas = np.nan_to_num(searches.alphas)

    quantities = [
        Quantity("class_counts", tree.shape.counts),
        *([Quantity("alphas", alphas, TOLERANCE, decides_predictions=False)] if is_tuned else []),
        Quantity("scores", all_scores, max(tolerances, default=TOLERANCE), np.concatenate(units)),
        Quantity("sides", all_scores > CUT),
        Quantity("gains", searches.gains, TOLERANCE, magnitude(searches.gains, axis=1)),
        Quantity("chosen_groups", searches.group + 1),
        Quantity("importances", model.group_importances_, TOLERANCE, unit=100),
        Quantity("corrected_importances", model.corrected_group_importances_, TOLERANCE, unit=100),
        Quantity("probabilities", model.predict_proba(case.X_test), TOLERANCE),
        case.labels(model),
    ]
    nodes = [
        {
            "rows": rows[node] + 1,
            "new_rows": test_rows[node] + 1,
            "depth": depth,
            "group": group + 1,
            "lambdas": alphas[node],
        }
        for node, (depth, group) in enumerate(zip(tree.shape.depth, tree.group, strict=True))
    ]
    arguments = {**case.arguments(), **_settings(model, case), "rule": rule, "nodes": nodes}
    packages, unchecked = _PACKAGES.get(rule, []), [_PRUNING] if model.pruning else []
    return Check(
        "grouped_tree.R", "reference_grouped_tree", packages, arguments, quantities, unchecked
    )


def _rows_by_node(tree: GroupTree, X: Floats) -> list[Ints]:
    leaves = tree.apply(X)
    sizes = np.bincount(leaves, minlength=len(tree.shape))
    rows = np.split(leaves.argsort(kind="stable"), sizes.cumsum()[:-1])
    for node in np.flatnonzero(tree.shape.is_split)[::-1]:
        child = tree.shape.yes_child[node]
        rows[node] = np.union1d(rows[child], rows[child + 1])
    return rows


def _tolerance(tree: GroupTree, node: int, rows: Ints, case: Case, rule: str) -> float:
    if not rows.size:
        return TOLERANCE
    values = case.matrix[rows, tree.groups[tree.group[node]]]
    filled = np.where(np.isnan(values), tree.terms(node)[:, 1], values)
    collinear = COLLINEAR if rule == "lda" else None
    return tolerance_for(filled, case.codes[rows], collinear)


def _settings(model: BaseGroupTree, case: Case) -> dict[str, Any]:
    weights: Any = model.class_weight
    if not isinstance(weights, str):
        weights = read_class_weights(weights, model.classes_, case.codes)
    return {
        "groups": _positions(model.tree_.groups),
        "factors": [span for span in _positions(Segments(model.design_.widths)) if len(span) > 1],
        "sizes": model.group_sizes_,
        "lambda": model.alpha,
        "criterion": model.criterion,
        "size_penalty": model.size_penalty or "none",
        "class_weights": weights,
        "min_class_count": model.min_class_count,
        "purity": model.purity,
        "max_depth": np.inf if model.max_depth is None else model.max_depth,
    }


def _positions(segments: Segments) -> list[Ints]:
    """Counted from 1, for R."""
    return np.split(np.arange(1, segments.stops[-1] + 1), segments.stops[:-1])
