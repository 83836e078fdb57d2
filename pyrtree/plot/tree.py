"""A tree, drawn in the manner of rpart.plot."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pyrtree.arrays import Floats
from pyrtree.display.text import leading_terms
from pyrtree.plot.canvas import axes, colour, model_for, short
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.cart.frames import condition
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.structure import YES, Tree

_FONT_SIZE, _LINE, _GAP = 9, 11.5, 14  # in points, as is the whole layout
_LONGEST_LINE, _MOST_LEAVES = 26, 64


def tree(
    model: Any, ax: Axes | None = None, *, max_depth: int | None = None, max_terms: int = 3
) -> Axes:
    """Each node shows its class, its class shares and its share of the rows. "Yes" goes left.

    A grouped split shows its group, and the `max_terms` coefficients that matter most in the node.
    Without `ax`, the figure is as large as the tree needs; with it, the text is scaled to fit.
    Without `max_depth`, the levels that would make over 64 leaves are left out.
    """
    model = model_for("tree", model, BaseGroupTree | CARTClassifier, "a single tree")
    whole = model.tree_.shape
    if max_depth is None:
        n_leaves = 1 + np.cumsum([0, *whole.levels.sum(whole.is_split.astype(int))])
        max_depth = int(np.count_nonzero(n_leaves <= _MOST_LEAVES)) - 1
    shape, nodes = whole.subtree(whole.is_split & (whole.depth < max_depth))
    classes = model._tree_classes if isinstance(model, CARTClassifier) else model.classes_
    boxes = [_box(whole, node, classes) for node in nodes]
    questions = [
        _question(model, node, max_terms) if is_split else "…" * int(whole.is_split[node])
        for node, is_split in zip(nodes, shape.is_split, strict=True)
    ]
    widths = np.array(
        [_width(f"{box}\n{text}") for box, text in zip(boxes, questions, strict=True)]
    )
    x = _across(shape, 1.08 * widths + _GAP)
    box_height = _LINE * (boxes[0].count("\n") + 1) + 8
    heights = np.array([box_height + _LINE * len(text.splitlines()) for text in questions])
    steps = np.maximum.reduceat(heights, shape.levels.starts) + 2 * _GAP
    y = (steps.cumsum() - steps)[shape.depth]

    key = f"Shares of {', '.join(short(name, 20) for name in classes)}; and of all the rows"
    key = textwrap.fill(key, max(int(np.ptp(x) / 6), 50))
    left, right = (x - widths / 2).min() - _GAP, (x + widths / 2).max() + _GAP
    right, bottom = max(right, left + _width(key)), steps.sum() + _LINE * key.count("\n")
    ax = axes(ax, (right - left) / 72 + 0.1, (bottom + _GAP) / 72 + 0.1)
    ax.set(xlim=(left, right), ylim=(bottom, -_GAP))
    ax.set_axis_off()
    figure: Any = ax.figure
    figure.draw_without_rendering()  # settles the axes' size
    scale = min(ax.bbox.size * 72 / figure.dpi / [right - left, bottom + _GAP])
    style: Any = {"size": _FONT_SIZE * min(scale, 1.3), "parse_math": False, "in_layout": False}

    ax.text(left, bottom, key, color="0.35", va="bottom", **style)
    style |= {"ha": "center", "va": "top"}
    for k, node in enumerate(nodes):
        fill = {"boxstyle": "round,pad=0.35", "fc": _tint(whole, node), "ec": "0.3", "lw": 0.6}
        ax.text(x[k], y[k], boxes[k], bbox=fill, **style)
        ax.text(x[k], y[k] + box_height, questions[k], **style)
        if k:
            parent = shape.parent[k]
            fork, start = y[k] - 1.2 * _GAP, y[parent] + heights[parent]
            path = [x[parent], x[parent], x[k], x[k]], [start, fork, fork, y[k] - 3]
            ax.plot(*path, color="0.45", lw=0.8)
            if parent == 0:
                ax.text(x[k], fork - _LINE, "yes" if k == 1 else "no", style="italic", **style)
    return ax


def _box(shape: Tree, node: int, classes: Any) -> str:
    shares = [f"{share:.2f}".removeprefix("0") for share in shape.probabilities[node]]
    lines = [" ".join(shares[start : start + 5]) for start in range(0, len(shares), 5)]
    rows = shape.counts[node].sum() / shape.counts[0].sum()
    return "\n".join(
        [short(classes[shape.label[node]], 16), *lines, f"{rows:.0%}" if rows >= 0.005 else "<1%"]
    )


def _question(model: Any, node: int, max_terms: int) -> str:
    if isinstance(model, CARTClassifier):
        rules = model.tree_.primaries
        rule = int(rules.node.searchsorted(node))
        name = str(model._columns.name(rules.variable[rule]))
        test = condition(rules, rule, model._columns, YES, 6).removeprefix(name)
        test = (
            test.replace(">=", "≥ ", 1)
            if test[0] == ">"
            else test.replace("=", "= ", 1).replace(",", ", ")
        )
        return textwrap.fill(
            f"{short(name, 2 * _LONGEST_LINE)} {short(test, 3 * _LONGEST_LINE)}", _LONGEST_LINE
        )
    constant, terms = leading_terms(model, node)
    group = model.group_names_[model.tree_.group[node]]
    lines = [
        f"{weight:+.2g} {short(name, _LONGEST_LINE - 6)}"
        for name, weight in terms.iloc[:max_terms].items()
    ]
    rest = f"+ {len(terms) - max_terms} more " if len(terms) > max_terms else ""
    return "\n".join([f"{short(group, _LONGEST_LINE)}:", *lines, f"{rest}> {-constant:.3g}"])


def _width(text: str) -> float:
    font = FontProperties(size=_FONT_SIZE)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, False)[0] for line in text.splitlines())


def _tint(shape: Tree, node: int) -> Floats:
    """The class's colour, the stronger the purer the node."""
    shares = shape.probabilities[node]
    purity = max(shares[shape.label[node]] * len(shares) - 1, 0) / (len(shares) - 1)
    return 1 - (0.08 + 0.5 * purity) * (1 - np.array(to_rgb(colour(shape.label[node]))))


def _across(shape: Tree, widths: Floats) -> Floats:
    """Each node's place. Two branches move as close as their outlines, level by level, allow."""
    from_parent = np.zeros(len(shape))
    outlines: dict[int, Floats] = {}  # levels × (left edge, right edge), about the branch's top
    for node in reversed(range(len(shape))):
        outline = np.array([[-0.5, 0.5]]) * widths[node]
        if shape.is_split[node]:
            child = shape.yes_child[node]
            left, right = outlines.pop(child), outlines.pop(child + 1)
            both = min(len(left), len(right))
            half = (left[:both, 1] - right[:both, 0]).max() / 2
            from_parent[child : child + 2] = -half, half
            left, right = left - half, right + half
            shared = np.column_stack([left[:both, 0], right[:both, 1]])
            outline = np.concatenate([outline, shared, left[both:], right[both:]])
        outlines[node] = outline
    return shape.accumulate(from_parent)
