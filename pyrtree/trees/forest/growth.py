"""Growing a batch of trees, each on its own bootstrap sample."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pyrtree.arrays import Bools, Floats, Ints, Segments
from pyrtree.trees.forest.draws import Lottery
from pyrtree.trees.forest.ensemble import Ensemble
from pyrtree.trees.forest.scores import Scores
from pyrtree.trees.forest.splits import Proposal, discriminant, principal_component
from pyrtree.trees.growth import Outcome, Stopping, grow
from pyrtree.trees.nodes import Draw, GroupedData, Nodes
from pyrtree.trees.rules import Rule
from pyrtree.trees.structure import Tree

_ROWS_TO_LOOK_FURTHER = 10  # on each side; with fewer, equal means are no sign of anything
_SHARE_TO_LOOK_FURTHER = 0.04  # of all the rows; further down it costs more than it finds
_N_DRAWS = 4  # before a node in which no drawn column tells the classes apart becomes a leaf


@dataclass(frozen=True)
class Stand:
    """A batch of trees, and where the rows that they did not see end up."""

    ensemble: Ensemble
    credit: sparse.csr_array  # splits × groups: each group's share in the split
    leaves: Ints  # rows × trees; -1 for a row in the tree's sample


class _Accepted(NamedTuple):
    """Some splits of a batch of nodes."""

    nodes: Ints
    scores: Scores
    credit: Floats  # for each of their terms


class _Batch:
    """Nodes that try one kind of split after another."""

    def __init__(self, data: GroupedData, rows: Ints, sizes: Ints) -> None:
        self.data, self.rows, self.spans = data, rows, Segments(sizes)
        self.is_split = np.zeros(len(sizes), dtype=bool)
        self.says_yes = np.zeros(len(rows), dtype=bool)
        self.accepted: list[_Accepted] = []

    def nodes(self, which: Bools, draw: Draw) -> Nodes:
        return Nodes(self.data, self.rows[self.spans.spread(which)], self.spans.sizes[which], draw)

    def accept(
        self, which: Bools, nodes: Nodes, draw: Draw, split: Proposal, is_good: Bools
    ) -> None:
        """Take the good splits that part their node's rows, unless it has a split already."""
        n_yes = nodes.spans.sum(split.says_yes.astype(np.intp))
        is_taken = is_good & ~self.is_split[which] & (n_yes > 0) & (n_yes < nodes.spans.sizes)
        taken = np.flatnonzero(which)[is_taken]
        is_new = np.zeros_like(which)
        is_new[taken] = self.is_split[taken] = True
        self.says_yes[self.spans.spread(is_new)] = split.says_yes[nodes.spans.spread(is_taken)]

        is_term = (split.coefficients != 0) & is_taken[:, None]
        terms = np.flatnonzero(is_term)
        scores = Scores(
            (split.intercepts - np.einsum("ij,ij->i", split.coefficients, nodes.centres))[is_taken],
            np.full(len(taken), draw.is_folded),
            is_term.sum(axis=1)[is_taken],
            draw.columns.take(terms).astype(np.int32),
            split.coefficients.take(terms),
            nodes.centres.take(terms),
        )
        self.accepted.append(_Accepted(taken, scores, split.credit.take(terms)))


@dataclass(frozen=True)
class ForestGrower:
    data: GroupedData  # less each column's median, and with a last column of zeros
    originals: Ints  # what the bootstrap draws: a number for each row, which its copies share
    lottery: Lottery
    rule: Rule
    combine: bool
    beyond_means: bool
    stopping: Stopping

    def grow(self, n_trees: int, seed: np.random.SeedSequence) -> Stand:
        """A row that is drawn twice counts once, or it would overstate the evidence for groups."""
        random, n_rows = np.random.default_rng(seed), self.originals.max() + 1
        is_drawn = np.zeros((n_trees, n_rows), dtype=bool)
        np.put_along_axis(is_drawn, random.integers(n_rows, size=is_drawn.shape), True, axis=1)
        is_drawn = is_drawn[:, self.originals]
        roots = [np.flatnonzero(sample) for sample in is_drawn]
        search = partial(self._search, random)
        growth = grow(self.data, roots, self.stopping, search, self.lottery.mean_width)
        scores, credit = self._gathered(growth.found)
        ensemble = Ensemble(Tree(growth.is_split, growth.counts, self.data.class_weights), scores)
        return Stand(ensemble, credit, ensemble.apply(self.data.values[:, :-1], ~is_drawn.T))

    def _search(self, random: np.random.Generator, rows: Ints, sizes: Ints) -> Outcome[_Batch]:
        batch = _Batch(self.data, rows, sizes)
        for _ in range(_N_DRAWS if self.lottery.has_other_hands else 1):
            if (which := ~batch.is_split).any():
                self._try(batch, which, self.lottery.draw(int(which.sum()), random), random)
        return Outcome(batch, batch.is_split, batch.says_yes)

    def _try(self, batch: _Batch, which: Bools, draw: Draw, random: np.random.Generator) -> None:
        """Split by the means. If they hardly differ, prefer a clear difference of another kind."""
        nodes = batch.nodes(which, draw)
        by_means = discriminant(nodes, self.rule, self.combine, random)
        is_large = nodes.contrast.moments.count[..., 0].min(axis=0) >= _ROWS_TO_LOOK_FURTHER
        is_large &= nodes.spans.sizes >= _SHARE_TO_LOOK_FURTHER * len(self.data.codes)
        is_unclear = is_large & ~by_means.is_convincing & self.beyond_means
        for is_folded in (True, False):
            if (is_left := is_unclear & ~batch.is_split[which]).any():
                left = which.copy()
                left[which] = is_left
                their_draw = replace(draw, columns=draw.columns[is_left], is_folded=is_folded)
                theirs = batch.nodes(left, their_draw)
                if is_folded:
                    other = discriminant(theirs, self.rule, self.combine, random)
                else:
                    other = principal_component(theirs)
                batch.accept(left, theirs, their_draw, other, other.is_convincing)
        batch.accept(which, nodes, draw, by_means, np.ones(len(nodes), dtype=bool))

    def _gathered(self, batches: list[_Batch]) -> tuple[Scores, sparse.csr_array]:
        """All the splits, in the order of their nodes."""
        starts = np.cumsum([0, *(len(batch.spans) for batch in batches)])
        parts = [_Accepted(starts[:0], Scores.none(), np.zeros(0))] + [
            part._replace(nodes=part.nodes + start)
            for batch, start in zip(batches, starts, strict=False)
            for part in batch.accepted
        ]
        nodes, each_scores, credits = zip(*parts, strict=True)
        order, scores = np.concatenate(nodes).argsort(), Scores.joined(each_scores)
        groups = self.data.groups
        group = groups.stops.searchsorted(scores.columns, "right")
        credit = sparse.csr_array(
            (np.concatenate(credits), group, scores.bounds), (len(order), len(groups))
        )[order]
        credit.sum_duplicates()
        return scores.take(order), credit
