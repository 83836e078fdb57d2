import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from pyrtree import LDA, GroupTreeClassifier, export_text
from pyrtree.datasets import make_grouped


def test_a_tree_that_can_be_checked_by_hand():
    # The means are 2 and 6 and the variance is 2/3, so the score is 6·(weight − 4).
    X = pd.DataFrame({"weight": [1, 2, 3, 5, 6, 7]})
    model = GroupTreeClassifier({"size": ["weight"]}, pruning=None).fit(X, list("aaabbb"))
    assert export_text(model).splitlines() == [
        "GroupTreeClassifier: 6 rows, 1 group, depth 1, 2 leaves",
        "node) condition: rows, class (shares of a, b); * leaf",
        "",
        "0) root: 6, a (0.500 0.500)",
        "    size score = -24 + 6 * weight",
        "    1) size score > 0: 3, b (0.000 1.000) *",
        "    2) size score <= 0: 3, a (1.000 0.000) *",
    ]


def test_the_printed_score_is_the_split():
    X, y, groups = make_grouped(random_state=0)
    model = GroupTreeClassifier(groups, pruning=None, max_depth=1).fit(X, y)
    formula = export_text(model, max_terms=None, digits=15).splitlines()[4].split("=")[1]
    scores = pd.DataFrame(X).add_prefix("x").eval(formula.strip())
    assert ((scores > 0) == (model.apply(X) == 1)).all()


def test_long_scores_and_deep_trees_are_shortened_visibly():
    X, y, groups = make_grouped(random_state=0)
    model = GroupTreeClassifier(groups, pruning=None).fit(X * 10.0 ** (groups % 3), y)
    lines = export_text(model, max_depth=1).splitlines()
    terms = model.split(0)[0]
    leading = (terms["coefficient"].abs() * terms["sd"]).idxmax()
    assert lines[4].split(" * ")[1].split()[0] == leading
    assert lines[4].endswith("+ 7 more terms")
    assert [line[-3:] for line in lines[5:]] == ["...", "..."]


def test_only_fitted_trees():
    with pytest.raises(NotFittedError):
        export_text(GroupTreeClassifier())
    with pytest.raises(TypeError, match="LDA is none"):
        export_text(LDA().fit([[0], [1], [3], [5]], [0, 0, 1, 1]))
