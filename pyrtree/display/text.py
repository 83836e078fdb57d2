"""A tree as text."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.formula.classifier import fitted_model
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.cart.frames import condition
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.structure import NO, YES, Tree


def export_text(
    model: Any,
    *,
    max_depth: int | None = None,
    max_terms: int | None = 3,
    digits: int | None = None,
) -> str:
    """A fitted tree as indented text, in the manner of R's ``print.rpart``.

    Parameters
    ----------
    max_depth : int, optional
        Leave out the nodes below this depth.
    max_terms : int or None, default 3
        How many terms of a grouped tree's scores to show: those that vary most in the node.
        None shows all.
    digits : int, optional
        Significant digits. Default: 3 for coefficients, and 7 for CART's numbers, as in R.
    """
    model = fitted_model(model)
    if not isinstance(model, BaseGroupTree | CARTClassifier):
        raise TypeError(
            f"export_text takes one of pyrtree's trees, and {type(model).__name__} is none. "
            "From a pipeline pass pipeline[-1], and from a search its best_estimator_."
        )
    if isinstance(model, CARTClassifier):
        return "\n".join(_cart_lines(model, max_depth, digits or 7))
    return "\n".join(_grouped_lines(model, max_depth, max_terms, digits or 3))


def _walk(tree: Tree, max_depth: int | None) -> Iterator[tuple[int, int, int, str]]:
    """Each node to show, with its depth, the answer that leads to it, and the mark after it."""
    depths = tree.depth
    for node in tree.preorder.tolist():
        if max_depth is None or depths[node] <= max_depth:
            mark = " *" if not tree.is_split[node] else " ..." if depths[node] == max_depth else ""
            yield node, depths[node], YES if node % 2 else NO, mark


def _cart_lines(model: CARTClassifier, max_depth: int | None, digits: int) -> Iterator[str]:
    tree, shape, classes = model.tree_, model.tree_.shape, model._tree_classes
    yield f"n= {tree.n_rows[0]}\n"
    yield f"node), split, n, loss, yval, (yprob: {', '.join(map(str, classes))})"
    yield "      * denotes terminal node\n"
    nodes = list(_walk(shape, max_depth))
    width = max(len(str(tree.number[node])) for node, *_ in nodes)
    for node, depth, side, mark in nodes:
        rule = int(tree.primaries.node.searchsorted(shape.parent[node]))
        split = condition(tree.primaries, rule, model._columns, side, digits) if node else "root"
        shares = " ".join(f"{share:.{digits}f}" for share in shape.probabilities[node])
        yield (
            f"{'  ' * depth}{tree.number[node]:>{width}}) {split} {tree.n_rows[node]} "
            f"{shape.risk[node]:.{digits}g} {classes[shape.label[node]]} ({shares}){mark}"
        )


def _grouped_lines(
    model: BaseGroupTree, max_depth: int | None, max_terms: int | None, digits: int
) -> Iterator[str]:
    shape, groups = model.tree_.shape, model.tree_.group
    yield (
        f"{type(model).__name__}: {model.n_samples_fit_} rows, "
        f"{_counted(len(model.group_names_), 'group', 'groups')}, depth {model.get_depth()}, "
        f"{_counted(model.get_n_leaves(), 'leaf', 'leaves')}"
    )
    kind = "shares" if (shape.class_weights == 1).all() else "weighted shares"
    classes = ", ".join(map(str, model.classes_))
    yield f"node) condition: rows, class ({kind} of {classes}); * leaf\n"
    for node, depth, side, mark in _walk(shape, max_depth):
        group = model.group_names_[groups[shape.parent[node]]]
        split = f"{group} score {'>' if side == YES else '<='} 0" if node else "root"
        shares = " ".join(f"{share:.3f}" for share in shape.probabilities[node])
        indent, label = "    " * depth, model.classes_[shape.label[node]]
        yield f"{indent}{node}) {split}: {shape.counts[node].sum()}, {label} ({shares}){mark}"
        if not mark:
            score = _score(model, node, max_terms, digits)
            yield f"{indent}    {model.group_names_[groups[node]]} score = {score}"


def leading_terms(model: BaseGroupTree, node: int) -> tuple[float, pd.Series]:
    """A split's constant, and its coefficients, from the term that varies most in the node."""
    terms, intercept = model.split(node)
    terms = terms[terms["coefficient"] != 0]
    constant = intercept - terms["coefficient"] @ terms["mean"]
    order = np.argsort(-(terms["coefficient"].abs() * terms["sd"]).to_numpy(), kind="stable")
    return constant, terms["coefficient"].iloc[order]


def _score(model: BaseGroupTree, node: int, max_terms: int | None, digits: int) -> str:
    constant, terms = leading_terms(model, node)
    shown = terms.iloc[:max_terms]
    parts = [f"{'-' if c < 0 else '+'} {abs(c):.{digits}g} * {name}" for name, c in shown.items()]
    if n_hidden := len(terms) - len(shown):
        parts.append(f"+ {_counted(n_hidden, 'more term', 'more terms')}")
    return " ".join([f"{constant:.{digits}g}", *parts])


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count} {singular if count == 1 else plural}"
