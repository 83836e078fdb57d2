"""The shape of a binary classification tree, whatever its splits are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, Segments, divide, row_blocks

YES, NO, STAY = 1, 0, -1  # a row stays in a node whose split cannot place it
Answers: TypeAlias = NDArray[np.int8]
ROUND_OFF = 1e-12  # weighted class shares that are this close are equal


@dataclass(frozen=True)
class Tree:
    """Nodes in breadth-first order. A split's "yes" child comes just before its "no" child.

    A forest is one such structure that starts with several roots.
    """

    is_split: Bools
    counts: NDArray[Any]  # nodes × classes: the training rows, or their weights
    class_weights: Floats

    def __len__(self) -> int:
        return len(self.is_split)

    @cached_property
    def n_roots(self) -> int:
        return len(self) - 2 * int(np.count_nonzero(self.is_split))

    @cached_property
    def yes_child(self) -> Ints:
        """-1 for a leaf."""
        return np.where(self.is_split, 2 * self.is_split.cumsum() + self.n_roots - 2, -1)

    @cached_property
    def parent(self) -> Ints:
        """-1 for the root."""
        return np.concatenate([np.full(self.n_roots, -1), np.flatnonzero(self.is_split).repeat(2)])

    @cached_property
    def levels(self) -> Segments:
        """The nodes of each depth."""
        sizes, start = [self.n_roots], 0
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
        return divide(weighted, weighted.sum(axis=1, keepdims=True))

    @cached_property
    def label(self) -> Ints:
        return self.probabilities.argmax(axis=1)

    @property
    def losses(self) -> Floats:
        """Nodes × classes: what the node's label costs on a row of that class."""
        return (np.arange(self.counts.shape[1]) != self.label[:, None]) * self.class_weights

    @cached_property
    def preorder(self) -> Ints:
        """The nodes depth first, "yes" before "no"."""
        order, waiting = [], [0]
        while waiting:
            order.append(node := waiting.pop())
            if self.is_split[node]:
                waiting += [self.yes_child[node] + 1, self.yes_child[node]]
        return np.array(order)

    def descend(self, n_rows: int, answer: Callable[[Ints, Ints], Answers]) -> Ints:
        """The node in which each row ends. `answer(rows, nodes)` asks each row's current split."""
        ends = np.zeros(n_rows, dtype=np.intp)
        for block in row_blocks((n_rows * self.is_split[0], 4)):
            self.move_down(ends, np.arange(block.start, block.stop), answer)
        return ends

    def move_down(self, places: Ints, rows: Ints, answer: Callable[[Ints, Ints], Answers]) -> None:
        """Move these entries of `places`, which are splits, to the nodes in which they end."""
        nodes = places[rows]
        while rows.size:
            answers = answer(rows, nodes)
            children = self.yes_child.take(nodes) + (answers == NO)
            goes_on = self.is_split.take(children)
            if (stays := answers == STAY).any():
                children[stays], goes_on[stays] = nodes[stays], False
            places[rows] = nodes = children
            if not goes_on.all():
                rows, nodes = rows.compress(goes_on), nodes.compress(goes_on)

    def accumulate(self, per_node: NDArray[Any]) -> NDArray[Any]:
        """Add to each node's entry those of its ancestors, in place."""
        for depth in range(1, len(self.levels)):
            level = self.levels[depth]
            per_node[level] += per_node.take(self.parent[level], axis=0)
        return per_node

    def tally(self, ends: Ints, codes: Ints, weights: NDArray[Any] | None = None) -> NDArray[Any]:
        """Nodes × classes: how many of the rows that end in these nodes pass each node."""
        n_classes = self.counts.shape[1]
        counts = np.bincount(ends * n_classes + codes, weights, self.counts.size)
        counts = counts.reshape(-1, n_classes)
        for depth in range(len(self.levels) - 1, 0, -1):
            level = self.levels[depth]
            counts[self.parent[level][::2]] += counts[level][::2] + counts[level][1::2]
        return counts

    def held_out_losses(self, counts: NDArray[Any], losses: Floats) -> tuple[float, Floats]:
        """The loss of these rows (nodes × classes) at the root, and how much each split saves."""
        saved = np.zeros(len(self))
        on_arrival = ((losses[self.parent] - losses) * counts).sum(axis=1)
        saved[self.is_split] = on_arrival[1::2] + on_arrival[2::2]
        return losses[0] @ counts[0], saved

    def decrease(self, per_node: Floats) -> Floats:
        """By how much each split lowers a quantity, from the node to its two children."""
        decrease = np.zeros(len(self))
        children = per_node[self.n_roots :]
        decrease[self.is_split] = per_node[self.is_split] - (children[::2] + children[1::2])
        return decrease

    def subtree(self, keeps_split: Bools) -> tuple[Self, Ints]:
        """The tree of these splits, which include their ancestors; and its nodes' old numbers."""
        kept = np.flatnonzero((self.parent < 0) | keeps_split[self.parent])
        return replace(self, is_split=keeps_split[kept], counts=self.counts[kept]), kept
