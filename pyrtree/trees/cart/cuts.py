"""The best cut of each numeric variable."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, first_of_each
from pyrtree.trees.cart.data import TrainingData, fixed_point
from pyrtree.trees.cart.rules import NO_RULES, Rules
from pyrtree.trees.cart.sorting import Lines, OpenNodes, Shortlist, SortedVariables

Singles = NDArray[np.float32]

_SLACK = 2e-6  # of a node's weight, for each class: bounds the error of a single-precision gain
_TINY = np.float32(1e-30)


@dataclass(frozen=True)
class _Margins:
    """What a cut's gain needs that does not depend on the order of the classes along the line."""

    is_allowed: Bools
    low: Singles  # the weight below each cut
    high: Singles
    shares: list[Singles]  # of each class but the first
    expected: list[Singles]  # below each cut, were the classes mixed evenly
    leverage: Singles  # turns squared departures into Gini gains; 0 where no cut is allowed


class CutSearch:
    def __init__(
        self, data: TrainingData, source: SortedVariables, min_rows: int, costs: Floats
    ) -> None:
        self.data, self.min_rows, self.costs = data, min_rows, costs[source.variables, None]
        weights = data.split_weights
        self.is_even = bool(np.ptp(weights) <= 1e-9 * weights.max())
        rough = np.ones(len(weights), dtype=np.int32) if self.is_even else fixed_point(weights)
        self.unit = weights.sum() / rough.sum()
        in_class = [data.codes == code for code in range(data.n_classes)]
        self.rough = source.by_entry(rough)
        self.rough_classes = [source.by_entry(rough * rows) for rows in in_class[1:]]
        self.exact = source.by_entry(weights)
        self.exact_classes = [source.by_entry(data.weights * rows) for rows in in_class]
        is_counted = (data.weights > 0).astype(np.int32)
        self.is_counted = None if is_counted.all() else source.by_entry(is_counted)

    def __call__(self, nodes: OpenNodes, counts: Floats, n_wanted: Ints) -> Rules:
        """For each node, the best cuts of at least its `n_wanted` best variables."""
        gains = np.empty((len(self.costs), len(n_wanted)))
        shared = None
        for block, lines in nodes.blocks():
            can_share = self.is_even and not lines.has_gaps
            rough, margins = self._rough_gains(lines, shared if can_share else None)
            shared = margins if can_share else None
            gains[block] = np.maximum.reduceat(rough, lines.segments.starts, axis=1)
        if not gains.size:
            return NO_RULES
        weight = self.data.objective.split_weights @ counts / self.unit
        slack = self.data.n_classes * (_SLACK * weight + (not self.is_even) * nodes.segments.sizes * 50 * (self.rough.dtype != self.exact.dtype))
        bar = least_contender((gains - slack) / self.costs, n_wanted)
        line, node = np.nonzero((gains + slack) / self.costs >= bar)
        return self._best_cuts(nodes.shortlist(line, node), slack[node])

    def _rough_gains(self, lines: Lines, margins: _Margins | None) -> tuple[Singles, _Margins]:
        """The gain of a cut after each entry, in units of the rough weights; 0 if not allowed."""
        sums = [lines.cumulate(table.take(lines.slots)) for table in self.rough_classes]
        margins = margins or self._margins(lines, [totals for _, totals in sums])
        below = [low.astype(np.float32) for low, _ in sums]
        gains = (_gini if self.data.objective.criterion == "gini" else _information)(below, margins)
        lines.forbid_ties(gains)
        return gains, margins

    def _rows_below(self, lines: Lines) -> tuple[NDArray[Any], NDArray[Any]]:
        return lines.rows_below(None if self.is_counted is None else self.is_counted.take(lines.slots))

    def _margins(self, lines: Lines, class_totals: list[NDArray[Any]]) -> _Margins:
        rows_below, spread = self._rows_below(lines), lines.segments.spread
        is_allowed = lines.leaves_enough(rows_below, self.min_rows)
        below, totals = rows_below if self.is_even else lines.cumulate(self.rough.take(lines.slots))
        low, high = below.astype(np.float32), (spread(totals) - below).astype(np.float32)
        shares = [spread((each / np.maximum(totals, 1)).astype(np.float32)) for each in class_totals]
        # A side of almost no weight would magnify the round-off of the departures.
        lightest = 1 if self.is_even else spread(np.maximum(1e-6 * totals, 1).astype(np.float32))
        leverage = 1 / np.maximum(low, lightest) + 1 / np.maximum(high, lightest)
        expected = [low * share for share in shares]
        return _Margins(is_allowed, low, high, shares, expected, leverage * is_allowed)

    def _best_cuts(self, lines: Shortlist, slack: Floats) -> Rules:
        rough, margins = self._rough_gains(lines, None)
        segments, objective = lines.segments, self.data.objective
        bar = np.maximum.reduceat(rough[0], segments.starts) - 2 * slack
        is_close = (rough >= segments.spread(bar.astype(np.float32))) & margins.is_allowed
        lines.forbid_ties(is_close)
        at = np.flatnonzero(is_close)
        pair = segments.stops.searchsorted(at, side="right")

        weights = lines.running(self.exact.take(lines.slots), at)
        counts = np.array([lines.running(each.take(lines.slots), at) for each in self.exact_classes])
        low, high, whole = ((counts[:, k], weights[k]) for k in range(3))
        with np.errstate(divide="ignore", invalid="ignore"):  # a side's prior may be 0
            children = objective.impurity(low, high)
            improve = objective.impurity(whole) - children
            goes_left = objective.low_goes_left(low, high)
        best = first_of_each(pair, children)
        best = best[improve[best] > 0]
        at, pair = at[best], pair[best]

        above = at + 1
        if self.is_counted is not None:  # the cut lies half-way to the next row that has a weight
            counted = np.flatnonzero(self.is_counted.take(lines.slots))
            above = counted[counted.searchsorted(at, side="right")]
        return Rules.of(
            lines.node[pair],
            lines.variable[pair],
            improve[best],
            count=self._rows_below(lines)[1][0, pair].astype(np.intp),
            cut=lines.midpoints(self.data.values, at, above, lines.variable[pair]),
            low_goes_left=goes_left[best],
        )


