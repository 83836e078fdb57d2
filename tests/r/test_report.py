"""What a report exports, and the assertion that is built on it."""

import json
import subprocess
import sys
import unittest

import numpy as np
import pytest

import pyrtree
from pyrtree import LDA, Report, compare_with_r
from pyrtree.r.quantities import Quantity
from pyrtree.testing import assert_matches_r
from tests.helpers import assert_close, gaussian_classes, run_script

X, y = gaussian_classes()
live = pytest.mark.live_r("MASS", "rpart", "bnlearn")


def test_exports_keep_users_text_as_text():
    finding = Quantity("<b>|x_1", [1, 2.0]).compare([1, np.inf])
    report = Report("M", "failed", "a < b", (finding,), ("<i>",), {"R": "4.3.3"})
    content = json.loads(report.to_json())
    assert (content["status"], content["findings"][0]["r"]) == ("failed", "inf")
    assert (
        r"| \<b\>\|x\_1 | 2 | inf | 0 | differs at \[1\]: 2, and in R inf |" in report.to_markdown()
    )
    assert "&lt;b&gt;|x_1" in report._repr_html_()
    assert "<i>" not in report._repr_html_()


@live
@pytest.mark.parametrize(
    "model",
    [LDA(), pyrtree.TLDAClassifier(), pyrtree.CARTClassifier(), pyrtree.CGTreeClassifier()],
    ids=lambda model: type(model).__name__,
)
def test_the_script_gives_the_same_answers_in_plain_r(model, tmp_path):
    report = compare_with_r(model, X, y, recording=tmp_path / "r.json")
    values = json.loads((tmp_path / "r.json").read_text())["answers"]["reference"]["values"]
    printed = run_script(report, tmp_path)
    assert len(printed) > 3
    for name, numbers in printed.items():
        expected = np.array(values[name]["numbers"], dtype=float).reshape(values[name]["shape"])
        if name != "labels":
            assert_close(np.nan_to_num(numbers), np.nan_to_num(expected.ravel("F")))
    with pytest.raises(FileExistsError):
        report.write_script(tmp_path / "r.json")


@pytest.mark.usefixtures("no_r")
def test_without_r_the_assertion_skips_unless_r_is_required(monkeypatch):
    with pytest.raises(unittest.SkipTest, match="R was not found"):
        assert_matches_r(LDA(), X, y)
    monkeypatch.setenv("PYRTREE_REQUIRE_R", "1")
    with pytest.raises(AssertionError, match="R was not found"):
        assert_matches_r(LDA(), X, y)


@live
def test_a_failure_shows_the_quantity_the_place_and_both_values():
    model = LDA().fit(X, y)
    assert assert_matches_r(model, X, y).status == "passed"
    right, model.means_[1, 2] = model.means_[1, 2], 7
    with pytest.raises(
        AssertionError, match=rf"means .* at \[1, 2\]: 7, and in R {str(right)[:9]}"
    ):
        assert_matches_r(model, X, y)


@live
def test_a_partial_report_or_a_refusal_fails():
    with pytest.raises(AssertionError, match="PARTIAL"):
        assert_matches_r(pyrtree.CGTreeClassifier(), X, y)
    assert (
        assert_matches_r(pyrtree.CGTreeClassifier(), X, y, allow_partial=True).status == "partial"
    )
    with pytest.raises(AssertionError, match="R refused"):
        assert_matches_r(LDA(), X * 1e-6, y, allow_partial=True)


@live
def test_from_joblib_workers_in_a_script_without_a_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import joblib, pyrtree, sklearn.datasets\n"
        "X, y = sklearn.datasets.load_iris(return_X_y=True)\n"
        "jobs = [joblib.delayed(pyrtree.compare_with_r)(pyrtree.LDA(), X, y)] * 3\n"
        "print(*[report.status for report in joblib.Parallel(2)(jobs)])\n"
    )
    assert (
        subprocess.check_output([sys.executable, tmp_path / "script.py"]).split() == [b"passed"] * 3
    )
