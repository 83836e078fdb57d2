"""Curves along a penalty or a pruning sequence."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from pyrtree.discriminant.penalized_cv import PenalizedLDACV
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.lasso.tuned import GroupLassoClassifierCV
from pyrtree.plot.canvas import NothingToPlotError, axes, colour, legend, model_for, whole_numbers
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.estimator import BaseGroupTree

_NAMED_GROUPS = 12
_CURVE: Any = {"marker": "o", "markersize": 3.5, "color": colour(0), "ecolor": "0.7", "lw": 1}
_CHOSEN: Any = {"color": "0.3", "linestyle": "--", "lw": 1}


def pruning(model: Any, ax: Axes | None = None) -> Axes:
    """The held-out error of a tree's subtrees; for CART, R's ``plotcp``. The dashed line marks the
    tree that was kept, and CART's dotted line lies one standard error above the least."""
    model = model_for("pruning", model, BaseGroupTree | CARTClassifier, "a single tree")
    path = model.pruning_path_
    if path is None and not (isinstance(model, CARTClassifier) and model._has_held_out):
        raise NothingToPlotError(
            "No rows were held out, so there is no curve. Fit with pruning, or cv."
        )
    ax = axes(ax)
    if path is not None:
        ax.errorbar(path["n_leaves"], path["error"], **_CURVE)
        ax.set_ylabel("Held-out error")
    else:
        table = model.cp_table_
        leaves, best = table["nsplit"].to_numpy() + 1, table.loc[table["xerror"].idxmin()]
        ax.errorbar(leaves, table["xerror"], table["xstd"], **_CURVE)
        ax.axhline(best["xerror"] + best["xstd"], **_CHOSEN | {"linestyle": ":"})
        ax.set_ylabel("Held-out error, relative to the root's")
        # The rows nearest to evenly spaced places, so that their labels cannot collide.
        shown = np.unique(np.abs(leaves[:, None] - np.linspace(1, leaves[-1], 7)).argmin(axis=0))
        top = ax.secondary_xaxis("top")
        top.set_ticks(leaves[shown], [f"{cp:.2g}" for cp in table["CP"].iloc[shown]], size=8)
        top.set_xlabel("cp")
    ax.axvline(model.get_n_leaves(), **_CHOSEN)
    ax.set_xlabel("Leaves")
    whole_numbers(ax)
    return ax


def coefficient_path(model: Any, ax: Axes | None = None, *, norms: bool = False) -> Axes:
    """The group lasso's coefficients as the penalty falls, coloured by group.

    With `norms`, one line for each group: the standard deviation of its part of the log-odds, which
    does not depend on the columns' units. The twelve groups that enter first are named.
    """
    model = model_for("coefficient_path", model, BaseGroupLasso, "a group lasso")
    ax, by_group = axes(ax, width=7.5), model.group_norms().to_numpy().T
    entered = np.flatnonzero(by_group.any(axis=1))
    entered = entered[(by_group[entered] > 0).argmax(axis=1).argsort(kind="stable")]
    handles = []
    for rank, group in enumerate(entered):
        columns = model._places[model._members[model._spans[group]]]
        curves = by_group[group] if norms else model.coef_path_[columns].T
        is_named = rank < _NAMED_GROUPS
        style: Any = {
            "color": colour(rank) if is_named else "0.8",
            "zorder": 1 + is_named,
            "lw": 1.2,
        }
        handles += ax.plot(model.alphas_, curves, **style)[:is_named]
    legend(ax, handles, (model.group_names_[group] for group in entered[:_NAMED_GROUPS]))
    ax.set_ylabel("Standard deviation of the group's log-odds" if norms else "Coefficient")
    return _along_alphas(ax, model)


def cv_curve(model: Any, ax: Axes | None = None) -> Axes:
    """The held-out loss at each penalty, with its standard error. The dashed line is the choice."""
    kinds = GroupLassoClassifierCV | PenalizedLDACV
    model = model_for("cv_curve", model, kinds, "GroupLassoClassifierCV or PenalizedLDACV")
    if np.isnan(model.cv_errors_).all():
        raise NothingToPlotError(
            f"selection={model.selection!r} holds out no rows, so there is no curve."
        )
    ax = axes(ax)
    if isinstance(model, GroupLassoClassifierCV):
        ax.errorbar(model.alphas_, model.cv_errors_, model.cv_standard_errors_, **_CURVE)
        ax.set_ylabel("Held-out deviance")
        return _along_alphas(ax, model)
    results = model.cv_results_.query(f"n_components == {model.n_components_}").sort_values("alpha")
    ax.errorbar(results["alpha"], results["errors"], results["standard_error"], **_CURVE)
    ax.axvline(model.alpha_, **_CHOSEN)
    ax.set(xlabel="alpha (R's lambda)", ylabel="Held-out errors in a fold")
    return ax


def _along_alphas(ax: Axes, model: Any) -> Axes:
    ax.axvline(model.alpha_, **_CHOSEN)
    if model.alphas_.min() > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(FuncFormatter(lambda alpha, _: f"{alpha:g}"))
    ax.invert_xaxis()
    ax.set_xlabel("alpha (R's lambda)")
    return ax
