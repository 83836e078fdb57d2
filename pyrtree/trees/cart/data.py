"""The training rows, and what a mistake and an impurity cost on them."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from pyrtree.arrays import Bools, Floats, Ints, divide


@dataclass(frozen=True)
class Objective:
    """Impurity chooses the splits, and risk prunes them. The classes run along the first axis."""

    criterion: str
    loss: Floats  # truth × prediction
    risk_weights: Floats  # the prior over the class's share
    split_weights: Floats  # the same for Breiman's altered priors, which allow for the loss

    @classmethod
    def of(cls, criterion: str, shares: Floats, priors: Floats, loss: Floats) -> "Objective":
        expected_loss = loss * priors[:, None]
        altered = divide(expected_loss.cumsum(axis=1)[:, -1], expected_loss.cumsum()[-1] * shares)
        return cls(criterion, loss, divide(priors, shares), altered)

    def risks(self, counts: Floats) -> Floats:
        """Nodes × predictions, from weighted class counts."""
        terms = zip(counts, self.loss, self.risk_weights, strict=True)
        return reduce(np.add, (count[:, None] * loss * weight for count, loss, weight in terms))

    def shares(self, counts: Any, total: Any) -> list[Floats]:
        return [a * count / total for a, count in zip(self.split_weights, counts, strict=True)]

    def impurity(self, *sets: tuple[Any, Any]) -> Floats:
        """Of one or two (class counts, total weight), added class by class."""
        impurity: Any = 0.0
        for shares in zip(*(self.shares(*each) for each in sets), strict=True):
            for share, (_, total) in zip(shares, sets, strict=True):
                term = share * (1 - share) if self.criterion == "gini" else entr(share)
                impurity = impurity + total * term
        return impurity

    def low_goes_left(self, low: tuple[Any, Any], high: tuple[Any, Any]) -> Bools:
        """The side with the smaller mean class number goes left; on a tie, the high side."""
        low_mean, high_mean = (
            sum(k * share for k, share in enumerate(self.shares(*side))) for side in (low, high)
        )
        return np.less(low_mean, high_mean)


@dataclass(frozen=True)
class TrainingData:
    values: Floats  # rows × variables; a factor holds its level codes
    n_levels: Ints  # by variable; 0 unless it is an unordered factor
    codes: Ints
    weights: NDArray[Any]  # of an integer type if they are whole numbers
    objective: Objective

    @cached_property
    def has_gaps(self) -> Bools:
        return np.array([not np.isfinite(column).all() for column in self.values.T])

    @cached_property
    def split_weights(self) -> NDArray[Any]:
        """Each row's weight in the impurity."""
        if (self.objective.split_weights == 1).all():
            return self.weights
        return self.objective.split_weights[self.codes] * self.weights

    @cached_property
    def is_unweighted(self) -> bool:
        return bool((self.weights == 1).all())

    @property
    def n_classes(self) -> int:
        return len(self.objective.loss)

    def class_counts(self, rows: Ints, cell: Ints, n_cells: int) -> Floats:
        """Classes × cells: the weights of these rows, added in their order."""
        weights = None if self.is_unweighted else self.weights.take(rows)
        index = self.codes.take(rows) * n_cells + cell
        counts = np.bincount(index, weights, self.n_classes * n_cells)
        return counts.reshape(-1, n_cells).astype(np.float64)


def class_shares(codes: Ints, weights: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Each class's share of the weight, twice: rounded as R sums, and as rpart's C code does.

    The first is the default prior, and the second what any prior is divided by.
    """
    plain = np.bincount(codes, weights, n_classes)
    if not (weights % 1).any():
        return plain / plain.sum(), plain / plain.sum()
    careful = np.array([math.fsum(weights[codes == code]) for code in range(n_classes)])
    return careful / math.fsum(careful), plain / weights.cumsum()[-1]


def whole_if_possible(weights: Floats) -> NDArray[Any]:
    """Sums of whole numbers are exact in any order, and much quicker."""
    if (weights % 1).any() or weights.sum() >= 2**52:
        return weights
    return weights.astype(np.int32 if weights.sum() < 2**29 else np.int64)


def exactly_summable(weights: Floats) -> Floats:
    """Round away the last bits, those that a sum would lose.

    Otherwise a class that has left one side of a cut can keep a weight of -1e-16 there. In R its
    logarithm is NaN, and that cut, often the best, is passed over.
    """
    quantum = 2.0 ** (np.ceil(np.log2(weights.sum())) - 52)
    return np.ceil(weights / quantum) * quantum


def fixed_point(weights: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in proportion to the weights, to within one unit."""
    if weights.dtype.kind == "i":
        return weights
    return np.rint(weights / weights.sum() * 2**52).astype(np.int64)
