"""The splits on other variables that best imitate each node's primary split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, divide, first_of_each, ranges
from pyrtree.trees.cart.data import TrainingData, fixed_point
from pyrtree.trees.cart.rules import LEFT, NO_RULES, RIGHT, Rules
from pyrtree.trees.cart.screening import least_contender
from pyrtree.trees.cart.sorting import Lines, OpenNodes, Shortlist
from pyrtree.trees.cart.subsets import Factors, Tally
from pyrtree.trees.structure import STAY, Answers

_FEWEST_ROWS = 2  # on each side of a cut; or that agree, and that disagree, with a factor
_LEAST_ADJUSTED = 1e-10


@dataclass(frozen=True)
class Primaries:
    """The primary splits of the open nodes, and where they send the rows."""

    nodes: OpenNodes
    tree: Ints
    variable: Ints
    answers: Answers  # for each of the nodes' rows
    sent: Floats  # the weight sent right, and left, in each node


@dataclass(frozen=True)
class SurrogateSearch:
    data: TrainingData
    factors: Factors
    max_surrogates: int
    judges_present_rows: bool  # rpart's surrogatestyle = 1

    def __call__(self, primaries: Primaries, wanted: Ints) -> Rules:
        """The surrogates of the `wanted` nodes, best first."""
        if not wanted.size or not self.max_surrogates:
            return NO_RULES
        segments = primaries.nodes.segments
        places = ranges(segments.starts[wanted], segments.sizes[wanted])
        node = np.arange(len(wanted)).repeat(segments.sizes[wanted])
        rows, answers = primaries.nodes.rows[places], primaries.answers[places]
        found = self._cuts(primaries, wanted)
        for tally in self.factors.tallies(rows, node, wanted):
            found.append(self._subsets(primaries, tally, rows, answers))
        rules = Rules.joined(found)
        is_other = rules.variable != primaries.variable[rules.node]
        useful = rules.take(np.flatnonzero(is_other & (rules.adjusted > _LEAST_ADJUSTED)))
        return useful.best(self.max_surrogates)[0]

    def _judge(self, agreeing: Floats, present: Floats, sent: Floats) -> tuple[Floats, Floats]:
        """The agreement, and how far that is from the majority's to 1."""
        right, left = present if self.judges_present_rows else sent
        agree, majority = (
            divide(agreeing, left + right),
            divide(np.maximum(left, right), left + right),
        )
        return agree, divide(agree - majority, 1 - majority)

    @cached_property
    def _rough_weights(self) -> NDArray[Any]:
        return fixed_point(self.data.weights)

    def _cuts(self, primaries: Primaries, wanted: Ints) -> list[Rules]:
        nodes, answers = primaries.nodes, primaries.answers
        if not nodes.source.variables.size:
            return []
        sign = (answers == LEFT).view(np.int8) - (answers == RIGHT).view(np.int8)
        if not self.data.is_unweighted:
            sign[self.data.weights.take(nodes.rows) == 0] = 0
        signs = nodes.by_tree_entry(primaries.tree, sign, missing=False)
        line, node = np.nonzero(self._contenders(primaries, wanted, signs))
        shortlists = nodes.shortlists(line, wanted[node])
        return [
            self._best_cuts(primaries, each, signs.take(each.tree_slots)) for each in shortlists
        ]

    def _leaning(self, lines: Lines, sign: NDArray[np.int8]) -> NDArray[Any]:
        """Each entry's rough weight: positive if it goes left, and negative if right."""
        if self.data.is_unweighted:
            return sign.astype(np.int32)
        return sign * self._rough_weights.take(lines.source.row_of(lines.entries))

    def _contenders(self, primaries: Primaries, wanted: Ints, signs: NDArray[np.int8]) -> Bools:
        """Lines × wanted nodes: which may be kept, judged without the least rows on each side."""
        variables = primaries.nodes.source.variables
        agreeing, present, leaning = np.empty((3, len(variables), len(wanted)))
        for block, lines in primaries.nodes.blocks(wanted):
            weights, starts = (
                self._leaning(lines, signs.take(lines.tree_slots)),
                lines.segments.starts,
            )
            present[block] = lines.totals(np.abs(weights))
            below, leaning[block] = lines.cumulate(weights)
            lines.forbid_ties(below)
            most, least = (
                each.reduceat(below, starts, axis=1) for each in (np.maximum, np.minimum)
            )
            agreeing[block] = np.maximum(most - leaning[block], -least)
        agreeing += (present + leaning) / 2
        own_majority = (present + np.abs(leaning)) / 2
        unit = self.data.weights.sum() / self._rough_weights.sum()
        majority = primaries.sent[:, wanted].max(axis=0) / unit
        is_useful = agreeing > (own_majority if self.judges_present_rows else majority)
        is_useful &= variables[:, None] != primaries.variable[wanted]
        if self.judges_present_rows:  # a higher agreement may then be of less use
            return is_useful
        # A cut with only one row on a side cannot beat the majority by more than that row.
        is_sure = is_useful & (agreeing > own_majority + self._rough_weights.max())
        bar = least_contender(agreeing * is_sure, np.full(len(wanted), self.max_surrogates))
        return is_useful & (agreeing >= bar * (1 - 1e-9))

    def _best_cuts(self, primaries: Primaries, lines: Shortlist, sign: NDArray[np.int8]) -> Rules:
        segments = lines.segments
        below, totals = lines.cumulate(self._leaning(lines, sign))
        rough = np.abs(2 * below - segments.spread(totals)) + 1
        rough *= lines.leaves_enough(lines.cumulate(np.abs(sign, dtype=np.int32)), _FEWEST_ROWS)
        lines.forbid_ties(rough)
        peaks = np.maximum.reduceat(rough[0], segments.starts).clip(min=1)
        if self.data.weights.dtype.kind == "f":  # each was rounded by up to 1 in the rough sums
            peaks = (peaks - 4 * segments.sizes).clip(min=1)
        at = np.flatnonzero(rough >= segments.spread(peaks))
        pair = segments.stops.searchsorted(at, side="right")
        weights = self.data.weights.take(lines.source.row_of(lines.entries))
        low_left, high_left, left = lines.running(weights * (sign > 0), at, is_total_backwards=True)
        low_right, high_right, right = lines.running(
            weights * (sign < 0), at, is_total_backwards=True
        )
        goes_left = low_left + high_right > low_right + high_left
        agreeing = np.maximum(low_left + high_right, low_right + high_left)
        best = first_of_each(pair, -agreeing)
        at, node, variable = at[best], lines.node[pair[best]], lines.variable[pair[best]]
        present = np.stack([right[best], left[best]])
        agree, adjusted = self._judge(agreeing[best], present, primaries.sent[:, node])
        cut = lines.midpoints(self.data.values, at, at + 1, variable)
        return Rules.of(
            node, variable, agree, adjusted=adjusted, cut=cut, low_goes_left=goes_left[best]
        )

    def _subsets(self, primaries: Primaries, tally: Tally, rows: Ints, answers: Answers) -> Rules:
        """Each level goes its heavier way; if that ties, the heavier way overall, or else right."""
        weights, side = (
            self.data.weights[rows],
            np.where(answers == STAY, 2, answers).astype(np.intp),
        )
        sums = tally.sum(None if self.data.is_unweighted else weights, side, 3)[:2]
        n_rows = sums if self.data.is_unweighted else tally.sum(weights > 0, side, 3)[:2]
        present = sums.cumsum(axis=-1)[..., -1]
        is_tied = sums[LEFT] == sums[RIGHT]
        goes_left = np.where(
            is_tied, (present[LEFT] > present[RIGHT])[:, None], sums[LEFT] > sums[RIGHT]
        )
        n_agreeing = np.where(goes_left, n_rows[LEFT], n_rows[RIGHT]).sum(axis=1)
        n_disagreeing = n_rows.sum(axis=(0, 2)) - n_agreeing
        pairs = np.flatnonzero(np.minimum(n_agreeing, n_disagreeing) >= _FEWEST_ROWS)

        agreeing = sums[:, pairs].max(axis=0).cumsum(axis=1)[:, -1]
        agree, adjusted = self._judge(
            agreeing, present[:, pairs], primaries.sent[:, tally.node[pairs]]
        )
        directions = np.where(n_rows[:, pairs].any(axis=0), goes_left[pairs], STAY)
        return replace(tally.rules(pairs, agree, directions), adjusted=adjusted)
