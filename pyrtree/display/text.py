"""A tree as text."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pyrtree.messages import wrong_model
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.structure import Tree


def export_text(
    model: BaseGroupTree,
    *,
    max_depth: int | None = None,
    max_terms: int | None = 3,
    digits: int = 3,
) -> str:
    """A fitted tree as indented text, in the manner of R's ``print.rpart``.

    Parameters
    ----------
    max_depth : int, optional
        Leave out the nodes below this depth.
    max_terms : int or None, default 3
        How many terms of each score to show: those that vary most in the node. None shows all.
    digits : int, default 3
        Significant digits of the coefficients.
    """
    if not isinstance(model, BaseGroupTree):
        raise wrong_model("export_text", "trees", model)
    n_leaves, depth = model.get_n_leaves(), model.get_depth()
    tree, shape = model.tree_, model.tree_.shape

    def condition(node: int, says_yes: bool) -> str:
        return f"{model.group_names_[tree.group[node]]} score {'>' if says_yes else '<='} 0"

    def definition(node: int) -> str:
        score = _score(model, node, max_terms, digits)
        return f"{model.group_names_[tree.group[node]]} score = {score}"

    shares = "shares" if (shape.class_weights == 1).all() else "weighted shares"
    header = [
        f"{type(model).__name__}: {model.n_samples_fit_} rows, "
        f"{_counted(len(model.group_names_), 'group', 'groups')}, depth {depth}, "
        f"{_counted(n_leaves, 'leaf', 'leaves')}",
        f"node) condition: rows, class ({shares} of {', '.join(map(str, model.classes_))}); * leaf",
        "",
    ]
    return "\n".join([*header, *_lines(shape, model.classes_, condition, definition, max_depth)])


def _lines(
    tree: Tree,
    classes: Any,
    condition: Callable[[int, bool], str],
    definition: Callable[[int], str],
    max_depth: int | None,
) -> Iterator[str]:
    """Depth first, with a stack: a tree may be deeper than Python's recursion limit."""
    labels, waiting = classes[tree.label], [(0, 0, "root")]
    while waiting:
        node, depth, reached_by = waiting.pop()
        indent = "    " * depth
        shares = " ".join(f"{share:.3f}" for share in tree.probabilities[node])
        line = f"{indent}{node}) {reached_by}: {tree.counts[node].sum()}, {labels[node]} ({shares})"
        if not tree.is_split[node]:
            yield f"{line} *"
        elif depth == max_depth:
            yield f"{line} ..."
        else:
            yield line
            yield f"{indent}    {definition(node)}"
            child = tree.yes_child[node]
            waiting.append((child + 1, depth + 1, condition(node, False)))
            waiting.append((child, depth + 1, condition(node, True)))


def _score(model: BaseGroupTree, node: int, max_terms: int | None, digits: int) -> str:
    terms, intercept = model.split(node)
    terms = terms[terms["coefficient"] != 0]
    constant = intercept - terms["coefficient"] @ terms["mean"]
    order = np.argsort(-(terms["coefficient"].abs() * terms["sd"]).to_numpy(), kind="stable")
    shown = terms["coefficient"].iloc[order[:max_terms]]
    parts = [f"{'-' if c < 0 else '+'} {abs(c):.{digits}g} * {name}" for name, c in shown.items()]
    if n_hidden := len(terms) - len(shown):
        parts.append(f"+ {_counted(n_hidden, 'more term', 'more terms')}")
    return " ".join([f"{constant:.{digits}g}", *parts])


def _counted(count: int, singular: str, plural: str) -> str:
    return f"{count} {singular if count == 1 else plural}"
