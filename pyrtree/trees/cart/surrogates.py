"""The splits on other variables that best imitate each node's primary split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Floats, Ints, divide, first_of_each, ranges
from pyrtree.trees.cart.cuts import least_contender
from pyrtree.trees.cart.data import TrainingData, fixed_point
from pyrtree.trees.cart.rules import LEFT, NO_RULES, RIGHT, STAY, Rules
from pyrtree.trees.cart.sorting import Lines, OpenNodes, Shortlist
from pyrtree.trees.cart.subsets import Factors, Tally
from pyrtree.trees.structure import Answers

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
        found = [self._cuts(primaries, wanted)]
        for tally in self.factors.tallies(rows, node, wanted):
            found.append(self._subsets(primaries, tally, rows, answers))
        rules = Rules.joined(found)
        is_other = rules.variable != primaries.variable[rules.node]
        useful = rules.take(np.flatnonzero(is_other & (rules.adjusted > _LEAST_ADJUSTED)))
        return useful.best(self.max_surrogates)[0]

    def _judge(self, agreeing: Floats, present: Floats, sent: Floats) -> tuple[Floats, Floats]:
        """The agreement, and how far that is from the majority's to 1."""
        right, left = present if self.judges_present_rows else sent
        agree, majority = divide(agreeing, left + right), divide(np.maximum(left, right), left + right)
        return agree, divide(agree - majority, 1 - majority)

    @cached_property
    def _rough_weights(self) -> NDArray[Any]:
        return fixed_point(self.data.weights)

    def _cuts(self, primaries: Primaries, wanted: Ints) -> Rules:
        nodes, source = primaries.nodes, primaries.nodes.source
        if not source.variables.size:
            return NO_RULES
        sign = (primaries.answers == LEFT).view(np.int8) - (primaries.answers == RIGHT).view(np.int8)
        sign[self.data.weights.take(nodes.rows) == 0] = 0
        signs = nodes.by_tree_entry(primaries.tree, sign, missing=False)
        all_count = bool(sign[ranges(nodes.segments.starts[wanted], nodes.segments.sizes[wanted])].all())
        weights = None if self.data.is_unweighted else source.by_entry(self._rough_weights)

        def rough(lines: Lines) -> tuple[NDArray[Any], NDArray[Any]]:
            """One more than twice what each cut agrees on, less the weight present; and that."""
            leaning = signs.take(lines.tree_slots).astype(np.int32)
            rows_below = lines.rows_below(None if all_count else np.abs(leaning))
            present = rows_below[1]
            if weights is not None:
                leaning = leaning * weights.take(lines.slots)
                present = lines.segments.sum(np.abs(leaning))
            below, totals = lines.cumulate(leaning)
            below *= 2
            below -= lines.segments.spread(totals)
            scores = np.abs(below, out=below)
            scores += 1
            scores *= lines.leaves_enough(rows_below, _FEWEST_ROWS)
            lines.forbid_ties(scores)
            return scores, present

        agreement = np.empty((len(source.variables), len(wanted)))
        for block, lines in nodes.blocks(wanted):
            scores, present = rough(lines)
            best = np.maximum.reduceat(scores, lines.segments.starts, axis=1)
            agreeing = (best - 1.0 + present) * (best > 0)
            agreement[block] = divide(agreeing, present) if self.judges_present_rows else agreeing
        agreement[source.variables[:, None] == primaries.variable[wanted]] = 0
        # Judged on their own rows, the best few may still be no better than their majorities.
        n_best = len(agreement) if self.judges_present_rows else self.max_surrogates
        bar = least_contender(agreement, np.full(len(wanted), n_best)) * (1 - 1e-9)
        line, node = np.nonzero((agreement >= bar) & (agreement > 0))
        if not line.size:
            return NO_RULES
        lines = nodes.shortlist(line, wanted[node])
        return self._best_cuts(primaries, lines, rough(lines)[0][0], signs.take(lines.tree_slots))

    def _best_cuts(self, primaries: Primaries, lines: Shortlist, rough: Any, sign: Any) -> Rules:
        segments = lines.segments
        at = np.flatnonzero(rough == segments.spread(np.maximum.reduceat(rough, segments.starts)))
        pair = segments.stops.searchsorted(at, side="right")
        weights = self.data.weights.take(lines.source.row_of(lines.entries))
        low_left, high_left, left = lines.running(weights * (sign > 0), at)
        low_right, high_right, right = lines.running(weights * (sign < 0), at)
        goes_left = low_left + high_right > low_right + high_left
        agreeing = np.maximum(low_left + high_right, low_right + high_left)
        best = first_of_each(pair, -agreeing)
        at, node, variable = at[best], lines.node[pair[best]], lines.variable[pair[best]]
        present = np.stack([right[best], left[best]])
        agree, adjusted = self._judge(agreeing[best], present, primaries.sent[:, node])
        cut = lines.midpoints(self.data.values, at, at + 1, variable)
        return Rules.of(node, variable, agree, adjusted=adjusted, cut=cut, low_goes_left=goes_left[best])

    def _subsets(self, primaries: Primaries, tally: Tally, rows: Ints, answers: Answers) -> Rules:
        """Each level goes its heavier way; if that ties, the heavier way overall, or else right."""
        weights, side = self.data.weights[rows], np.where(answers == STAY, 2, answers).astype(np.intp)
        sums = tally.sum(None if self.data.is_unweighted else weights, side, 3)[:2]
        n_rows = sums if self.data.is_unweighted else tally.sum(weights > 0, side, 3)[:2]
        present = sums.cumsum(axis=-1)[..., -1]
        is_tied = sums[LEFT] == sums[RIGHT]
        goes_left = np.where(is_tied, (present[LEFT] > present[RIGHT])[:, None], sums[LEFT] > sums[RIGHT])
        n_agreeing = np.where(goes_left, n_rows[LEFT], n_rows[RIGHT]).sum(axis=1)
        n_disagreeing = n_rows.sum(axis=(0, 2)) - n_agreeing
        pairs = np.flatnonzero(np.minimum(n_agreeing, n_disagreeing) >= _FEWEST_ROWS)

        agreeing = sums[:, pairs].max(axis=0).cumsum(axis=1)[:, -1]
        agree, adjusted = self._judge(agreeing, present[:, pairs], primaries.sent[:, tally.node[pairs]])
        directions = np.where(n_rows[:, pairs].any(axis=0), goes_left[pairs], STAY)
        return replace(tally.rules(pairs, agree, directions), adjusted=adjusted)
