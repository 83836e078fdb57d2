"""The logistic group lasso at one penalty, and what it shares with the tuned one."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval

from pyrtree.arrays import Floats, Ints, Segments, ranges, softmax
from pyrtree.base import Classifier
from pyrtree.inputs.groups import Groups, read_columns, read_group_weights, read_groups
from pyrtree.inputs.table import Table
from pyrtree.lasso.basis import Basis
from pyrtree.lasso.path import Path, Problem
from pyrtree.messages import listed, warn


class BaseGroupLasso(Classifier):
    """A path of logistic group lasso fits, one of which is the model."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "groups": "no_validation",
        "l1_ratio": [Interval(Real, 0, 1, closed="right")],
        "group_weights": ["array-like", dict, None],
        "unpenalized": "no_validation",
        "tol": [Interval(Real, 1e-12, 1, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }
    groups: Any
    l1_ratio: float
    group_weights: Any
    unpenalized: Any
    tol: float
    max_iter: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _prepare(self, table: Table, codes: Ints) -> tuple[Floats, Problem]:
        """The training matrix, and the problem on all its rows."""
        if len(self.classes_) > 2:
            raise ValueError(
                f"Only binary classification is supported, and y has {listed(self.classes_)}. "
                "Wrap the model in sklearn.multiclass.OneVsRestClassifier."
            )
        groups, free = self._read_groups(table)
        members = np.concatenate([groups.members, free])
        X = self._learn_design(table, np.unique(members), baseline=True)
        self._lay_out(groups, free, members)

        basis = Basis.of(X, np.arange(len(X)), self._members, self._spans)
        self.group_names_ = groups.names
        ranks = np.bincount(basis.group, basis.spans.sizes, len(groups.names) + 1)
        self.group_ranks_, self._n_free = ranks[:-1].astype(int), int(ranks[-1])
        self.group_weights_ = read_group_weights(self.group_weights, groups, np.sqrt(ranks[:-1]))
        return X, Problem(basis, codes.astype(np.float64), self.group_weights_, self.l1_ratio)

    def _read_groups(self, table: Table) -> tuple[Groups, Ints]:
        """The groups without their unpenalized columns, and those columns."""
        unpenalized = [] if self.unpenalized is None else self.unpenalized
        free = np.array(
            sorted(read_columns(unpenalized, table.header, "unpenalized")), dtype=np.intp
        )
        return read_groups(self.groups, table.header).without(free), free

    def _lay_out(self, groups: Groups, free: Ints, members: Ints) -> None:
        """Where each group's columns are in the matrix, and where the matrix's are in `coef_`."""
        used, widths = self.design_.columns.used, self.design_.widths
        index = used.searchsorted(members)
        self._members = ranges(Segments(widths).starts[index], widths[index])
        sizes = np.append(groups.sizes, len(free)) if len(free) else groups.sizes
        self._spans = Segments(Segments(sizes).sum(widths[index]))
        all_widths = np.ones(self.n_features_in_, dtype=np.intp)
        all_widths[used] = widths
        self._inputs = Segments(all_widths)
        self._places = ranges(self._inputs.starts[used], widths)

    def _problem(self, X: Floats, codes: Ints, rows: Ints) -> Problem:
        """On some of the rows, with the group weights of all of them."""
        basis = Basis.of(X, rows, self._members, self._spans)
        return Problem(basis, codes[rows].astype(np.float64), self.group_weights_, self.l1_ratio)

    def _walk(self, problem: Problem, alphas: Floats, stops_if_saturated: bool) -> Path:
        path = problem.path(alphas, self.tol, self.max_iter, stops_if_saturated)
        if path.n_unconverged:
            warn(
                f"At {path.n_unconverged} of {len(path.alphas)} penalties the group lasso did not "
                f"reach tol={self.tol:g} in max_iter={self.max_iter} steps. Raise either.",
                ConvergenceWarning,
            )
        if not len(path.alphas):
            raise ValueError(f"The model is saturated at alpha={alphas[0]:g}. Try larger alphas.")
        return path

    def _keep(self, path: Path) -> None:
        self.alphas_, self.intercept_path_, self.n_iter_ = (
            path.alphas,
            path.intercepts,
            path.n_steps,
        )
        self.coef_path_ = np.zeros((self._inputs.stops[-1], len(path.alphas)))
        self.coef_path_[self._places] = path.coefficients
        self._norms, self._deviances = path.group_norms, path.deviances

    def _choose(self, index: int) -> None:
        self.alpha_ = float(self.alphas_[index])
        self.coef_, self.intercept_ = self.coef_path_[:, [index]].T, self.intercept_path_[[index]]
        self.selected_groups_ = [
            self.group_names_[g] for g in np.flatnonzero(self._norms[:, index])
        ]

    def _criteria(self) -> dict[str, Floats]:
        shrunk = 4 * self.group_weights_[:, None] * self.alphas_
        shares = np.divide(self._norms, self._norms + shrunk, out=0 * shrunk, where=self._norms > 0)
        freedom = 1 + self._n_free + self.group_ranks_ @ shares
        return {
            "df": freedom,
            "deviance": self._deviances,
            "aic": self._deviances + 2 * freedom,
            "bic": self._deviances + np.log(self.n_samples_fit_) * freedom,
        }

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second of `classes_`."""
        matrix = self._matrix(X)
        return matrix @ self.coef_[0, self._places] + self.intercept_[0]

    def predict_proba(self, X: Any) -> Floats:
        """Rows × `classes_`."""
        return softmax(np.outer([0, 1], self.decision_function(X)).T)

    def coefficients(self) -> pd.Series:
        """`intercept_` and `coef_`, with the names of the columns."""
        self._check_fitted()
        names = self._inputs.spread(np.fromiter(self.design_.columns.header.names, dtype=object))
        names[self._places] = np.fromiter(self.design_.names(), dtype=object)
        return pd.Series([*self.intercept_, *self.coef_[0]], ["(Intercept)", *names])

    def group_norms(self) -> pd.DataFrame:
        """`alphas_` × groups: the standard deviation of each group's part of the log-odds."""
        self._check_fitted()
        columns = pd.Index(self.group_names_, name="group", tupleize_cols=False)
        return pd.DataFrame(self._norms.T, pd.Index(self.alphas_, name="alpha"), columns)

    def path(self) -> pd.DataFrame:
        """For each of `alphas_`: the groups in use, degrees of freedom, deviance, AIC and BIC."""
        self._check_fitted()
        n_groups = np.count_nonzero(self._norms, axis=0)
        return pd.DataFrame({"alpha": self.alphas_, "n_groups": n_groups, **self._criteria()})


class GroupLassoClassifier(BaseGroupLasso):
    """The logistic group lasso of R's ``grpreg``, at one penalty.

    R's ``lambda`` is `alpha`, R's ``alpha`` is `l1_ratio`, ``group.multiplier`` is
    `group_weights`, and group 0 is `unpenalized`.

    It minimises the mean deviance / 2 plus alpha · Σ weight · (l1_ratio·s + (1 − l1_ratio)·s² / 8),
    where s is the standard deviation (divisor n) of a group's part of the log-odds. So the fit does
    not depend on how a group's columns are scaled or combined. A tie goes to the first class.

    R rounds a fitted probability to 0 or 1 beyond log-odds of ±10, and ends a path after 10,000
    sweeps. This does neither.

    Parameters
    ----------
    groups : one label per column, or dict from group name to columns, optional
        A column in several groups has a copy in each. Default: each column is a group.
    alpha : float, optional
        Default: a tenth of the smallest penalty at which no group is selected.
    l1_ratio : float in (0, 1], default 1
    group_weights : dict or array-like, optional
        By group name, or one for each penalized group in order. Default: √(the group's rank).
    unpenalized : list of columns, optional
    tol : float, default 1e-5
        The largest violation of a group's optimality (KKT) condition.
    max_iter : int, default 200
        The most damped Newton steps at one penalty, after which it warns.

    Attributes
    ----------
    coef_, intercept_ : arrays of shape (1, columns) and (1,)
        On the columns' own scale, with a shared column's copies summed. A factor has a dummy for
        each level but its first. See also `coefficients`.
    alpha_ : float
    selected_groups_ : list
        The names of the groups that are not exactly zero.
    alphas_, coef_path_, intercept_path_ : arrays
        The penalties on the way to `alpha_`, and the fits there; `coef_path_` is columns × alphas.
        See also `path` and `group_norms`.
    group_names_, group_ranks_, group_weights_ : one entry for each penalized group
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseGroupLasso._parameter_constraints,
        "alpha": [Interval(Real, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        groups: Any = None,
        *,
        alpha: float | None = None,
        l1_ratio: float = 1.0,
        group_weights: Any = None,
        unpenalized: Any = None,
        tol: float = 1e-5,
        max_iter: int = 200,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the rows of X and their two classes y."""
        with self._fitting(X, y) as (table, codes):
            _, problem = self._prepare(table, codes)
            alpha = problem.largest_alpha / 10 if self.alpha is None else self.alpha
            on_the_way = problem.largest_alpha * 0.8 ** np.arange(40)
            alphas = np.append(on_the_way[0.9 * on_the_way > alpha], alpha)
            self._keep(self._walk(problem, alphas, stops_if_saturated=False))
            self._choose(-1)
        return self