def _gini(below: list[Singles], margins: _Margins) -> Singles:
    """(1/W_low + 1/W_high) Σ (count below − expected)². The departures sum to 0."""
    for count, expected in zip(below, margins.expected, strict=True):
        count -= expected
    if len(below) == 1:
        squares = np.multiply(below[0], 2 * below[0], out=below[0])
    else:
        squares = sum((np.square(each) for each in below), np.square(sum(below[1:], below[0])))
    return np.multiply(squares, margins.leverage, out=squares)


def _information(below: list[Singles], margins: _Margins) -> Singles:
    """Σ count · log(count / expected), over the classes on both sides."""
    shares = [1 - sum(margins.shares[1:], margins.shares[0]), *margins.shares]
    below = [margins.low - sum(below[1:], below[0]), *below]
    total, gains = margins.low + margins.high, np.zeros_like(below[0])
    for share, low in zip(shares, below, strict=True):
        for count, side in ((low, margins.low), (share * total - low, margins.high)):
            count = np.maximum(count, _TINY)
            gains += count * np.log((count + 1e-6 * total + _TINY) / (np.maximum(side * share, 0) + 1e-6 * total + _TINY))
    return gains * margins.is_allowed


def least_contender(scores: Floats, n: Ints) -> Floats:
    """In each column, the lowest score that can bear on which `n` are kept; see `Rules.best`."""
    n = np.where(n == 2, len(scores), n)
    if n.max() == 1:
        return scores.max(axis=0)
    return np.sort(scores, axis=0)[np.maximum(len(scores) - n, 0), np.arange(len(n))]
