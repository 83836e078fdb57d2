from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import pyrtree
from pyrtree import plot
from pyrtree.r.quantities import Quantity
from tests.helpers import assert_close, gaussian_classes

NAME = r"_$\nonsense{$ a name that goes on and on and on, number "  # matplotlib's markup


@pytest.fixture
def wide():
    X, y, groups = pyrtree.datasets.make_grouped(
        1500, scenario=6, group_sizes=[5] * 10, random_state=0
    )
    X[:, :5] = X[:, :5] > 0
    return (
        pd.DataFrame(X).add_prefix(NAME),
        NAME + pd.Series(y).astype(str),
        [f"{NAME}{g}" for g in groups],
    )


def assert_legible(texts, figure):
    figure.canvas.draw()
    texts = [text for text in texts if text.get_text()]
    boxes = [text.get_window_extent() for text in texts]
    assert min(text.get_fontsize() for text in texts) >= 8
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("is_cart", [True, False])
def test_a_tree_of_forty_leaves_with_long_names_is_legible(is_cart, wide):
    X, y, groups = wide
    if is_cart:
        model = pyrtree.CARTClassifier(0.001, cv=0, max_depth=7).fit(X, y)
    else:
        model = pyrtree.TLDAClassifier(groups, pruning=None, max_depth=7).fit(X, y)
    assert 40 <= model.get_n_leaves() <= 64
    ax = plot.tree(model)
    assert sum(text.get_bbox_patch() is not None for text in ax.texts) == len(model.nodes())
    assert_legible(ax.texts, ax.figure)


def test_a_tree_shows_its_splits_and_shares_on_the_axes_given():
    X = pd.DataFrame({"weight": [1, 2, 3, 5, 6, 7]})
    _, ax = plt.subplots()
    assert plot.tree(pyrtree.GroupTreeClassifier(pruning=None).fit(X, list("aaabbb")), ax) is ax
    place = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert place["b\n.00 1.00\n50%"] < place["weight:\n+6 weight\n> 24"] < place["a\n1.00 .00\n50%"]


@pytest.mark.parametrize("kind", [pyrtree.CGTreeClassifier, pyrtree.CGTreeClassifierCV])
def test_graphs_of_fifty_columns_are_legible(kind, wide):
    model = kind().fit(*wide[:2])
    first, second = plot.graphs(model)
    assert_legible([*first.get_yticklabels(), first._left_title, second._left_title], first.figure)
    assert [len(marks.get_offsets()) for marks in first.collections] == [5, 45]
    assert len(first.lines) >= len(model.edges_[model.classes_[0]])


def test_curves_and_bars_hold_the_models_numbers(wide):
    X, y, groups = wide
    lasso = pyrtree.GroupLassoClassifierCV(groups, alphas=10, cv=3).fit(X, y)
    assert_close(plot.cv_curve(lasso).lines[0].get_ydata(), lasso.cv_errors_)
    ax = plot.coefficient_path(lasso)
    assert_close(
        sorted(line.get_ydata()[-1] for line in ax.lines[:-1]), sorted(lasso.coef_path_[:, -1])
    )
    assert len(ax.get_legend().texts) == 10
    assert_legible(ax.get_legend().texts, ax.figure)

    cart = pyrtree.CARTClassifier(0.002).fit(X, y)
    assert_close(plot.pruning(cart).lines[0].get_ydata(), cart.cp_table_["xerror"])
    ax = plot.importance(cart)
    assert_close([bar.get_width() for bar in ax.patches], cart.variable_importances_)
    assert_legible(ax.get_yticklabels(), ax.figure)


def test_scores_are_a_scatter_or_histograms():
    X, y = gaussian_classes()
    model = pyrtree.LDA().fit(X, y)
    assert_close(plot.scores(model, X, y).collections[2].get_offsets(), model.transform(X)[y == 2])
    ax = plot.scores(pyrtree.PenalizedLDA().fit(X, y > 0), X)
    assert (len(ax.patches), ax.get_legend().get_title().get_text()) == (2, "Predicted")


def test_a_comparison_shows_which_quantity_differs():
    findings = [
        Quantity(name, [1.0], 1e-10).compare([r])
        for name, r in ((NAME, 1), ("b", 1.5), ("c", np.nan))
    ]
    ax = plot.comparison(pyrtree.Report("LDA", "failed", "", tuple(findings)))
    assert [text.get_text() for text in ax.get_legend().texts][:3] == [
        "tolerance",
        "agrees",
        "differs",
    ]
    assert ax.collections[2].get_offsets().tolist() == [[0.5, 1]]
    assert_legible(ax.get_yticklabels(), ax.figure)


def test_a_plot_that_a_model_lacks_says_so():
    X, y = gaussian_classes()
    with pytest.raises(TypeError, match="takes a single tree, and LDA is none"):
        plot.tree(pyrtree.LDA().fit(X, y))
    with pytest.raises(ValueError, match="No rows were held out"):
        plot.pruning(pyrtree.CARTClassifier(cv=0).fit(X, y))
