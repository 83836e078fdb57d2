import re

import pytest

from pyrtree.cli import main


@pytest.mark.usefixtures("no_r")
def test_demo_without_r(capsys, monkeypatch):
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    assert [float(auc) > 0.9 for auc in re.findall(r"Test AUC: (\S+)", output)] == [True, True]
    assert output.count("10 groups") == output.count("against R: PASSED (replayed") == 2

    monkeypatch.setenv("PYRTREE_REQUIRE_R", "1")
    assert main(["demo"]) == 1
    assert "R was not found" in capsys.readouterr().err


@pytest.mark.live_r("MASS")
def test_demo_with_r(capsys):
    assert main(["demo"]) == 0
    assert "TLDAClassifier against R: PASSED\n" in capsys.readouterr().out
