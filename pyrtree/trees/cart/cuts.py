"""The best cut of each numeric variable."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Floats, Ints, first_of_each
from pyrtree.trees.cart.data import TrainingData, fixed_point
from pyrtree.trees.cart.rules import NO_RULES, Rules
from pyrtree.trees.cart.screening import SLACK, Margins, Singles, contenders, rough_gains
from pyrtree.trees.cart.sorting import Lines, OpenNodes, Shortlist, SortedVariables


class CutSearch:
    def __init__(
        self, data: TrainingData, source: SortedVariables, min_rows: int, costs: Floats
    ) -> None:
        self.data, self.min_rows, self.costs = data, min_rows, costs[source.variables, None]
        weights = data.split_weights
        in_class = [data.codes == code for code in range(data.n_classes)]
        # Equal weights need no looking up: each row counts 1, and its class is in its entry.
        self.is_even = bool(np.ptp(weights) <= 1e-9 * weights.max())
        rough = np.ones(len(weights), dtype=np.int32) if self.is_even else fixed_point(weights)
        self.rough, self.unit = source.by_entry(rough), weights.sum() / rough.sum()
        self.is_rounded = not self.is_even and rough is not weights
        self.exact = source.by_entry(weights)
        self.by_class = [source.by_entry(data.weights * rows) for rows in in_class]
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
        slack = (
            self.data.n_classes * SLACK[self.data.objective.criterion] * weight
            + self.is_rounded * 100 * nodes.segments.sizes
        )
        line, node = np.nonzero(contenders(gains, slack, self.costs, n_wanted))
        shortlists = nodes.shortlists(line, node)
        return Rules.joined([self._best_cuts(lines, slack[lines.node]) for lines in shortlists])

    def _rough_gains(self, lines: Lines, margins: Margins | None) -> tuple[Singles, Margins]:
        """The gain of a cut after each entry, in units of the rough weights; 0 if not allowed."""
        classes = [lines.is_class(code) for code in range(1, self.data.n_classes)]
        weights = None if self.is_even else self.rough.take(lines.slots)
        sums = [lines.cumulate(each if weights is None else each * weights) for each in classes]
        margins = margins or self._margins(lines, weights, [totals for _, totals in sums])
        below = [low.astype(np.float32) for low, _ in sums]
        gains = rough_gains(self.data.objective.criterion, below, margins)
        lines.forbid_ties(gains)
        return gains, margins

    def _rows_below(self, lines: Lines) -> tuple[NDArray[Any], NDArray[Any]]:
        return lines.rows_below(
            None if self.is_counted is None else self.is_counted.take(lines.slots)
        )

    def _margins(self, lines: Lines, weights: Any, class_totals: list[NDArray[Any]]) -> Margins:
        rows_below = self._rows_below(lines)
        is_allowed = lines.leaves_enough(rows_below, self.min_rows)
        below, totals = rows_below if weights is None else lines.cumulate(weights)
        totals = np.maximum(totals, 1).astype(np.float32)
        shares = [lines.segments.spread(each.astype(np.float32) / totals) for each in class_totals]
        return Margins(is_allowed, below.astype(np.float32), lines.segments.spread(totals), shares)

    def _best_cuts(self, lines: Shortlist, slack: Floats) -> Rules:
        rough, margins = self._rough_gains(lines, None)
        segments, objective = lines.segments, self.data.objective
        bar = np.maximum.reduceat(rough[0], segments.starts) - 2 * slack
        is_close = (rough >= segments.spread(bar.astype(np.float32))) & margins.is_allowed
        lines.forbid_ties(is_close)
        at = np.flatnonzero(is_close)
        pair = segments.stops.searchsorted(at, side="right")

        counts = np.array([lines.running(each.take(lines.slots), at) for each in self.by_class])
        is_sum = self.data.split_weights.dtype.kind == "i"  # else it is rounded in its own way
        weights = counts.sum(axis=0) if is_sum else lines.running(self.exact.take(lines.slots), at)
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
