"""The group lasso on a working set of groups, at one penalty, by semismooth Newton steps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from pyrtree.arrays import Bools, Floats, Segments, divide
from pyrtree.lasso.newton import FROZEN, NewtonSystems, Solver, is_wide

_SLOW = 0.1  # a step that leaves more of the residual than this calls for a newer matrix
_DAMPING = 1e-6  # of the mean curvature; keeps the steps finite where groups are collinear
_HURRIED_STEPS = 12
_TINY = 1e-300


def deviance(linear: Floats, y: Floats) -> Floats:
    """Of each row."""
    return 2 * np.logaddexp(0, linear * (1 - 2 * y))


@dataclass(slots=True)
class Point:
    """Coefficients, with what a step from them needs."""

    coefficients: Floats
    linear: Floats
    errors: Floats  # (fitted − observed) / n
    gradient: Floats  # of the loss and the ridge penalty
    is_active: Bools  # the groups that a gradient step would leave non-zero
    direction: Floats  # in which it would leave them
    residual: Floats  # of the optimality conditions
    size: float  # the largest group norm of that
    bending: Floats  # the penalty's curvature across each active group's direction


class WorkingSet:
    """Minimises mean deviance / 2 + Σ threshold·‖b‖ + Σ ridge·‖b‖² / 2 over some groups.

    Group 0 holds the intercept and whatever else is not penalized.
    """

    def __init__(self, y: Floats, tol: float, max_iter: int) -> None:
        self.y, self.tol, self.max_iter = y, tol, max_iter
        self._refresh(np.full(len(y), y.mean()))
        self.curvature: float  # that of the gradient step which decides the active groups
        self._solver: Solver | None = None
        self._was_active = b""
        self.n_points = 0

    def set_groups(self, vectors: Floats, groups: Segments) -> None:
        """The old groups, and more after them."""
        self.vectors, self.groups, self._solver = vectors, groups, None

    def solve(
        self, guess: Floats, last: Floats, thresholds: Floats, ridge: Floats | None
    ) -> tuple[Point, bool]:
        """The solution, and whether it meets `tol`. `last` solves a problem nearby."""
        self.thresholds, self.ridge = thresholds, ridge
        point, is_solved = self._hurry(self._at(guess))
        if is_solved:
            return point, True
        point = self._descend(min(point, self._at(last), key=self._objective))
        return point, self._is_optimal(point)

    def _hurry(self, point: Point) -> tuple[Point, bool]:
        """Full steps with old matrices, for as long as they work. From a good guess they do."""
        best, staleness = point.size, 0
        for _ in range(min(self.max_iter, _HURRIED_STEPS)):
            if self._is_optimal(point):
                return point, True
            if staleness or self._solver is None or point.is_active.tobytes() != self._was_active:
                if staleness >= 2 or is_wide(self.vectors):  # then new weights cost nothing
                    self._refresh(expit(point.linear))
                self._factorise(point, _DAMPING * self.curvature)
                staleness = max(staleness, 1)
            new = self._at(self._moved(point, self.step(point)))
            is_slow = new.size > _SLOW * point.size
            if new.size > 0.8 * best and not self._is_lower(new, point):
                if staleness >= 2:
                    break
                new = point
            staleness = staleness + 1 if is_slow else 0
            point, best = new, min(best, new.size)
        return point, False

    def _descend(self, point: Point) -> Point:
        """Levenberg and Marquardt's steps, none of which raises the objective."""
        damping = 1e-3 * self.curvature
        for _ in range(self.max_iter):
            if self._is_optimal(point):
                break
            self._refresh(expit(point.linear))
            least_damping = _DAMPING * self.curvature
            # The mean curvature is far too low for a skewed column, whose group would jump to 0.
            self.curvature = max(damping, 1.0)
            point = self._at(point.coefficients)
            point, share = self._line_search(point, self._feasible_step(point, damping))
            damping = max(damping * (0.1 if share == 1 else 2 if share else 30), least_damping)
        self._refresh(expit(point.linear))
        self._solver = None
        return point

    def _at(self, coefficients: Floats) -> Point:
        self.n_points += 1
        linear = coefficients @ self.vectors
        errors = expit(linear)
        errors -= self.y
        errors /= len(errors)
        gradient, groups = self.vectors @ errors, self.groups
        if self.ridge is not None:
            gradient += groups.spread(self.ridge) * coefficients
        # A gradient step, times the curvature, so that it is on the scale of the thresholds.
        ahead = self.curvature * coefficients
        ahead -= gradient
        lengths = self.norms(ahead) + _TINY
        direction = ahead / groups.spread(lengths)
        residual = gradient + direction * groups.spread(np.minimum(lengths, self.thresholds))
        size = groups.sum(residual * residual).max() ** 0.5
        excess = lengths - self.thresholds
        is_active = excess > 0
        bending = self.curvature * self.thresholds / np.maximum(excess, 1e-9 * lengths)
        return Point(
            coefficients,
            linear,
            errors,
            gradient,
            is_active,
            direction,
            residual,
            size,
            bending,
        )

    def norms(self, values: Floats) -> Floats:
        return np.sqrt(self.groups.sum(values * values))

    def _is_optimal(self, point: Point) -> bool:
        """By the KKT conditions. `Point.size` is smoother, but overlooks a tiny wrong group."""
        if point.size > self.tol:
            return False
        norms = self.norms(point.coefficients)
        pull = point.coefficients * self.groups.spread(self.thresholds / (norms + _TINY))
        violations = self.norms(point.gradient + pull) - self.thresholds * (norms == 0)
        return bool(violations.max() <= self.tol)

    def _refresh(self, fitted: Floats) -> None:
        weights = np.maximum(fitted * (1 - fitted), 1e-12)
        self._systems, self.curvature = NewtonSystems(weights), float(weights.mean())

    def _factorise(self, point: Point, damping: float) -> None:
        self._solver = None
        while self._solver is None:
            along = np.where(point.is_active, damping, FROZEN)
            along += 0 if self.ridge is None else self.ridge
            across = along + point.bending * point.is_active
            self._solver = self._systems.factorise(
                self.vectors, self.groups, point.direction, along, across
            )
            damping *= 10
        self._was_active = point.is_active.tobytes()

    def step(self, point: Point) -> Floats:
        """Newton's, with the latest matrix. An inactive group goes to 0."""
        if self._solver is None:
            return np.zeros_like(point.coefficients)
        groups, coefficients = self.groups, point.coefficients
        across = coefficients - point.direction * groups.spread(
            groups.sum(coefficients * point.direction)
        )
        right = across * groups.spread(point.bending)
        right += point.residual
        if point.is_active.all():
            return -self._solver(right)
        is_active = groups.spread(point.is_active)
        return -np.where(is_active, self._solver(right * is_active), coefficients)

    def _moved(self, point: Point, step: Floats) -> Floats:
        """A penalized group that would pass through 0 stops there."""
        moved = point.coefficients + step
        along = self.groups.sum(moved * point.direction)
        along[0] = 0
        return moved * self.groups.spread(along >= 0) if along.min() < 0 else moved

    def _objective(self, point: Point) -> float:
        norms = self.norms(point.coefficients)
        ridge = 0 if self.ridge is None else self.ridge @ np.square(norms) / 2
        return deviance(point.linear, self.y).mean() / 2 + self.thresholds @ norms + ridge

    def _is_lower(self, new: Point, old: Point) -> bool:
        """Where round-off hides the change in the objective, the residual decides."""
        fall = self._objective(old) - self._objective(new)
        return fall > 0 if abs(fall) > 1e-14 else new.size < old.size

    def _feasible_step(self, point: Point, damping: float) -> Floats:
        """Without the groups at 0 that it would move backwards, on which the others would rely."""
        is_zero = (self.norms(point.coefficients) == 0) & (self.thresholds > 0)
        while True:
            self._factorise(point, damping)
            step = self.step(point)
            is_blocked = is_zero & (self.groups.sum(step * point.direction) < 0)
            if not is_blocked.any():
                return step
            point = replace(point, is_active=point.is_active & ~is_blocked)

    def _line_search(self, point: Point, step: Floats) -> tuple[Point, float]:
        """The longest share of the step that descends; one of those tried ends at a group's 0."""
        norms = self.norms(point.coefficients)
        overshoot = divide(-self.groups.sum(step * point.direction), norms)
        first_zero = 1 / max(overshoot[1:].max(initial=0), 1)
        for share in sorted({1, 0.5, 0.1, min(first_zero * (1 + 1e-9), 1)}, reverse=True):
            if self._is_lower(new := self._at(self._moved(point, share * step)), point):
                return new, share
        return point, 0
