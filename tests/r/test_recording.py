"""Recording R's answers, and replaying them without R."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pyrtree
from pyrtree import LDA, QDA, RecordingError, Reference, RUnavailableError, compare_with_r
from pyrtree.r.checks.check import Check
from tests.helpers import ROOT, mixed_frame

X, y = load_iris(return_X_y=True)
NEW = X[::15]


@pytest.fixture
def stored(tmp_path, no_r):
    """A file of format version 1, which every release must replay. Never record it again."""
    return shutil.copy(ROOT / "tests" / "recorded" / "format_1.json", tmp_path / "iris.json")


def test_version_1_replays_without_r(stored):
    report = compare_with_r(LDA(method="mle"), X, y, NEW, recording=stored, require_r=True)
    assert (report.status, report.replayed) == ("passed", True)
    assert "PASSED (replayed from a recording)" in str(report)
    assert report.versions["MASS"] == "7.3.60.0.1"


def test_our_last_bits_may_differ_but_no_more(stored):
    model = LDA(method="mle").fit(X, y)
    model.means_ *= 1 + 1e-15
    assert compare_with_r(model, X, y, NEW, recording=stored)
    model.means_[0, 0] += 1e-9
    assert compare_with_r(model, X, y, NEW, recording=stored).status == "failed"


def test_what_holds_the_data_and_our_own_r_code_may_change(stored, monkeypatch):
    monkeypatch.setattr(Check, "code", "# a later release")
    frame, new = pd.DataFrame(X), pd.DataFrame(NEW)
    assert compare_with_r(LDA(method="mle"), frame, y.tolist(), new, recording=stored)


@pytest.mark.parametrize(
    ("model", "data", "culprit"),
    [
        (LDA(), (X, y, NEW), "parameter method"),
        (LDA(method="mle", tol=1e-5), (X, y, NEW), "parameter tol"),
        (QDA(method="mle"), (X, y, NEW), "estimator"),
        (LDA(method="mle"), (np.nextafter(X, 9), y, NEW), "X"),
        (LDA(method="mle"), (X, np.roll(y, 1), NEW), "y"),
        (LDA(method="mle"), (X, y), "X_test"),
    ],
)
def test_another_comparison_is_an_error(stored, model, data, culprit):
    with pytest.raises(RecordingError, match=rf"These differ: {culprit}\."):
        compare_with_r(model, *data, recording=stored)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda _: "", "damaged"),
        (lambda _: "[]", "not a recording"),
        (lambda text: text.replace("0.3333", "0.3334", 1), "has changed"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "Upgrade"),
    ],
)
def test_damage_is_an_error_and_the_file_is_kept(stored, damage, message):
    stored.write_text(text := damage(stored.read_text()))
    with pytest.raises(RecordingError, match=message):
        compare_with_r(LDA(method="mle"), X, y, NEW, recording=stored)
    assert stored.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_save_it_its_own_way(stored, encoding):
    text = json.dumps(json.loads(stored.read_text()), indent=4, sort_keys=True)
    text = text.replace(".0,", ",")
    stored.write_text(text, encoding, newline="\r\n")
    assert compare_with_r(LDA(method="mle"), X, y, NEW, recording=stored)


def test_without_r_nothing_is_written(stored):
    before = stored.read_bytes()
    assert compare_with_r(LDA(), X, y, recording=stored.with_name("new.json")).status == "skipped"
    with pytest.raises(RUnavailableError):
        compare_with_r(LDA(), X, y, recording=stored, rerecord=True)
    assert [path.read_bytes() for path in stored.parent.iterdir()] == [before]


@pytest.mark.live_r("MASS", "rpart", "grpreg", "bnlearn")
@pytest.mark.parametrize(
    "model",
    [
        QDA(),
        pyrtree.TLDAClassifier(cv=KFold(3)),
        pyrtree.CARTClassifier(random_state=pyrtree.RRandom(1)),
        pyrtree.GroupLassoClassifierCV(alphas=10, random_state=0),
        pyrtree.CGTreeClassifier(smoothing=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_replay_repeats_the_live_report(model, tmp_path, request):
    frame, labels = mixed_frame()
    path = tmp_path / "new folder" / "r.json"
    live = compare_with_r(model, frame, labels, recording=path)
    request.getfixturevalue("no_r")
    replayed = compare_with_r(model, frame, labels, recording=path)
    assert (live.status, live.replayed, replayed.replayed) == ("passed", False, True)
    pd.testing.assert_frame_equal(live.to_frame(), replayed.to_frame())
    assert (live.unchecked, live.versions) == (replayed.unchecked, replayed.versions)
    text = path.read_text()
    assert not any(str(value) in text for value in [*frame["age"], "Oslo", "body mass"])


@pytest.mark.live_r("MASS")
def test_it_is_replaced_only_on_request_and_whole(tmp_path, monkeypatch):
    path, scaled = tmp_path / "r.json", make_pipeline(StandardScaler(), LDA())
    assert compare_with_r(scaled, X, y, recording=path)
    other = make_pipeline(StandardScaler(with_mean=False), LDA())
    with pytest.raises(RecordingError, match="parameter steps"):
        compare_with_r(other, X, y, recording=path)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", lambda _: open(tmp_path / "full" / "disk"))  # noqa: SIM115, PTH123
        with pytest.raises(OSError, match="disk"):
            compare_with_r(other, X, y, recording=path, rerecord=True)
    assert list(tmp_path.iterdir()) == [path]
    assert compare_with_r(scaled, X, y, recording=path).replayed
    assert not compare_with_r(other, X, y, recording=path, rerecord=True).replayed
    assert compare_with_r(other, X, y, recording=path).replayed


@pytest.mark.live_r
def test_the_users_r_code_and_arguments_are_in_the_fingerprint(tmp_path):
    def compare(sign="", k=1):
        code = f"function(x, y, x_new, k) list(a = {sign}c(k, Inf, -Inf))"
        reference = Reference(code, lambda *_: {"a": [1, np.inf, -np.inf]}, arguments={"k": k})
        return compare_with_r(None, X, y, reference=reference, recording=tmp_path / "r.json")

    assert [(report.status, report.replayed) for report in (compare(), compare())] == [
        ("passed", False),
        ("passed", True),
    ]
    with pytest.raises(RecordingError, match="R code"):
        compare(sign="-")
    with pytest.raises(RecordingError, match="R arguments"):
        compare(k=2)


@pytest.mark.live_r("rpart")
def test_column_names_and_the_order_of_levels_are_in_the_fingerprint(tmp_path):
    frame, labels = mixed_frame()
    model, path = pyrtree.CARTClassifier(random_state=0), tmp_path / "r.json"
    assert compare_with_r(model, frame, labels, recording=path)
    dose = frame["dose"].cat
    for other in (
        frame.rename(columns={"age": "größe", "größe": "age"}),
        frame.assign(dose=dose.reorder_categories(["hi", "mid", "low"])),
        frame.assign(dose=dose.as_ordered()),
    ):
        with pytest.raises(RecordingError, match="These differ: X, X_test"):
            compare_with_r(model, other, labels, recording=path)
    with pytest.raises(RecordingError, match="These differ: y"):
        compare_with_r(model, frame, pd.Categorical(labels, ["well", "ill"]), recording=path)
