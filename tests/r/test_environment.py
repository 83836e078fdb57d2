"""Live R packages as a check on models that do not mirror them."""

import numpy as np
import pytest

from pyrtree import QDA, GroupTreeClassifier
from tests.helpers import assert_close, gaussian_classes, in_r

X, y = gaussian_classes(n_classes=2)


@pytest.mark.live_r("rpart")
@pytest.mark.parametrize(
    ("criterion", "in_rpart", "unit"), [("gini", "gini", 1), ("entropy", "information", np.log(2))]
)
def test_rpart_measures_a_split_by_the_same_gain(criterion, in_rpart, unit):
    stump = GroupTreeClassifier(criterion=criterion, max_depth=1, pruning=None).fit(X, y)
    code = """
        fit <- rpart::rpart(factor(y) ~ side, parms = list(split = split), cp = 0)
        list(improve = fit$splits[1, "improve"])"""
    improve = in_r(code, "rpart", y=y, side=stump.apply(X), split=in_rpart)["improve"]
    assert_close(improve, [stump.nodes()["gain"][0] * unit])


@pytest.mark.live_r("grpreg")
def test_grpreg_starts_its_path_at_the_priors():
    code = "list(beta = grpreg::grpreg(x, y, group = c(1, 1, 2, 2, 2), family = 'binomial')$beta)"
    no, yes = QDA().fit(X, y).priors_
    assert_close(in_r(code, "grpreg", x=X, y=y)["beta"][:, 0], [np.log(yes / no), *[0] * 5], 1e-7)
