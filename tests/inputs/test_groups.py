import numpy as np
import pandas as pd
import pytest

from pyrtree.inputs.groups import read_groups
from pyrtree.inputs.table import Header

FRAME = Header(4, pd.Index(["a", "b", "c", "d"]))


def as_dict(groups, header=FRAME):
    found = read_groups(groups, header)
    members = np.split(found.members, found.sizes.cumsum()[:-1])
    return [(name, list(columns)) for name, columns in zip(found.names, members, strict=True)]


@pytest.mark.parametrize(
    "groups",
    [
        ["z", "y", "z", "y"],
        np.array(["z", "y", "z", "y"]),
        pd.Categorical(["z", "y", "z", "y"]),
        pd.Series(["z", "y", "z", "y"]),
        pd.Series({"d": "y", "c": "z", "b": "y", "a": "z"}),
        {"z": ["a", "c"], "y": ["b", "d"]},
        {"z": range(0, 4, 2), "y": np.array([3, 1])},
        {"z": slice(0, 4, 2), "y": slice(1, None, 2)},
        {"z": {"a", 2}, "y": ("b", "d", "b")},
        pd.Series({"z": ["a", "c"], "y": ["b", "d"]}),
    ],
)
def test_every_form_gives_the_groups_in_order_of_appearance(groups):
    assert as_dict(groups) == [("z", [0, 2]), ("y", [1, 3])]


def test_default_overlap_omission_and_lists():
    assert as_dict(None) == [("a", [0]), ("b", [1]), ("c", [2]), ("d", [3])]
    assert as_dict({"p": ["a", "b"], "q": "b"}) == [("p", [0, 1]), ("q", [1])]
    assert as_dict([[0, 1], [3]]) == [(0, [0, 1]), (1, [3])]
    assert as_dict([1, 0, 0, -1]) == [(1, [0]), (0, [1, 2]), (-1, [3])]


def test_integers_are_names_only_if_they_all_are():
    header = Header(3, pd.Index([1, 2, 3]))
    assert as_dict({"g": [1, 3]}, header) == [("g", [0, 2])]
    assert as_dict({"g": [0, 1]}, header) == [("g", [0, 1])]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([0, 1], "2 labels, but X has 4"),
        ([0, 1, None, 1], "no label for column 'c'"),
        ({"g": ["a", "e"]}, "'g' lists 'e'"),
        ({"g": [4]}, "'g' lists 4"),
        ({"g": []}, "'g' has no columns"),
        ({"g": [True, False, True, False]}, "mask"),
        ({}, "empty"),
        ("abcd", "one label per column"),
        (pd.Series({"a": 1, "b": 1}), "lacks 'c', 'd'"),
    ],
)
def test_bad_groups(groups, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_groups(groups, FRAME)
