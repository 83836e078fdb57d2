from argparse import Namespace

import numpy as np
import pandas as pd
import pytest

from pyrtree import LDA, QDA, evaluate
from pyrtree.datasets import make_conditional_gaussian
from tests.helpers import assert_close, in_r, mixed_frame
from validation.studies import real_data, report_tables, runs, stepwise
from validation.studies.pages import write_page
from validation.studies.report_methods import standardised
from validation.studies.report_trial import trial
from validation.studies.stepwise import StepwiseLogistic

STEP = """
evalq({
  data <- data.frame(X, y = y)
  full <- suppressWarnings(glm(y ~ .^2, binomial, data))
  chosen <- suppressWarnings(step(full, direction = "backward", k = log(nrow(data)), trace = 0))
  list(terms = labels(terms(chosen)), deviance = deviance(chosen), coef = unname(coef(chosen)))
}, list(X = X, y = y), asNamespace("stats"))
"""


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("setting", "size", "first_column"), [(1, 100, 0), (2, 100, 0), (2, 500, 3), (2, 50, 0)]
)
def test_stepwise_logistic_regression_keeps_the_terms_that_r_does(setting, size, first_column):
    frame, y = make_conditional_gaussian(size, setting=setting, random_state=0)
    X = frame.to_numpy(dtype=float)[:, first_column:]
    model, expected = StepwiseLogistic().fit(X, y), in_r(STEP, X=X, y=y - 1)
    terms = [":".join(f"X{column + 1}" for column in term) for term in model.terms_[1:]]
    assert terms == list(expected["terms"])
    assert_close([model.deviance_], np.ravel(expected["deviance"]), 1e-6)
    np.testing.assert_allclose(model.coef_, expected["coef"], rtol=1e-5)


def test_the_cache_key_follows_a_methods_code_and_not_its_comments(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "HERE", tmp_path)
    monkeypatch.setattr(runs, "_code", runs._code.__wrapped__)
    file = tmp_path / "method.py"
    monkeypatch.setattr(stepwise, "__file__", str(file))
    keys = []
    for code in ("LIMIT = 1", '"""Words."""\nLIMIT = 1  # more words', "LIMIT = 2"):
        file.write_text(code)
        keys.append(runs.fingerprint(standardised(StepwiseLogistic())))
    assert keys[0] == keys[1] != keys[2]


def test_a_study_resumes_and_reruns_only_what_changed(tmp_path):
    options = Namespace(cache=tmp_path, jobs=1, progress=False)

    def results(model, n_runs):
        return runs.replicate(trial, [(("LDA", model, 2, 50), n_runs)], options, "")

    first = results(LDA(), 2)
    assert results(LDA(), 3)[:4].equals(first)  # down to the seconds that each fit took
    assert (results(LDA(priors=[0.9, 0.1]), 2)["error"] != first["error"]).all()


def test_a_cell_out_of_tolerance_is_marked_and_fails_the_study():
    cell = {"setting": 1, "size": 50, "rows": "test"}
    errors = {"QDA": 29.5 + 0.8, "CG-forest": 27.6 - 0.6, "DNN": 36.0 - 1.6, "k-nn": 36.8 + 1.4}
    results = pd.DataFrame([{**cell, "method": m, "error": e} for m, e in errors.items()] * 2)
    cells = report_tables.summarise(results, is_quick=False)
    table = report_tables.error_table(cells, 1, errors)
    assert [line.split()[1] for line in table.splitlines() if "✗" in line] == ["QDA", "DNN"]
    for is_quick in (False, True):
        assert report_tables.has_failed(cells, is_quick)
        assert not report_tables.has_failed(cells[cells["method"] != "QDA"], is_quick)


def test_only_the_marked_part_of_a_page_is_written(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- A -->\nold\n<!-- /A -->\nafter\n")
    write_page(page, {"A": "new"})
    assert page.read_text() == "before\n<!-- A -->\n\nnew\n\n<!-- /A -->\nafter\n"
    with pytest.raises(ValueError, match="lacks the markers"):
        write_page(page, {"B": "new"})


def test_the_protocol_runs_on_a_file(tmp_path):
    frame, y = mixed_frame(100)
    frame.assign(outcome=y).to_csv(tmp_path / "data.csv", index=False)
    X, y = real_data.read_data(tmp_path / "data.csv", "outcome")
    options = Namespace(cache=tmp_path, jobs=1, progress=False, quick=True, as_published=False)
    head, _, line = real_data.protocol_table({"LDA": LDA()}, X, y, options).splitlines()
    cells = dict(zip(head.split(" | "), line.split(" | "), strict=True))
    expected = evaluate(LDA(), frame, y, n_splits=20).set_index(["part", "scope"])["error"]
    assert cells["Test, ill"].startswith(f"{100 * expected['test', 'class ill']:.1f} ±")
    singular = real_data.protocol_table({"QDA": QDA()}, X.assign(z=0), y, options)
    assert "Model 'QDA' failed on split 0" in singular
    with pytest.raises(ValueError, match="town has 3"):
        real_data.read_data(tmp_path / "data.csv", "town")
