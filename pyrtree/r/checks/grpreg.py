"""GroupLassoClassifier and GroupLassoClassifierCV against grpreg.

Both sides stop when the optimality conditions nearly hold. So each difference is measured by the
violation of those conditions that could cause it, and the tolerance is then a multiple of `tol`.
"""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import expit

from pyrtree.arrays import Floats, Segments
from pyrtree.inputs.folds import fold_numbers
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.lasso.path import Problem
from pyrtree.lasso.tuned import GroupLassoClassifierCV
from pyrtree.r.checks.check import TOLERANCE, Case, Check
from pyrtree.r.errors import RUnavailableError
from pyrtree.r.quantities import Quantity

_ROUNDED_BEYOND = 10  # log-odds; there R takes a fitted probability for 0 or 1
_USELESS = 0.01  # of the largest effect; agreement that is only this close confirms nothing


def check_group_lasso(model: BaseGroupLasso, case: Case) -> Check:
    if not model.group_ranks_.any():
        raise RUnavailableError("grpreg needs a penalized column that is not constant.")
    alphas = model.alphas_.copy()
    chosen = best = int(np.abs(alphas - model.alpha_).argmin())
    alphas[chosen] = model.alpha_
    if isinstance(model, GroupLassoClassifierCV) and model.cv_splits_:
        best = int(np.nanargmin(model.cv_errors_))
    coefficients = model.coef_path_[model._places]
    coefficients[:, chosen] = model.coef_[0, model._places]
    linear = case.matrix @ coefficients + model.intercept_path_
    # R slows to a crawl near separation, so it goes no further than it must.
    n_exact = int(np.cumprod(np.abs(linear).max(axis=0) < _ROUNDED_BEYOND).sum())
    n_alphas = max(n_exact, chosen + 1, best + 1)
    tolerance = 2 * model.tol + TOLERANCE
    problem = model._problem(case.matrix, case.codes, np.arange(len(case.codes)))
    reach = [
        _Reach(problem, alpha, model._norms[:, k], linear[:, k], tolerance)
        for k, alpha in enumerate(alphas[:n_alphas])
    ]

    def by_tol(name: str, ours: Any, unit: Any, ceiling: Any, **more: Any) -> Quantity:
        return Quantity(name, ours, tolerance, unit, ceiling=ceiling, **more)

    sd = case.matrix.std(axis=0)[:, None] + (np.ptp(case.matrix, axis=0) == 0)[:, None]
    effect = np.abs(coefficients[:, :n_alphas] * sd).max(axis=0).clip(min=1) / sd
    by_column = np.column_stack([each.coefficients for each in reach]).clip(min=1 / sd)
    by_row = np.array([each.rows(case.matrix).mean() for each in reach])
    probabilities = model.predict_proba(case.X_test)[:, 1]
    quantities = [
        Quantity("group_weights", model.group_weights_[model.group_ranks_ > 0], TOLERANCE),
        by_tol("coefficients", coefficients[:, :n_alphas], by_column, _USELESS * effect),
        by_tol("mean_log_odds", linear[:, :n_alphas].mean(axis=0), by_row, 10 * _USELESS),
        by_tol("probabilities", probabilities, reach[chosen].rows(case.test_matrix) / 4, _USELESS),
    ]
    unchecked = []
    if n_alphas < len(model.alphas_):
        unchecked.append(
            f"The last {len(alphas) - n_alphas} penalties. Our log-odds pass ±10 there, and R "
            "would round such probabilities."
        )
    arguments = _arguments(model, case) | {"lambda": alphas[:n_alphas], "chosen": chosen + 1}
    if isinstance(model, GroupLassoClassifierCV):
        if isinstance(model.alphas, Integral):
            quantities.insert(0, Quantity("grid", model.alphas_[:2], 1e-9, model.alphas_[:2]))
            arguments |= {"nlambda": model.alphas, "lambda_min": model.alpha_min_ratio}
        arguments["folds"] = fold_numbers(model.cv_splits_, len(case.codes))
        if arguments["folds"] is not None:
            errors = np.column_stack([model.cv_errors_, model.cv_standard_errors_])[:n_alphas]
            tuning = partial(by_tol, ceiling=_USELESS, decides_predictions=False)
            quantities += [
                tuning("cv_errors", errors, 4 * by_row[:, None]),
                tuning("choice", 0.0, 8 * by_row[best]),
            ]
            arguments |= {"best": best + 1, "one_se": model.selection == "1se"}
        elif model.selection in ("min", "1se"):
            unchecked.append("The tuning: cv.grpreg can only hold out each row once.")
        else:
            unchecked.append(f"The choice of the penalty by {model.selection.upper()}.")
    return Check("grpreg.R", "reference_grpreg", ["grpreg"], arguments, quantities, unchecked)


