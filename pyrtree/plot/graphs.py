"""A conditional Gaussian model's forests, class beside class."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pyrtree.arrays import Floats, Ints
from pyrtree.cg.estimator import BaseCG
from pyrtree.cg.forest import as_edges
from pyrtree.cg.tuned import CGTreeClassifierCV
from pyrtree.plot.canvas import ROW_HEIGHT, colour, legend, model_for, name_rows, short

_FAINTEST = 0.05  # edge probability that is drawn
_OUTLINE: Any = {"edgecolors": "0.2", "lw": 0.6, "zorder": 3}


def graphs(model: Any, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """One panel for each class, with the columns in the same order and each edge as an arc.

    Squares are discrete columns, and circles continuous ones. An edge that every class has is grey.
    For `CGTreeClassifierCV`, an edge is the fainter the less probable it is.
    """
    model = model_for("graphs", model, BaseCG, "a conditional Gaussian model")
    fitted, n_classes = model._model, len(model.classes_)
    order = _depth_first(fitted.densities[0].parent)
    names = [fitted.name(node) for node in order]
    if axes is None:
        size = 1.8 + 0.075 * max(map(len, map(short, ["", *names]))) + 2 * n_classes
        shape = size, 0.8 + ROW_HEIGHT * max(len(order), 4)
        axes = list(plt.subplots(1, n_classes, figsize=shape, layout="constrained")[1])
    if len(axes) != n_classes:
        raise ValueError(f"There are {n_classes} classes, so give {n_classes} axes.")

    strengths = _strengths(model)[:, order][:, :, order]
    is_common, is_discrete = strengths.min(axis=0) >= _FAINTEST, order < fitted.layout.n_discrete
    longest = np.ptp(np.nonzero(strengths >= _FAINTEST)[1:], axis=0).max(initial=9)
    turn = np.linspace(0, np.pi, 40)
    for ax, label, own in zip(axes, model.classes_, strengths, strict=True):
        for one, other in np.argwhere(np.triu(own >= _FAINTEST)):
            reach, half = np.sqrt((other - one) / longest), (other - one) / 2
            tone = "0.35" if is_common[one, other] else colour(5)
            arc = reach * np.sin(turn), one + half * (1 - np.cos(turn))
            ax.plot(*arc, color=tone, lw=1.3, alpha=own[one, other])
        marks = []
        for is_kind, tone, marker in (
            (is_discrete, colour(1), "s"),
            (~is_discrete, colour(4), "o"),
        ):
            rows = np.flatnonzero(is_kind)
            marks.append(ax.scatter(0 * rows, rows, 45, tone, marker=marker, **_OUTLINE))
        name_rows(ax, names)
        ax.tick_params(left=False, labelleft=ax is axes[0])
        ax.set(xlim=(-0.08, 1.05), xticks=[], axisbelow=True)
        ax.grid(axis="y", color="0.94")
        ax.spines[:].set_visible(False)
        ax.set_title(short(label, 22), parse_math=False, loc="left", size=10, weight="bold")
    lines = [Line2D([], [], color=tone) for tone in ("0.35", colour(5))]
    kinds = ["discrete", "continuous", "in every class", "not in all"]
    legend(axes[-1], [*marks, *lines], kinds)
    return list(axes)


def _strengths(model: BaseCG) -> Floats:
    """Classes × nodes × nodes."""
    if isinstance(model, CGTreeClassifierCV):
        return model._averages.probabilities[0]
    return as_edges(np.array([density.parent for density in model._model.densities]))


def _depth_first(parent: Ints) -> Ints:
    """Neighbours in this forest then stand close together, which keeps the arcs short."""
    order, waiting = [], [0]
    while waiting:
        order.append(node := waiting.pop())
        waiting += np.flatnonzero(parent == node)[::-1].tolist()
    return np.array(order[1:], dtype=np.intp)
