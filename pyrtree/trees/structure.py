"""The shape of a binary classification tree, whatever its splits are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, Segments

ROUND_OFF = 1e-12  # weighted class shares that are this close are equal


@dataclass(frozen=True)
class Tree:
    """Nodes in breadth-first order. A split's "yes" child comes just before its "no" child."""

    is_split: Bools
    counts: Ints  # nodes × classes: the training rows
    class_weights: Floats

    def __len__(self) -> int:
        return len(self.is_split)

    @cached_property
    def yes_child(self) -> Ints:
        """-1 for a leaf."""
        return np.where(self.is_split, 2 * self.is_split.cumsum() - 1, -1)

    @cached_property
    def parent(self) -> Ints:
        """-1 for the root."""
        return np.concatenate([[-1], np.flatnonzero(self.is_split).repeat(2)])

    @cached_property
    def levels(self) -> Segments:
        """The nodes of each depth."""
        sizes, start = [1], 0
        while n_splits := np.count_nonzero(self.is_split[start : start + sizes[-1]]):
            start += sizes[-1]
            sizes.append(2 * int(n_splits))
        return Segments(np.array(sizes))

    @property
    def depth(self) -> Ints:
        return self.levels.spread(np.arange(len(self.levels)))

    @cached_property
    def probabilities(self) -> Floats:
        """Nodes × classes: the weighted class shares."""
        weighted = self.counts * self.class_weights
        largest = weighted.max(axis=1, keepdims=True)
        weighted = np.where(weighted > (1 - ROUND_OFF) * largest, largest, weighted)
        return weighted / weighted.sum(axis=1, keepdims=True)

    @property
    def label(self) -> Ints:
        return self.probabilities.argmax(axis=1)

    def descend(self, n_rows: int, says_yes: Callable[[Ints, Ints], Bools]) -> Ints:
        """Each row's leaf. `says_yes(rows, nodes)` answers each row's current split."""
        node = np.zeros(n_rows, dtype=np.intp)
        rows = np.arange(n_rows)
        while (rows := rows[self.is_split[node[rows]]]).size:
            at = node[rows]
            node[rows] = self.yes_child[at] + ~says_yes(rows, at)
        return node

    def tally(self, leaves: Ints, codes: Ints) -> Ints:
        """Nodes × classes: how many of the rows that end in these leaves pass each node."""
        n_classes = self.counts.shape[1]
        counts = np.bincount(leaves * n_classes + codes, minlength=self.counts.size)
        counts = counts.reshape(-1, n_classes)
        for depth in range(len(self.levels) - 1, 0, -1):
            level = self.levels[depth]
            counts[self.parent[level][::2]] = counts[level][::2] + counts[level][1::2]
        return counts

    def errors(self, counts: Ints) -> Floats:
        """The weight of these rows (nodes × classes) that each node's label gets wrong."""
        is_wrong = np.arange(counts.shape[1]) != self.label[:, None]
        return (counts * is_wrong) @ self.class_weights

    def decrease(self, per_node: Floats) -> Floats:
        """By how much each split lowers a quantity, from the node to its two children."""
        decrease = np.zeros(len(self))
        decrease[self.is_split] = per_node[self.is_split] - (per_node[1::2] + per_node[2::2])
        return decrease

    def subtree(self, keeps_split: Bools) -> tuple["Tree", Ints]:
        """The tree of these splits, which include their ancestors; and its nodes' old numbers."""
        kept = np.flatnonzero(np.concatenate([[True], keeps_split[self.parent[1:]]]))
        return Tree(keeps_split[kept], self.counts[kept], self.class_weights), kept
