"""Rows on a model's discriminant directions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pyrtree.discriminant.projection import Projector
from pyrtree.formula.classifier import FormulaClassifier
from pyrtree.plot.canvas import NothingToPlotError, axes, colour, legend, model_for

_MARKERS = "o^sDvPX"


def scores(
    model: Any,
    X: Any,
    y: Any = None,
    ax: Axes | None = None,
    *,
    directions: tuple[int, int] = (1, 2),
) -> Axes:
    """These rows' scores by class: a scatter plot of two directions, or histograms if there is one.

    Without y, the classes are the formula's response if X has it, or else the predicted ones.
    """
    inner = model_for("scores", model, Projector, "LDA or penalized LDA")
    if isinstance(model, FormulaClassifier):
        y = model.response(X) if y is None and model.has_response(X) else y
        X = model.model_frame(X)
    projected = np.asarray(inner.transform(X))
    codes = inner._known_codes(inner.predict(X) if y is None else y, len(projected), "y")
    n_directions, present = projected.shape[1], np.unique(codes)
    if not n_directions or (
        n_directions > 1 and not {*directions} <= {*range(1, n_directions + 1)}
    ):
        raise NothingToPlotError(f"The model has {n_directions} directions, which count from 1.")

    ax, handles = axes(ax), list[Any]()
    for code in present:
        own, tone = projected[codes == code], colour(code)
        if n_directions == 1:
            bins = np.histogram_bin_edges(projected, "sturges" if len(codes) < 500 else 40).tolist()
            handles += ax.hist(own[:, 0], bins, histtype="stepfilled", fc=f"{tone}70", ec=tone)[2]  # type: ignore[arg-type]
        else:
            across, up = own[:, np.subtract(directions, 1)].T
            size, marker = 18 if len(codes) < 1000 else 5, _MARKERS[code % len(_MARKERS)]
            handles.append(
                ax.scatter(across, up, size, color=tone, marker=marker, alpha=0.75, lw=0)
            )
    names = ["LD1", "Rows"] if n_directions == 1 else [f"LD{k}" for k in directions]
    ax.set(xlabel=names[0], ylabel=names[1])
    legend(ax, handles, inner.classes_[present], title="Predicted" if y is None else "Class")
    return ax
