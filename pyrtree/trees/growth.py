"""Growing trees on groups of columns: all the nodes of a depth, in all the trees, at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, Segments, ranges
from pyrtree.trees.grouped import GroupTree, Searches
from pyrtree.trees.impurity import Impurity, is_best
from pyrtree.trees.nodes import GroupedData, Nodes
from pyrtree.trees.rules import Rule, with_perfect_separators
from pyrtree.trees.structure import ROUND_OFF, Tree

_BATCH_ENTRIES = 2**18  # bounds the temporaries; a larger node is a batch of its own


@dataclass(frozen=True)
class Grower:
    data: GroupedData
    rule: Rule
    impurity: Impurity
    size_penalties: Floats  # what each group's gain is divided by
    min_class_count: int
    purity: float
    max_depth: int | None

    def grow(self, roots: Sequence[Ints]) -> list[GroupTree]:
        """One maximal tree for each set of rows."""
        n_classes = len(self.data.class_weights)
        rows, sizes = np.concatenate(roots), np.array([len(root) for root in roots])
        tree = np.arange(len(roots))
        levels: list[tuple[Ints, Ints, Ints]] = []  # each node's tree, class counts and search
        searches, n_searches = [self._not_searched()], 1
        while sizes.size:
            node = np.repeat(np.arange(len(sizes)), sizes)
            cells = node * n_classes + self.data.codes[rows]
            counts = np.bincount(cells, minlength=len(sizes) * n_classes).reshape(-1, n_classes)
            is_open = self._may_split(counts, depth=len(levels))
            search = np.where(is_open, n_searches + is_open.cumsum() - 1, 0)
            levels.append((tree, counts, search))
            if not is_open.any():
                break
            rows, tree, spans = rows[is_open[node]], tree[is_open], Segments(sizes[is_open])
            found, sides = zip(*map(self._search, self._batches(rows, spans)), strict=True)
            searches += found
            n_searches += len(spans)

            splits = np.concatenate([batch.group for batch in found]) >= 0
            goes_on, says_no = spans.spread(splits), ~np.concatenate(sides)
            yes_child = 2 * (splits.cumsum() - 1)  # its place in the next level
            child = (spans.spread(yes_child) + says_no)[goes_on]
            rows = rows[goes_on][child.argsort(kind="stable")]
            sizes, tree = np.bincount(child), tree[splits].repeat(2)

        tree, counts, search = map(np.concatenate, zip(*levels, strict=True))
        joined = Searches.joined(searches)
        return [
            self._assemble(counts[tree == index], joined.take(search[tree == index]))
            for index in range(len(roots))
        ]

    def _may_split(self, counts: Ints, depth: int) -> Bools:
        weighted = counts * self.data.class_weights
        total = weighted.sum(axis=1)
        return (
            ((counts >= self.min_class_count).sum(axis=1) >= 2)
            & ((total - weighted.max(axis=1)) / total >= self.purity - ROUND_OFF)
            & (depth != self.max_depth)
        )

    def _batches(self, rows: Ints, spans: Segments) -> Iterator[Nodes]:
        # A node's moments take about as much room as a few rows for each class.
        cost = (spans.sizes + 4 * len(self.data.class_weights)) * self.data.values.shape[1]
        for batch in Segments(cost).batches(_BATCH_ENTRIES):
            own_rows = rows[spans.starts[batch.start] : spans.stops[batch.stop - 1]]
            yield Nodes(self.data, own_rows, spans.sizes[batch])

    def _search(self, nodes: Nodes) -> tuple[Searches, Bools]:
        """The best split of each node, and the side on which it puts each row."""
        planes, separates = with_perfect_separators(self.rule(nodes), nodes)
        coefficients, intercepts = planes.coefficients, planes.intercepts
        says_yes = nodes.says_yes(coefficients[..., None], intercepts[..., None], nodes.node)[
            ..., 0
        ]
        gains = self.impurity.gain(nodes.counts, nodes.count(says_yes)) / self.size_penalties

        finishes = separates & nodes.has_two_classes  # leaves both children pure
        competes = finishes | ~finishes.any(axis=1, keepdims=True)
        is_winner = is_best(gains * competes)
        best, splits = is_winner.argmax(axis=1), is_winner.any(axis=1)
        sides = says_yes[np.arange(len(says_yes)), best[nodes.node]]
        agreeing = nodes.count(says_yes == sides[:, None]).sum(axis=0)

        widths = nodes.groups.sizes[best] * splits
        places = np.arange(len(nodes)).repeat(widths), ranges(nodes.groups.starts[best], widths)
        sd = np.sqrt(nodes.by_class.pooled().squares[places] / nodes.spans.sizes[places[0]])
        return Searches(
            group=np.where(splits, best, -1),
            intercept=intercepts[np.arange(len(nodes)), best],
            gains=gains,
            agreement=agreeing / nodes.spans.sizes[:, None],
            alphas=np.broadcast_to(planes.alphas, gains.shape),
            width=widths,
            terms=np.column_stack([coefficients[places], nodes.centres[places], sd]),
        ), sides

    def _not_searched(self) -> Searches:
        """Stands for every node that a stopping rule makes a leaf."""
        shape = 1, len(self.data.groups)
        return Searches(
            group=np.array([-1]),
            intercept=np.zeros(1),
            gains=np.zeros(shape),
            agreement=np.zeros(shape),
            alphas=np.full(shape, np.nan),
            width=np.array([0]),
            terms=np.empty((0, 3)),
        )

    def _assemble(self, counts: Ints, searches: Searches) -> GroupTree:
        shape = Tree(searches.group >= 0, counts, self.data.class_weights)
        return GroupTree(shape, searches, self.data.groups)
