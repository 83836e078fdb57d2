"""Verdicts, and every way in which R can be missing or break."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from pyrtree import LDA, QDA, RUnavailableError, compare_with_r
from pyrtree.r.checks.check import Check
from pyrtree.r.process import R
from pyrtree.r.quantities import Quantity
from tests.helpers import assert_close, gaussian_classes, in_r

X, y = gaussian_classes()
live = pytest.mark.live_r("MASS")


def assert_skips(*phrases, **options):
    report = compare_with_r(LDA(), X, y, **options)
    assert (report.status, bool(report), len(report.to_frame())) == ("skipped", False, 0)
    assert all(phrase in str(report) for phrase in phrases), report


def replace_r_code(patch, body):
    patch.setattr(Check, "code", f"reference_lda <- function(...) {{ {body} }}")


@pytest.mark.usefixtures("no_r")
def test_no_r(monkeypatch):
    assert_skips("R was not found", "conda install")
    with pytest.raises(RUnavailableError, match="R was not found"):
        compare_with_r(LDA(), X, y, require_r=True)
    monkeypatch.setenv("PYRTREE_REQUIRE_R", "0")
    assert_skips()
    monkeypatch.setenv("PYRTREE_REQUIRE_R", "1")
    with pytest.raises(RUnavailableError):
        compare_with_r(LDA(), X, y)


def test_wrong_r_home(monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    assert_skips("R_HOME", "R RHOME")
    (tmp_path / "library" / "base").mkdir(parents=True)  # now only rpy2 can find out
    assert_skips("rpy2", "pip install")


@pytest.mark.parametrize(("version", "fix"), [("4.3.3", '"rpy2<3.6"'), ("4.5.1", '"rpy2"')])
def test_missing_or_broken_rpy2_gets_the_version_that_fits(monkeypatch, tmp_path, version, fix):
    (tmp_path / "R").write_text(f"#!/bin/sh\necho 'R version {version}'")
    (tmp_path / "R").chmod(0o755)
    (tmp_path / "rpy2.py").write_text("raise OSError('undefined symbol: R_getVar')")
    monkeypatch.delenv("R_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path)
    assert_skips("undefined symbol: R_getVar", fix)
    monkeypatch.setitem(sys.modules, "rpy2", None)
    assert_skips("rpy2 is not installed", f"pip install {fix}")


@live
def test_missing_package():
    with pytest.raises(RUnavailableError, match=r'install.packages\(c\("noSuchPackage"\)'):
        in_r("list(a = 1)", "MASS", "noSuchPackage")


@live
def test_worker_killed_in_mid_call(monkeypatch, tmp_path):
    started = tmp_path / "started"

    def kill_once_busy():
        deadline = time.monotonic() + 30
        while not started.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(R._worker.process.pid, signal.SIGKILL)

    with monkeypatch.context() as patch:
        replace_r_code(patch, f"file.create('{started}'); Sys.sleep(60)")
        threading.Thread(target=kill_once_busy).start()
        assert_skips("stopped in mid-call", "status -9")
    assert started.exists()
    assert compare_with_r(LDA(), X, y)


@live
@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("stop('no good')", "no good"),
        ("quit(status = 0)", "status 0"),
        ("tools::pskill(Sys.getpid(), 11)", "stopped in mid-call"),
        ("repeat {}", "no answer within 2 s"),
    ],
)
def test_r_may_fail_quit_crash_or_hang(monkeypatch, body, phrase):
    with monkeypatch.context() as patch:
        replace_r_code(patch, body)
        assert_skips(phrase, timeout=2)
    assert compare_with_r(LDA(), X, y)


@live
def test_one_worker_serves_every_call_and_thread():
    first = in_r("cat('chatter'); readLines('stdin'); list(pid = Sys.getpid())")["pid"]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda n: compare_with_r(LDA(), X[:n], y[:n]), range(100, 108)))
    assert in_r("list(pid = Sys.getpid())")["pid"] == first != os.getpid()
    assert "rpy2.rinterface" not in sys.modules


@live
def test_the_worker_survives_many_conversions():
    values = in_r("stats::setNames(as.list(1:40000), 1:40000)")
    assert_close(np.concatenate(list(values.values())), np.arange(1, 40001))


@live
@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_a_busy_r_does_not_outlive_a_killed_python():
    code = """if True:
        import os
        from pyrtree.r.process import R
        answer = R.call("f <- function() list(pid = Sys.getpid())", "f", {})
        print(int(answer.values["pid"][0]), flush=True)
        R.call("f <- function(p) { tools::pskill(p, 9); repeat {} }", "f", {"p": os.getpid()})"""
    pid = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    for _ in range(100):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(int(pid))], capture_output=True)
        if state.stdout.strip()[:1] in (b"", b"Z"):
            return
        time.sleep(0.1)
    os.kill(int(pid), signal.SIGKILL)
    pytest.fail("R is still running")


@live
def test_an_unfitted_model_is_cloned_and_the_report_is_complete():
    model = LDA()
    report = compare_with_r(model, X, y, timeout=None)
    assert not hasattr(model, "classes_")
    assert (report.status, bool(report)) == ("passed", True)
    assert list(report.versions) == ["R", "MASS", "rpy2"]
    assert (report.to_frame()["verdict"] == "agrees").all()
    assert all(name in str(report) for name in report.to_frame()["quantity"])
    assert "MASS::lda" in report.r_code


@live
@pytest.mark.parametrize(
    ("kind", "attribute", "place", "quantity"),
    [
        (LDA, "scalings_", (2, 1), "scalings"),
        (LDA, "means_", (1, 2), "means"),
        (LDA, "singular_values_", 0, "singular_values"),
        (LDA, "priors_", 0, "posteriors"),
        (QDA, "scalings_", (0, 1, 2), "scalings"),
        (QDA, "log_determinants_", 1, "log_determinants"),
    ],
)
def test_a_slightly_wrong_number_fails_whatever_the_units(kind, attribute, place, quantity):
    scaled = X * [1e-3, 1, 1e6, 1, 1]
    model = kind().fit(scaled, y)
    getattr(model, attribute)[place] *= 1 + 1e-7
    report = compare_with_r(model, scaled, y)
    assert (report.status, bool(report)) == ("failed", False)
    assert quantity in report.reason


@live
def test_a_model_of_other_data_fails():
    model = LDA().fit(X[:100], y[:100])
    assert compare_with_r(model, X[50:], y[50:]).status == "failed"
    assert "fitted on 100 rows" in compare_with_r(model, X, y).reason


def test_other_estimators_are_refused():
    with pytest.raises(TypeError, match="LogisticRegression"):
        compare_with_r(LogisticRegression(), X, y)


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ([1, 2], [1, 2 + 1e-7], "agrees"),
        ([1, 2], [1, 2.05], "inconclusive"),
        ([1, 2], [1, 2.2], "differs"),
        ([1, 2], [-1, -2], "differs"),
        ([1, np.nan], [1, 2], "differs"),
        ([1, np.inf], [1, -np.inf], "differs"),
        ([1, 1], [1], "differs"),
        ([1, 2], [np.nan, np.nan], "not checked"),
    ],
)
def test_verdicts(ours, theirs, verdict):
    assert Quantity("q", ours, tolerance=0.1).compare(theirs).verdict == verdict


def test_a_sign_belongs_to_a_whole_column():
    quantity = Quantity("q", [[1, 2], [3, 4]], up_to_sign=True)
    assert_close(quantity.compare([[1, -2], [3, -4]]).difference, 0)
    finding = quantity.compare([[1, -2], [3, 4]])
    assert (finding.verdict, finding.where, finding.ours, finding.r) == ("differs", "[0, 1]", 2, -2)
