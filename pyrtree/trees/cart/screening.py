"""Rough gains in single precision, and which variables they leave in contention."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints

Singles = NDArray[np.float32]

# Of a node's weight, for each class: bounds the error of a single-precision gain. A share can be
# off by 1e-7, and near 0 that moves x·log x by 16 times as much.
SLACK = {"gini": 2e-6, "information": 1e-5}
_FLOOR = np.float32(2e-7)  # of a node's weight; less than this may be round-off, so no divisor is


@dataclass(frozen=True)
class Margins:
    """What a cut's gain needs that does not depend on the order of the classes along the line."""

    is_allowed: Bools
    low: Singles  # the weight below each cut
    total: Singles
    shares: list[Singles]  # of each class but the first

    @cached_property
    def expected(self) -> list[Singles]:
        """The classes' weights below each cut, were they mixed evenly."""
        return [self.low * share for share in self.shares]

    @cached_property
    def leverage(self) -> Singles:
        """1/W_low + 1/W_high, or 0 where no cut is allowed. Twice that for two classes."""
        variance = self.low / self.total
        variance *= self.total - self.low
        np.abs(variance, out=variance)
        variance += _FLOOR * self.total
        scale = self.is_allowed.astype(np.float32)
        return np.divide(2 * scale if len(self.shares) == 1 else scale, variance, out=variance)


def rough_gains(criterion: str, below: list[Singles], margins: Margins) -> Singles:
    """From the weight below each cut of each class but the first, which it overwrites."""
    return (_gini if criterion == "gini" else _information)(below, margins)


def _gini(below: list[Singles], margins: Margins) -> Singles:
    """(1/W_low + 1/W_high) Σ (weight below − expected)². The departures sum to 0."""
    for weight, expected in zip(below, margins.expected, strict=True):
        weight -= expected
    if len(below) > 1:
        below = [sum(below[1:], below[0]), *below]
    squares = np.square(below[0], out=below[0])
    for departure in below[1:]:
        squares += np.square(departure, out=departure)
    return np.multiply(squares, margins.leverage, out=squares)


def _information(below: list[Singles], margins: Margins) -> Singles:
    """The entropy of the sides plus that of the classes, less that of both together."""
    low, lows = margins.low / margins.total, [each / margins.total for each in below]
    shares = [1 - sum(margins.shares[1:], margins.shares[0]), *margins.shares]
    gains = np.zeros_like(lows[0])
    for share, part in zip(shares, [low - sum(lows[1:], lows[0]), *lows], strict=True):
        gains += _x_log_x(part) + _x_log_x(share - part) - _x_log_x(share)
    gains -= _x_log_x(low) + _x_log_x(1 - low)
    return gains * (margins.total * margins.is_allowed)


def _x_log_x(share: Singles) -> Singles:
    return share * np.log(np.abs(share) + np.float32(1e-30))


def least_contender(scores: Floats, n: Ints) -> Floats:
    """In each column, the lowest score that can bear on which `n` are kept; see `Rules.best`."""
    n = np.where(n == 2, len(scores), n)
    if n.max() == 1:
        return scores.max(axis=0)
    return np.sort(scores, axis=0)[np.maximum(len(scores) - n, 0), np.arange(len(n))]


def contenders(gains: Floats, slack: Floats, costs: Floats, n_wanted: Ints) -> Bools:
    """Variables × nodes: those that may be among the best, if gains are within `slack`."""
    return (gains + slack) / costs >= least_contender((gains - slack) / costs, n_wanted)
