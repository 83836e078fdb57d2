import numpy as np
import pytest

from pyrtree.datasets import conditional_gaussian_log_densities, make_conditional_gaussian
from tests.helpers import assert_close


@pytest.mark.parametrize(("setting", "bayes_error"), [(1, 20.05), (2, 20.16)])
def test_bayes_errors(setting, bayes_error):
    X, y = make_conditional_gaussian(500_000, setting=setting, random_state=0)
    predicted = 1 + conditional_gaussian_log_densities(X, setting=setting).argmax(axis=1)
    assert_close(100 * (predicted != y).mean(), bayes_error, 0.15)


def test_moments_of_setting_2():
    X, y = make_conditional_gaussian(200_000, setting=2, random_state=np.random.default_rng(0))
    second = X[y == 2]
    assert len(second) == 200_000
    assert_close(second.mean()[:6], [0.4] * 4 + [-0.4, 0.08], 0.01)
    assert_close((second["i2"] * second["i3"]).mean(), 0.112, 0.003)
    assert_close(second.groupby("i4")["y1"].var(), [1, 0.96 / 1.96], 0.015)


def test_arrays_and_bad_settings():
    X, _ = make_conditional_gaussian(5, random_state=0)
    assert_close(
        conditional_gaussian_log_densities(X.values), conditional_gaussian_log_densities(X)
    )
    with pytest.raises(ValueError, match="1 or 2"):
        make_conditional_gaussian(setting=3)
