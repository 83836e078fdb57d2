"""`compare_with_r`: have real R confirm a model's numbers."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from pyrtree.cg.classifier import CGTreeClassifier
from pyrtree.discriminant.lda import LDA
from pyrtree.discriminant.penalized_lda import PenalizedDiscriminant
from pyrtree.discriminant.qda import QDA
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.messages import wrong_model
from pyrtree.r.checks.cg import check_cg
from pyrtree.r.checks.check import Case, Check
from pyrtree.r.checks.grouped_tree import check_grouped_tree
from pyrtree.r.checks.grpreg import check_group_lasso
from pyrtree.r.checks.mass import check_lda, check_qda
from pyrtree.r.checks.penalized_lda import check_penalized_lda
from pyrtree.r.checks.rpart import check_cart
from pyrtree.r.errors import RUnavailableError
from pyrtree.r.process import Answer, R
from pyrtree.r.quantities import DIFFERS, INCONCLUSIVE, UNSTABLE, Finding
from pyrtree.r.report import Report, Status
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.estimator import BaseGroupTree

_CHECKS: dict[type, Any] = {
    LDA: check_lda,
    QDA: check_qda,
    PenalizedDiscriminant: check_penalized_lda,
    BaseGroupTree: check_grouped_tree,
    CGTreeClassifier: check_cg,
    CARTClassifier: check_cart,
    BaseGroupLasso: check_group_lasso,
}


def compare_with_r(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    *,
    require_r: bool = False,
    timeout: float | None = 600,
) -> Report:
    """Fit the same model in R, and compare its numbers with the estimator's.

    R runs through rpy2 in a child process, which later calls reuse.

    Parameters
    ----------
    estimator : a pyrtree classifier
        A fitted one is checked as it stands. An unfitted one is cloned, and the clone fitted.
    X, y
        The training data.
    X_test : optional
        The rows on which to compare predictions. Default: X.
    require_r : bool, default False
        Raise `RUnavailableError` instead of skipping. ``PYRTREE_REQUIRE_R=1`` does the same.
    timeout : float or None, default 600
        The seconds that R may take, once its turn has come.

    Returns
    -------
    Report
        True only if its `status` is "passed".
    """
    name = type(estimator).__name__
    prepare = next((check for kind, check in _CHECKS.items() if isinstance(estimator, kind)), None)
    if prepare is None:
        raise wrong_model("compare_with_r", "classifiers", estimator)
    was_fitted = hasattr(estimator, "classes_")
    if not was_fitted:
        estimator = clone(estimator).fit(X, y)
    case = Case.of(estimator, X, y, X if X_test is None else X_test)
    if len(case.codes) != estimator.n_samples_fit_:
        return Report(
            name,
            "failed",
            f"The model was fitted on {estimator.n_samples_fit_} rows, and X has "
            f"{len(case.codes)}. Pass the training data as X and y, and other rows as X_test.",
        )

    try:
        check = prepare(estimator, case)
        answer = R.call(check.code, check.entry, check.arguments, check.packages, timeout)
        findings = _findings(check, answer, timeout)
    except RUnavailableError as error:
        if require_r or os.environ.get("PYRTREE_REQUIRE_R", "").lower() not in ("", "0", "false"):
            raise
        return Report(name, "skipped", str(error))
    report = _judge(name, check, answer, findings)
    if was_fitted and report.status == "failed":
        hint = "Are X and y the rows that the model was fitted on, in the same order?"
        return replace(report, reason=f"{report.reason} {hint}")
    return report


def _findings(check: Check, answer: Answer, timeout: float | None) -> list[Finding]:
    findings = [quantity.compare(answer.values[quantity.name]) for quantity in check.quantities]
    if check.self_test and any(finding.verdict == DIFFERS for finding in findings):
        retest = R.call(check.code, check.self_test, check.arguments, check.packages, timeout)
        for index, quantity in enumerate(check.quantities):
            if findings[index].verdict == DIFFERS:
                is_unstable, theirs = retest.values[quantity.name] > 0, answer.values[quantity.name]
                stable = np.nan if is_unstable.all() else np.where(is_unstable, np.nan, theirs)
                is_excused = is_unstable.any() and quantity.compare(stable).verdict != DIFFERS
                if is_excused or findings[0].verdict == UNSTABLE:  # the rest follow from the first
                    findings[index] = replace(findings[index], verdict=UNSTABLE)
    return findings


def _judge(name: str, check: Check, answer: Answer, findings: list[Finding]) -> Report:
    # A quantity with no entries, such as the scores of a tree with no split, proves nothing.
    compared = [
        (quantity, finding)
        for quantity, finding in zip(check.quantities, findings, strict=True)
        if finding.compared or finding.not_compared or finding.verdict == DIFFERS
    ]
    differing = [f.quantity for _, f in compared if f.verdict == DIFFERS]
    doubtful = [
        f.quantity
        for q, f in compared
        if f.verdict in (INCONCLUSIVE, UNSTABLE) or (q.decides_predictions and f.not_compared)
    ]

    unchecked = (*check.unchecked, *(answer.values.get("unchecked") or ()))
    status: Status
    if differing:
        status, reason = "failed", f"R disagrees on: {', '.join(differing)}."
    elif check.shortfall:
        status, reason = "partial", f"All that R checked agrees. {check.shortfall}"
    elif doubtful:
        status = "partial"
        reason = f"All that R checked agrees, but it could not confirm: {', '.join(doubtful)}."
    elif unchecked:
        status, reason = "passed", "R reproduces the predictions, and all else that it checked."
    else:
        status, reason = "passed", "R reproduces the model and its predictions."
    return Report(
        name,
        status,
        reason,
        findings=tuple(finding for _, finding in compared),
        unchecked=unchecked,
        versions=answer.versions,
        warnings=tuple(answer.warnings),
        r_code=check.code,
    )
