"""Growing trees on groups of columns: all the nodes of a depth, in all the trees, at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, Segments, ranges
from pyrtree.trees.grouped import GroupTree, Searches
from pyrtree.trees.impurity import Impurity, is_best
from pyrtree.trees.nodes import GroupedData, Nodes
from pyrtree.trees.rules import Rule, with_perfect_separators
from pyrtree.trees.structure import ROUND_OFF, Tree

_BATCH_ENTRIES = 2**18  # bounds the temporaries; a larger node is a batch of its own
Found = TypeVar("Found")


@dataclass(frozen=True)
class Stopping:
    """What makes a node a leaf before any search."""

    max_depth: int | None
    min_class_count: int = 1
    purity: float = 0.0
    min_rows: int = 2

    def may_split(self, counts: Ints, class_weights: Floats, depth: int) -> Bools:
        weighted = counts * class_weights
        total = weighted.sum(axis=1)
        return (
            ((counts >= self.min_class_count).sum(axis=1) >= 2)
            & ((total - weighted.max(axis=1)) / total >= self.purity - ROUND_OFF)
            & (counts.sum(axis=1) >= self.min_rows)
            & (depth != self.max_depth)
        )


@dataclass(frozen=True)
class Growth(Generic[Found]):
    """The nodes of all the trees, depth after depth."""

    tree: Ints
    counts: Ints  # nodes × classes
    is_searched: Bools
    is_split: Bools
    found: list[Found]  # for the searched nodes, batch after batch


class Outcome(NamedTuple, Generic[Found]):
    """The search of a batch of nodes."""

    found: Found
    splits: Bools  # by node
    says_yes: Bools  # by row


def grow(
    data: GroupedData,
    roots: Sequence[Ints],
    stopping: Stopping,
    search: Callable[[Ints, Ints], Outcome[Found]],
    width: int,
) -> Growth[Found]:
    """One tree for each set of rows. `search(rows, sizes)` looks at about `width` columns."""
    n_classes = len(data.class_weights)
    rows, sizes = np.concatenate(roots), np.array([len(root) for root in roots])
    tree = np.arange(len(roots))
    levels: list[tuple[Ints, Ints, Bools, Bools]] = []
    found: list[Found] = []
    while sizes.size:
        node = np.repeat(np.arange(len(sizes)), sizes)
        cells = node * n_classes + data.codes[rows]
        counts = np.bincount(cells, minlength=len(sizes) * n_classes).reshape(-1, n_classes)
        is_open = stopping.may_split(counts, data.class_weights, depth=len(levels))
        levels.append((tree, counts, is_open, is_split := np.zeros_like(is_open)))
        if not is_open.any():
            break
        rows, tree, spans = rows[is_open[node]], tree[is_open], Segments(sizes[is_open])
        # A node's moments take about as much room as a few rows for each class.
        outcomes = [
            search(
                rows[spans.starts[batch.start] : spans.stops[batch.stop - 1]], spans.sizes[batch]
            )
            for batch in Segments((spans.sizes + 4 * n_classes) * width).batches(_BATCH_ENTRIES)
        ]
        found += [each.found for each in outcomes]

        is_split[is_open] = splits = np.concatenate([each.splits for each in outcomes])
        says_no = ~np.concatenate([each.says_yes for each in outcomes])
        goes_on, yes_child = spans.spread(splits), 2 * (splits.cumsum() - 1)  # in the next level
        child = (spans.spread(yes_child) + says_no)[goes_on]
        rows = rows[goes_on][child.argsort(kind="stable")]
        sizes, tree = np.bincount(child), tree[splits].repeat(2)
    tree, counts, is_open, is_split = map(np.concatenate, zip(*levels, strict=True))
    return Growth(tree, counts, is_open, is_split, found)


@dataclass(frozen=True)
class Grower:
    """Searches every group in every node."""

    data: GroupedData
    rule: Rule
    impurity: Impurity
    size_penalties: Floats  # what each group's gain is divided by
    stopping: Stopping

    def grow(self, roots: Sequence[Ints]) -> list[GroupTree]:
        """One maximal tree for each set of rows."""
        growth = grow(self.data, roots, self.stopping, self._search, self.data.values.shape[1])
        searches = Searches.joined([self._not_searched(), *growth.found])
        search = growth.is_searched.cumsum() * growth.is_searched
        return [
            self._assemble(growth.counts[own], searches.take(search[own]))
            for own in growth.tree == np.arange(len(roots))[:, None]
        ]

    def _search(self, rows: Ints, sizes: Ints) -> Outcome[Searches]:
        nodes = Nodes(self.data, rows, sizes)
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
        searches = Searches(
            group=np.where(splits, best, -1),
            intercept=intercepts[np.arange(len(nodes)), best],
            gains=gains,
            agreement=agreeing / nodes.spans.sizes[:, None],
            alphas=np.broadcast_to(planes.alphas, gains.shape),
            width=widths,
            terms=np.column_stack([coefficients[places], nodes.centres[places], sd]),
        )
        return Outcome(searches, widths > 0, sides)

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
