"""A CART tree's nodes and splits as data frames, in the user's names."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrtree.inputs.columns import Columns
from pyrtree.trees.cart.complexity import relative_scale
from pyrtree.trees.cart.rules import LEFT, RIGHT, Rules
from pyrtree.trees.cart.tree import CartTree


def node_frame(tree: CartTree, columns: Columns, classes: NDArray[Any]) -> pd.DataFrame:
    shape = tree.shape
    column = np.full(len(shape), None)
    column[shape.is_split] = columns.header.keys[tree.primaries.variable].tolist()
    frame = {
        "column": pd.Series(column, dtype=object),
        "depth": shape.depth,
        "n": tree.n_rows,
        "weight": shape.counts.sum(axis=1),
        "risk": shape.risk,
        "label": classes[shape.label],
        "complexity": np.where(shape.is_split, tree.complexity * relative_scale(tree), np.nan),
        **{f"weight[{k}]": each for k, each in zip(classes, shape.counts.T, strict=True)},
        **{f"p[{k}]": each for k, each in zip(classes, shape.probabilities.T, strict=True)},
    }
    return pd.DataFrame(frame).set_axis(pd.Index(tree.number, name="node")).iloc[shape.preorder]


def all_rules(tree: CartTree) -> tuple[Rules, NDArray[Any]]:
    """In the order of R's table, with each one's role."""
    kinds = {
        "primary": tree.primaries,
        "competitor": tree.competitors,
        "surrogate": tree.surrogates,
    }
    rules = Rules.joined(list(kinds.values()))
    roles = np.repeat(list(kinds), [len(each) for each in kinds.values()])
    order = tree.shape.preorder.argsort()[rules.node].argsort(kind="stable")
    return rules.take(order), roles[order]


def split_frame(tree: CartTree, columns: Columns) -> pd.DataFrame:
    rules, roles = all_rules(tree)
    is_surrogate = roles == "surrogate"
    frame = {
        "node": tree.number[rules.node],
        "role": roles,
        "column": columns.header.keys[rules.variable],
        "left": [condition(rules, rule, columns, LEFT, 15) for rule in range(len(rules))],
        "cut": np.where(np.isin(rules.variable, list(columns.levels)), np.nan, rules.cut),
        "count": rules.count,
        "improve": np.where(is_surrogate, np.nan, rules.merit),
        "agree": np.where(is_surrogate, rules.merit, np.nan),
        "adj": np.where(is_surrogate, rules.adjusted, np.nan),
    }
    return pd.DataFrame(frame)


def level_directions(rules: Rules, rule: int, columns: Columns) -> NDArray[Any]:
    """Where a rule sends each level of its factor, ordered or not; empty for a number."""
    codes = np.arange(float(len(columns.levels.get(rules.variable[rule], ()))))
    return rules.answer(np.full(len(codes), rule), codes)


def condition(rules: Rules, rule: int, columns: Columns, side: int, digits: int) -> str:
    """As rpart writes it: ``age< 55``, ``age>=55`` or ``race=black,other``."""
    variable = rules.variable[rule]
    if variable in columns.levels:
        goes = level_directions(rules, rule, columns) == side
        levels = (
            str(level) for level, is_in in zip(columns.levels[variable], goes, strict=True) if is_in
        )
        return f"{columns.name(variable)}={','.join(levels)}"
    is_low = rules.low_goes_left[rule] != (side == RIGHT)
    return f"{columns.name(variable)}{'< ' if is_low else '>='}{rules.cut[rule]:.{digits}g}"
