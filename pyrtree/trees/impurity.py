"""How much a split lowers the impurity of a node."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from pyrtree.arrays import Bools, Floats, divide

_TIE = 1e-11  # gains that are equal on paper differ by round-off


@dataclass(frozen=True)
class Impurity:
    criterion: str
    class_weights: Floats

    def gain(self, counts: Floats, yes_counts: Floats) -> Floats:
        """n·Q(node) − n_yes·Q(yes) − n_no·Q(no), from row counts with the classes first."""
        gain = self.total(counts) - (self.total(yes_counts) + self.total(counts - yes_counts))
        # Whole numbers show exactly when the children just repeat the node's class shares.
        changes_shares = yes_counts * counts.sum(axis=0) != counts * yes_counts.sum(axis=0)
        return np.where(changes_shares.any(axis=0), np.maximum(gain, 0), 0)

    def total(self, counts: Floats) -> Floats:
        """n·Q, where Q is the Gini index 1 − Σq², or the entropy in bits."""
        weighted = (counts.T * self.class_weights).T
        total = weighted.sum(axis=0)
        if self.criterion == "gini":
            return divide((weighted * (total - weighted)).sum(axis=0), total)
        return -xlogy(weighted, divide(weighted, total)).sum(axis=0) / np.log(2)


def is_best(gains: Floats) -> Bools:
    """Which gains along the last axis are positive and tie for the largest."""
    return (gains > 0) & (gains >= (1 - _TIE) * gains.max(axis=-1, keepdims=True))
