"""Lists of named values: importances, and a comparison's differences."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pyrtree.plot.canvas import ROW_HEIGHT, axes, colour, legend, model_for, name_rows, short
from pyrtree.r.quantities import AGREES, DIFFERS
from pyrtree.r.report import Report
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.on_groups import GroupedClassifier

_EXACT, _HUGE = 1e-17, 1e3  # where 0 and infinity stand on a log scale


def importance(model: Any, ax: Axes | None = None, *, top: int = 50) -> Axes:
    """The `top` groups of a tree or forest, CART's columns, or a frame of permutation importances.

    A forest shows its out-of-bag importance if it has one. Whiskers span two standard errors.
    """
    if not isinstance(model, pd.DataFrame):
        model = model_for(
            "importance", model, GroupedClassifier | CARTClassifier, "a tree or a forest"
        )
        names = "oob_importances_", "group_importances_", "variable_importances_"
        model = pd.DataFrame(next(getattr(model, name) for name in names if hasattr(model, name)))
    frame = model.sort_values("importance", ascending=False, kind="stable").head(top)
    ax = axes(ax, 4.5 + _names_width(frame.index), 1 + ROW_HEIGHT * max(len(frame), 3))
    whiskers = 2 * frame["se"] if "se" in frame else None
    ax.barh(range(len(frame)), frame["importance"], xerr=whiskers, color=colour(4), ecolor="0.25")
    ax.axvline(0, color="0.25", lw=0.8)
    name_rows(ax, frame.index)
    label = "Rise in loss when permuted" if "se" in frame else "Importance"
    ax.set_xlabel(label + f" (the top {top} of {len(model)})" * (len(model) > top))
    return ax


def comparison(report: Report, ax: Axes | None = None) -> Axes:
    """Each quantity's largest difference from R, beside its tolerance."""
    if not isinstance(report, Report):
        raise TypeError("plot.comparison takes the report that compare_with_r returns.")
    if not report.findings:
        raise ValueError(f"Nothing was compared. {report.reason}")
    frame = report.to_frame()
    ax = axes(ax, 6.5 + _names_width(frame["quantity"]), 1.3 + ROW_HEIGHT * max(len(frame), 4))
    differences, tolerances = frame[["difference", "tolerance"]].clip(_EXACT, _HUGE).to_numpy().T
    marks = {"tolerance": ax.scatter(tolerances, frame.index, 130, "0.2", marker="|")}
    for verdict, rows in frame.groupby("verdict", sort=False).groups.items():
        tone, marker = {AGREES: (2, "o"), DIFFERS: (5, "X")}.get(verdict, (1, "D"))
        places = np.nan_to_num(differences[rows], nan=_EXACT)
        marks[verdict] = ax.scatter(places, rows, color=colour(tone), marker=marker, zorder=3)
    ax.set(xscale="log", xlim=(_EXACT / 4, 4 * np.nanmax([*differences, *tolerances, 1e-8])))
    ticks = [tick for tick in 10.0 ** np.arange(-14, 3, 2) if tick < ax.get_xlim()[1]]
    ax.set_xticks([_EXACT, *ticks], ["0", *(f"{tick:g}" for tick in ticks)], size=8)
    ax.minorticks_off()
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    ax.set_xlabel("Largest difference from R")
    ax.set_title(f"{report.model}: {report.status}", parse_math=False)
    name_rows(ax, frame["quantity"])
    legend(ax, list(marks.values()), marks)
    return ax


def _names_width(names: Any) -> float:
    return 0.075 * max((len(short(name)) for name in names), default=0)