def _arguments(model: BaseGroupLasso, case: Case) -> dict[str, Any]:
    """R gets a copy of a shared column for each group, and no group that is constant."""
    n_groups, has_rank = len(model.group_ranks_), np.append(model.group_ranks_ > 0, True)
    number = has_rank.cumsum() * (np.arange(n_groups + 1) < n_groups)
    group = model._spans.spread(np.arange(len(model._spans)))
    columns = model._members[has_rank[group]]
    weights = None if model.group_weights is None else model.group_weights_[has_rank[:-1]]
    return {
        **case.arguments(columns),
        "group": number[group[has_rank[group]]],
        "column": columns + 1,
        "n_columns": case.matrix.shape[1],
        "multiplier": weights,
        "alpha": model.l1_ratio,
    }


class _Reach:
    """How far a unit violation of each group's condition can move the fit at one penalty.

    That is the inverse Hessian of the objective, on the groups that are in use or nearly so.
    """

    def __init__(
        self, problem: Problem, alpha: float, norms: Floats, linear: Floats, tolerance: float
    ) -> None:
        basis, fitted = problem.basis, expit(linear)
        errors = (fitted - problem.y) / len(linear)
        gradient = basis.vectors @ errors
        is_used = (
            alpha - problem.pull(errors)
        ) * problem.weights * problem.l1_ratio <= 2 * tolerance
        places = np.flatnonzero(basis.spans.spread(is_used))
        vectors = np.vstack([np.ones(len(linear)), basis.vectors[places]])
        hessian = (vectors * fitted * (1 - fitted)) @ vectors.T / len(linear)
        spans = Segments(basis.spans.sizes[is_used])
        for index, span in enumerate(np.flatnonzero(is_used).tolist()):
            penalty, own = alpha * problem.weights[span], gradient[basis.spans[span]]
            if penalty:
                block, identity = hessian[1:, 1:][spans[index], spans[index]], np.eye(len(own))
                bending = penalty * problem.l1_ratio / max(norms[basis.group[span]], 0.01)
                block += bending * (identity - np.outer(own, own) / (own @ own or 1))
                block += penalty * (1 - problem.l1_ratio) / 4 * identity
        curvatures, axes = np.linalg.eigh(hessian)
        # What R's rounding of probabilities adds to the violation.
        rounding = expit(-_ROUNDED_BEYOND) * np.sqrt(np.mean(np.abs(linear) > _ROUNDED_BEYOND))
        scale = np.sqrt(len(spans) + 1) * (1 + rounding / tolerance)
        self._inverse = scale * axes / np.maximum(curvatures, 1e-12)
        self._transform, self._means = basis.transform[:, places], basis.means
        self.coefficients = np.linalg.norm(self._transform @ self._inverse[1:], axis=1)

    def rows(self, X: Floats) -> Floats:
        """The same for the log-odds of these rows."""
        vectors = (X - self._means) @ self._transform
        return np.linalg.norm(vectors @ self._inverse[1:] + self._inverse[0], axis=1)
