import numpy as np
import pytest

from pyrtree.datasets import make_grouped
from tests.helpers import assert_close


@pytest.mark.parametrize(
    ("scenario", "n_rows", "sizes"),
    [(1, 500, [1, 1]), (2, 500, [5, 5]), (3, 500, [10, 10]), (4, 100, [50, 50]),
     (5, 100, [10, 50]), (6, 500, [10, 10]), (7, 100, [50, 50])],
)  # fmt: skip
def test_scenario_shapes(scenario, n_rows, sizes):
    X, y, groups = make_grouped(scenario=scenario, random_state=0)
    assert np.bincount(groups).tolist() == sizes * 6
    assert (X.shape, y.shape) == ((n_rows, len(groups)), (n_rows,))
    assert (make_grouped(scenario=scenario, random_state=0)[0] == X).all()


def test_moments():
    X, y, _ = make_grouped(
        200_000,
        group_sizes=[3, 1],
        means=[1, -2],
        within_correlation=0.6,
        between_correlation=0.3,
        random_state=np.random.default_rng(0),
    )
    assert_close(y.mean(), 0.5, 0.005)
    assert_close([X[y == 0].mean(0), X[y == 1].mean(0)], [[0] * 4, [1, 1, 1, -2]], 0.015)
    expected = [
        [1, 0.6, 0.36, 0.027],
        [0.6, 1, 0.6, 0.09],
        [0.36, 0.6, 1, 0.3],
        [0.027, 0.09, 0.3, 1],
    ]
    assert_close(np.cov(X[y == 1].T), expected, 0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within_correlation": 0.9, "between_correlation": 0.7}, "not positive definite"),
        ({"within_correlation": 1}, "not positive definite"),
        ({"within_correlation": np.nan}, "between -1 and 1"),
        ({"scenario": 8}, "from 1 to 7"),
        ({"group_sizes": [2, 3], "means": [1]}, "2 group_sizes, but 1 means"),
        ({"group_sizes": 0}, "positive whole"),
    ],
)
def test_impossible_designs(options, message):
    with pytest.raises(ValueError, match=message):
        make_grouped(**options)
