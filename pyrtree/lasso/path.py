"""The solutions along a falling sequence of penalties."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from pyrtree.arrays import Floats, Ints, Segments, ranges
from pyrtree.lasso.basis import Basis
from pyrtree.lasso.newton import LARGE
from pyrtree.lasso.solver import Point, WorkingSet, deviance

SATURATED = 0.01  # of the null deviance
_LARGEST_FALL = 0.75  # of the penalty in one step; further ones are walked to in between
_SINGLE_ROUND_OFF = 1e-5  # bounds the error of a gradient in single precision
_DISTINCT = 1e-6  # closer penalties give no slope to extrapolate by
_GRID_ROUND_OFF = 2e-6  # by how much R's largest penalty can fall short


@dataclass(frozen=True)
class Path:
    """One entry, or one column, for each penalty."""

    alphas: Floats
    intercepts: Floats
    coefficients: Floats  # on the columns' own scale
    group_norms: Floats  # in the orthonormal basis
    deviances: Floats
    n_unconverged: int
    n_steps: int


class Problem:
    """A basis whose last group holds the unpenalized columns, if there are any."""

    def __init__(self, basis: Basis, y: Floats, group_weights: Floats, l1_ratio: float) -> None:
        self.basis, self.y, self.l1_ratio = basis, y, l1_ratio
        self.n_groups = len(group_weights)
        self.weights = np.append(group_weights, 0)[basis.group]  # by span
        self._thresholds = np.where(self.weights > 0, self.weights * l1_ratio, np.inf)
        is_free = basis.spans.spread(basis.group == self.n_groups)
        self.free = np.flatnonzero(is_free)
        self.free_vectors = np.vstack([np.ones(len(y)), basis.vectors[self.free]])
        self.null_coefficients, errors = _logistic_regression(self.free_vectors, y)
        self.null_pull = self.pull(errors / len(y))
        self.largest_alpha = float(self.null_pull.max(initial=0))

    @cached_property
    def _rough_vectors(self) -> NDArray[Any]:
        return self.basis.vectors.astype(
            np.float32 if self.basis.vectors.size > LARGE else float, copy=False
        )

    def pull(self, errors: Floats, roughly: bool = False) -> Floats:
        """By span: the penalty below which a zero group would move; 0 if it is not penalized.

        `roughly` is quicker, and may overstate it a little.
        """
        if not len(self.weights):
            return self.weights
        vectors = self._rough_vectors if roughly else self.basis.vectors
        norms = np.sqrt(self.basis.spans.sum(np.square(vectors @ errors.astype(vectors.dtype))))
        return (norms + _SINGLE_ROUND_OFF * roughly) / self._thresholds

    def path(self, alphas: Floats, tol: float, max_iter: int, stops_if_saturated: bool) -> Path:
        walk, solutions, deviances, n_unconverged = _Walk(self, tol, max_iter), [], [], 0
        null_deviance = deviance(logit(self.y.mean()), self.y).sum()
        for alpha in alphas.tolist():
            while _LARGEST_FALL * walk.alpha > max(alpha, 1e-6 * self.largest_alpha):
                walk.to(_LARGEST_FALL * walk.alpha)
            point, has_converged = walk.to(alpha)
            deviances.append(deviance(point.linear, self.y).sum())
            if stops_if_saturated and deviances[-1] < SATURATED * null_deviance:
                break
            solutions.append(point.coefficients)
            n_unconverged += not has_converged

        places, groups = np.concatenate([self.free, walk.places()]), walk.groups
        owners, n_steps = self.basis.group[walk.spans], walk.solver.n_points
        del walk  # and with it the working set's copy of the data
        working = np.zeros((groups.stops[-1], len(solutions)))
        for column in working.T[::-1]:
            solution = solutions.pop()
            column[: len(solution)] = solution
        coefficients = self.basis.transform[:, places] @ working[1:]
        intercepts = working[0] - self.basis.means @ coefficients
        norms = np.zeros((self.n_groups, len(intercepts)))
        norms[owners] = np.sqrt(groups.sum(np.square(working, out=working).T))[:, 1:].T
        reached = slice(len(intercepts))
        fits = intercepts, coefficients, norms, np.array(deviances)[reached]
        return Path(alphas[reached], *fits, n_unconverged, n_steps)


class _Walk:
    """Goes from one penalty to the next, taking groups into the working set as they near entry."""

    def __init__(self, problem: Problem, tol: float, max_iter: int) -> None:
        self.problem, self.alpha, self.pull = problem, problem.largest_alpha, problem.null_pull
        self.solver = WorkingSet(problem.y, tol, max_iter)
        self.is_outside = problem.weights > 0
        self.n_penalized = int(self.is_outside.sum())
        self.spans, self.weights = np.zeros(0, dtype=np.intp), np.zeros(1)
        self.groups = Segments(np.array([len(problem.free_vectors)]))
        self.vectors = problem.free_vectors
        self.solver.set_groups(self.vectors, self.groups)
        self.solution = problem.null_coefficients
        self.history = [(self.alpha, self.solution)]

    def places(self, spans: Ints | None = None) -> Ints:
        spans, all_spans = self.spans if spans is None else spans, self.problem.basis.spans
        return ranges(all_spans.starts[spans], all_spans.sizes[spans])

    def to(self, alpha: float) -> tuple[Point, bool]:
        problem = self.problem
        is_null = alpha >= (1 - _GRID_ROUND_OFF) * problem.largest_alpha
        if not is_null:
            self._take_in(alpha - (self.alpha - alpha) / 2)
        guess = self._extrapolated(alpha)
        while True:
            penalties = alpha * self.weights
            ridge = None if problem.l1_ratio == 1 else penalties * (1 - problem.l1_ratio) / 4
            last, thresholds = self._padded(self.solution), penalties * problem.l1_ratio
            point, has_converged = self.solver.solve(guess, last, thresholds, ridge)
            self.solution = point.coefficients
            if is_null or len(self.spans) == self.n_penalized:
                break
            self.pull = problem.pull(point.errors, roughly=True)
            if not self._take_in(alpha):
                break
            guess = self._padded(self.solution)
        # One more step costs no gradient, and the next start is much the better for it.
        polished = point.coefficients
        if point.size > self.solver.tol / 50:
            polished = polished + self.solver.step(point)
        self.alpha = min(alpha, self.alpha)
        self.history = [
            (self.alpha, polished),
            *(h for h in self.history[:2] if h[0] > (1 + _DISTINCT) * self.alpha),
        ]
        return point, has_converged

    def _take_in(self, least_pull: float) -> bool:
        (spans,) = ((self.pull > least_pull) & self.is_outside).nonzero()
        if spans.size:
            basis, n_old = self.problem.basis, self.groups.stops[-1]
            self.is_outside[spans] = False
            self.spans = np.append(self.spans, spans)
            self.weights = np.append(self.weights, self.problem.weights[spans])
            self.groups = Segments(np.append(self.groups.sizes, basis.spans.sizes[spans]))
            if (n_new := self.groups.stops[-1]) > len(self.vectors):
                # Untouched room costs no memory, so for tall data take all that could be needed.
                room = min(max(3 * n_new // 2, len(self.problem.y)), len(basis.vectors) + 1)
                old, self.vectors = self.vectors, np.empty((room, self.vectors.shape[1]))
                self.vectors[:n_old] = old[:n_old]
            basis.vectors.take(
                self.places(spans), axis=0, out=self.vectors[n_old:n_new], mode="clip"
            )
            self.solver.set_groups(self.vectors[:n_new], self.groups)
            self.history = [(alpha, self._padded(values)) for alpha, values in self.history]
        return bool(spans.size)

    def _padded(self, values: Floats) -> Floats:
        return np.concatenate([values, np.zeros(self.groups.stops[-1] - len(values))])

    def _extrapolated(self, alpha: float) -> Floats:
        """From the last three solutions, in log alpha; from two for a group that is new."""
        (near, last), *earlier = self.history
        if not earlier or alpha <= 0 or alpha >= near:
            return last
        logs = [math.log(alpha), *(math.log(each) for each, _ in self.history)]
        if logs[1] - logs[0] > 4 * (logs[2] - logs[1]):
            return last
        slope = (last - earlier[0][1]) / (logs[1] - logs[2])
        if len(earlier) == 2:
            oldest = earlier[1][1]
            bend = (slope - (earlier[0][1] - oldest) / (logs[2] - logs[3])) / (logs[1] - logs[3])
            slope += bend * ((logs[0] - logs[2]) * (oldest != 0))
        start = last + slope * (logs[0] - logs[1])
        goes_on = self.groups.sum(start * last) > 0
        goes_on[0] = True
        return start if goes_on.all() else start * self.groups.spread(goes_on)


def _logistic_regression(vectors: Floats, y: Floats) -> tuple[Floats, Floats]:
    """As R's glm: its coefficients, and the residuals from which grpreg finds its largest penalty.

    Those are the working residuals times the weights of the step before, which stops short of
    y − μ by up to 1e-6. Following it gives R's grid to the last digits.
    """
    linear = logit((y + 0.5) / 2)
    previous = deviance(linear, y).sum()
    for _ in range(25):
        fitted = expit(linear).clip(1e-15, 1 - 1e-15)
        weights = fitted * (1 - fitted)
        right = vectors @ (weights * linear + y - fitted)
        coefficients = np.linalg.solve((vectors * weights) @ vectors.T, right)
        linear = coefficients @ vectors
        current = deviance(linear, y).sum()
        if current < SATURATED * deviance(logit(y.mean()), y).sum():
            raise ValueError("The unpenalized columns alone separate the classes. Penalize them.")
        if abs(current - previous) < 1e-8 * (current + 0.1):
            break
        previous = current
    fitted = expit(linear).clip(1e-15, 1 - 1e-15)
    return coefficients, weights * (y - fitted) / (fitted * (1 - fitted))
