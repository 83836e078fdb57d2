import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

from pyrtree.inputs.folds import read_splits

CODES = np.array([0, 1, 0, 0, 1, 0])
HALVES = [([3, 4, 5], [0, 1, 2]), ([0, 1, 2], [3, 4, 5])]


def splits(cv, codes=CODES, seed=0):
    found = read_splits(cv, codes, np.random.RandomState(seed))
    return [(train.tolist(), test.tolist()) for train, test in found]


@pytest.mark.parametrize(
    "cv",
    [
        KFold(2),
        HALVES,
        iter(HALVES),
        np.array(HALVES),
        [(np.arange(6) >= 3, np.arange(6) < 3), (np.arange(6) < 3, np.arange(6) >= 3)],
        [1, 1, 1, 2, 2, 2],
        np.array(list("aaabbb")),
    ],
)
def test_every_form_gives_the_same_splits(cv):
    assert splits(cv) == HALVES


def test_a_number_gives_seeded_stratified_folds_even_with_a_rare_class():
    codes = np.repeat([0, 1, 2], [50, 23, 2])
    held_out = [test for _, test in splits(5, codes)]
    counts = np.array([np.bincount(codes[test], minlength=3) for test in held_out])
    assert (np.ptp(counts, axis=0) <= 1).all()
    assert sorted(np.concatenate(held_out)) == list(range(75))
    assert splits(5, codes) == splits(5, codes) != splits(5, codes, seed=1)
    assert len(splits(10)) == 6


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "at least 2"),
        (2.5, "cv must be"),
        ("five", "cv must be"),
        ([1, 2], "2 fold ids, but X has 6"),
        ([1] * 6, "at least two ids"),
        ([], "generator"),
        ([([0, 1], [6])], "from 0 to 5"),
        ([([0, 1], [])], "no held-out rows"),
        ([[0, 1, 2], [3, 4, 5]], "must be a pair"),
        (GroupKFold(2), "Pass its splits"),
    ],
)
def test_bad_cv(cv, message):
    with pytest.raises((ValueError, TypeError), match=message):
        splits(cv)
