"""LDA and QDA against MASS."""

import warnings
from typing import Any

import numpy as np

from pyrtree.discriminant.gaussian import GaussianClassifier
from pyrtree.discriminant.lda import LDA
from pyrtree.discriminant.qda import QDA, RANK_TOLERANCE
from pyrtree.r.checks.check import TOLERANCE, Case, Check, spread, tolerance_for
from pyrtree.r.quantities import Quantity, magnitude


def check_lda(model: LDA, case: Case) -> Check:
    tolerance = tolerance_for(case.matrix, case.codes, collinear=model.tol)
    scores, ratios = np.asarray(model.transform(case.X_test)), model.singular_values_
    quantities = [
        _scalings(model.scalings_, case, tolerance),
        Quantity("singular_values", ratios, tolerance, magnitude(ratios)),
        Quantity("scores", scores, tolerance, magnitude(scores, axis=1), up_to_sign=True),
    ]
    options = {"tol": model.tol, "dimen": model.n_components or np.inf}
    return _check(model, case, "reference_lda", options, quantities, tolerance)


def check_qda(model: QDA, case: Case) -> Check:
    in_each_class = (case.codes == code for code in np.unique(case.codes))
    tolerance = max(
        tolerance_for(case.matrix[rows], 0 * case.codes[rows], collinear=RANK_TOLERANCE)
        for rows in in_each_class
    )
    quantities = [
        _scalings(np.hstack(list(model.scalings_)), case, tolerance),
        Quantity("log_determinants", model.log_determinants_, tolerance),
    ]
    return _check(model, case, "reference_qda", {}, quantities, tolerance)


def _scalings(scalings: Any, case: Case, tolerance: float) -> Quantity:
    sd = spread(case.matrix, case.codes)[:, None]
    unit = magnitude(scalings * sd, axis=0) / sd
    return Quantity("scalings", scalings, tolerance, unit, up_to_sign=True)


def _check(
    model: GaussianClassifier,
    case: Case,
    entry: str,
    options: dict[str, Any],
    own_quantities: list[Quantity],
    tolerance: float,
) -> Check:
    priors = None if model.priors is None else model._read_priors(model.priors)
    quantities = [
        Quantity("priors", model.priors_, TOLERANCE),
        Quantity("means", model.means_, tolerance, spread(case.matrix, case.codes)),
        *own_quantities,
        Quantity("posteriors", model.predict_proba(case.X_test), tolerance),
        case.labels(model),
    ]
    unchecked = []
    try:
        quantities.append(_leave_one_out(model, case, tolerance))
    except ValueError as error:
        unchecked.append(f"Leave-one-out posteriors. {error}")
    arguments = {**case.arguments(), "prior": priors, "method": model.method, **options}
    return Check("MASS.R", entry, ["MASS"], arguments, quantities, unchecked)


def _leave_one_out(model: GaussianClassifier, case: Case, tolerance: float) -> Quantity:
    n_rows, n_columns = case.matrix.shape
    if n_rows <= n_columns + len(model.classes_):
        raise ValueError("MASS's formula needs more rows than columns and classes together.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the fit has given them already
        left_out = model.loo_proba(case.X, case.y)
    return Quantity("leave_one_out", left_out, tolerance, decides_predictions=False)
