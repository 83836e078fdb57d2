"""`compare_with_r`: have real R confirm a model's numbers."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import check_is_fitted

from pyrtree.formula.classifier import FormulaClassifier
from pyrtree.r import fingerprint
from pyrtree.r.checks.check import Check
from pyrtree.r.checks.choice import built_in_check
from pyrtree.r.checks.own import Reference
from pyrtree.r.errors import RMissingError, RUnavailableError
from pyrtree.r.process import Answer, R
from pyrtree.r.recording import Recording
from pyrtree.r.report import Report
from pyrtree.r.verdict import find, judge


def compare_with_r(
    estimator: Any,
    X: Any,
    y: Any = None,
    X_test: Any = None,
    *,
    reference: Reference | None = None,
    tolerances: Mapping[str, float] | None = None,
    recording: str | os.PathLike[str] | None = None,
    rerecord: bool = False,
    require_r: bool = False,
    timeout: float | None = 600,
) -> Report:
    """Fit the same model in R, and compare its numbers with the estimator's.

    R runs through rpy2 in a child process, which later calls reuse.

    Parameters
    ----------
    estimator : a pyrtree classifier, or scikit-learn's LDA, QDA or decision tree
        A fitted one is checked as it stands. An unfitted one is cloned, and the clone fitted. A
        pipeline is compared at its last step.
    X, y
        The training data. With a formula, X is the data frame and y may be left out.
    X_test : optional
        The rows on which to compare predictions. Default: X.
    reference : Reference, optional
        Your own R code, for any estimator. An error in it raises `RUnavailableError`.
    tolerances : dict, optional
        By quantity, in the units of the report.
    recording : path, optional
        A JSON file of R's answers. If it exists it is replayed, and R is not used; else it is
        written. One that is damaged or made for another comparison raises `RecordingError`.
    rerecord : bool, default False
        Ask R again, and replace the recording.
    require_r : bool, default False
        Raise `RUnavailableError` instead of skipping. ``PYRTREE_REQUIRE_R=1`` does the same.
    timeout : float or None, default 600
        The seconds that R may take, once its turn has come.

    Returns
    -------
    Report
        True only if its `status` is "passed".
    """
    if not isinstance(reference, Reference | None):
        raise TypeError("reference must be a pyrtree.Reference(r_code, python_function).")
    if y is None and isinstance(estimator, FormulaClassifier):
        y = estimator.response(X)
    was_fitted = _is_fitted(estimator)
    if not was_fitted:
        estimator = clone(estimator).fit(X, y)
    X_test = X if X_test is None else X_test
    model, rows, test_rows = _last_step(estimator, X, y, X_test)
    name = type(model).__name__
    if getattr(model, "n_samples_fit_", len(rows)) != len(rows):
        return Report(
            name,
            "failed",
            f"The model was fitted on {model.n_samples_fit_} rows, and X has {len(rows)}. "
            "Pass the training data as X and y, and other rows as X_test.",
        )

    try:
        check = (reference._check if reference else built_in_check)(model, rows, y, test_rows)
        check = _with_tolerances(check, tolerances or {})
        if recording is None:
            report, _ = _ask_r(name, check, timeout)
        else:
            made_from = fingerprint.of_comparison(estimator, X, y, X_test, check.code, reference)
            if Path(recording).exists() and not rerecord:
                # Our own R code may be improved later, which must not void users' recordings.
                ignoring = set() if reference else {"R code"}
                report = _replay(name, check, Recording.read(Path(recording), made_from, ignoring))
            else:
                report, answers = _ask_r(name, check, timeout)
                Recording(made_from, answers).write(Path(recording))
    except RUnavailableError as error:
        is_users_fault = reference and not isinstance(error, RMissingError)
        if require_r or r_is_required() or is_users_fault or (rerecord and recording):
            raise
        return Report(name, "skipped", str(error))
    if was_fitted and report.status == "failed" and not check.own_code:
        hint = "Are X and y the rows that the model was fitted on, in the same order?"
        return replace(report, reason=f"{report.reason} {hint}")
    return report


def r_is_required() -> bool:
    return os.environ.get("PYRTREE_REQUIRE_R", "").lower() not in ("", "0", "false")


def _is_fitted(estimator: Any) -> bool:
    """What is no scikit-learn estimator goes to the user's reference as it is."""
    try:
        if isinstance(estimator, BaseEstimator):
            check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _last_step(model: Any, X: Any, y: Any, X_test: Any) -> tuple[Any, Any, Any]:
    """With the rows that it was fitted on, and those that it predicts."""
    if isinstance(model, FormulaClassifier):
        model, X, X_test = model.model_, model.model_frame(X), model.model_frame(X_test)
    while isinstance(model, Pipeline):
        if len(model) > 1:
            before = model[:-1]
            # A target encoder gives its training rows other values than it gives them later.
            is_refitted = any(isinstance(v, TargetEncoder) for v in before.get_params().values())
            X = clone(before).fit_transform(X, y) if is_refitted else before.transform(X)
            X_test = before.transform(X_test)
        model = model[-1]
    X, X_test = (rows.toarray() if sparse.issparse(rows) else rows for rows in (X, X_test))
    return model, X, X_test


def _with_tolerances(check: Check, tolerances: Mapping[str, float]) -> Check:
    names = [quantity.name for quantity in check.quantities]
    if unknown := tolerances.keys() - names:
        raise ValueError(f"tolerances names {sorted(unknown)}, but the quantities are {names}.")
    if not all(0 <= tolerance < math.inf for tolerance in tolerances.values()):
        raise ValueError(f"tolerances must be finite and not negative: {tolerances}.")
    quantities = [
        replace(each, tolerance=tolerances[each.name], ceiling=math.inf)
        if each.name in tolerances
        else each
        for each in check.quantities
    ]
    return replace(check, quantities=quantities)


def _ask_r(name: str, check: Check, timeout: float | None) -> tuple[Report, dict[str, Answer]]:
    answers: dict[str, Answer] = {}

    def ask(role: str, entry: Any) -> Answer:
        answers[role] = R.call(check.code, entry, check.arguments, check.packages, timeout)
        return answers[role]

    answer = ask("reference", check.entry)
    findings = find(check, answer, lambda: ask("self_test", check.self_test))
    return judge(name, check, answer, findings), answers


def _replay(name: str, check: Check, recording: Recording) -> Report:
    answer = recording.answers["reference"]
    findings = find(check, answer, lambda: recording.answers.get("self_test"))
    return replace(judge(name, check, answer, findings), replayed=True)
