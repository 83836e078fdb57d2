"""Many trees in one structure: where rows end up, and what each node predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, row_blocks
from pyrtree.trees.forest.scores import Inputs, Scores, Swap
from pyrtree.trees.nodes import CUT
from pyrtree.trees.structure import Answers, Tree

_NEGLIGIBLE = 0.01  # a split that keeps less of its effect is cut off


def smallest_split(shrinkage: float, n_rows: int) -> int:
    """No split of fewer rows survives this shrinkage, in a tree of at least half the rows."""
    return int(shrinkage / np.sqrt((1 + (2 * shrinkage / n_rows) ** 2) / _NEGLIGIBLE - 1))


@dataclass(frozen=True)
class Ensemble:
    shape: Tree  # with a root for each tree
    scores: Scores  # one for each split, in the order of the nodes

    @classmethod
    def joined(cls, parts: Sequence["Ensemble"]) -> tuple["Ensemble", Ints]:
        """All their trees; and each node's place among the parts' nodes, laid end to end."""
        order = np.concatenate([part.shape.depth for part in parts]).argsort(kind="stable")
        is_split = np.concatenate([part.shape.is_split for part in parts])
        counts = np.concatenate([part.shape.counts for part in parts])
        shape = Tree(is_split[order], counts[order], parts[0].shape.class_weights)
        splits = (is_split.cumsum() - 1)[order][shape.is_split]
        return cls(shape, Scores.joined([part.scores for part in parts]).take(splits)), order

    def split_number(self, nodes: Ints) -> Ints:
        return (self.shape.yes_child.take(nodes) - self.shape.n_roots) >> 1

    def blocks(self, n_rows: int, n_columns: int) -> Iterator[slice]:
        """Enough rows to spread the cost of a pass down the trees, and few enough for the cache."""
        return row_blocks((n_rows, max(self.shape.n_roots, n_columns // 4)), at_least=64)

    def apply(self, centred: Floats, is_wanted: Bools | None = None) -> Ints:
        """Rows × trees: the leaves; -1 where one is not wanted."""
        leaves = np.full((len(centred), self.shape.n_roots), -1)
        for block in self.blocks(*centred.shape):
            own = leaves[block]
            rows, roots = np.nonzero(own if is_wanted is None else is_wanted[block])
            own[rows, roots] = self.descend(Inputs(centred[block]), rows, roots)
        return leaves

    def descend(self, inputs: Inputs, rows: Ints, roots: Ints, swap: Swap | None = None) -> Ints:
        """The leaf of each of these rows, in the tree with its own root."""

        def answer(going: Ints, nodes: Ints) -> Answers:
            own_swap = swap and swap[going]
            scores = self.scores.at(inputs, rows.take(going), self.split_number(nodes), own_swap)
            return (scores > CUT).view(np.int8)

        leaves = roots.copy()
        self.shape.move_down(leaves, np.flatnonzero(self.shape.is_split[roots]), answer)
        return leaves

    def kept_effects(self, shrinkage: Floats) -> Floats:
        """Nodes × shrinkages: the share that a split keeps of its effect; 1 at a root.

        A split of n rows, in a tree of N, keeps (1 + (λ/N)²) / (1 + (λ/n)²).
        """
        shape = self.shape
        n_rows = shape.counts.sum(axis=1, keepdims=True)
        root_rows = shape.accumulate(n_rows * (shape.parent < 0)[:, None])
        kept = (1 + np.square(shrinkage / root_rows)) / (1 + np.square(shrinkage / n_rows))
        return kept * (kept >= _NEGLIGIBLE)

    def probabilities(self, kept_effects: Floats) -> Floats:
        """Nodes × shrinkages × classes: the parent's, plus the kept share of the change."""
        shape, shares = self.shape, self.shape.probabilities
        changes = shares - shares.take(shape.parent, axis=0)
        shrunk = np.einsum("ns,nc->nsc", kept_effects.take(shape.parent, axis=0), changes)
        shrunk[: shape.n_roots] = shares[: shape.n_roots, None]
        return np.maximum(shape.accumulate(shrunk), 0, out=shrunk)

    def pruned(self, keeps_split: Bools) -> tuple["Ensemble", Ints]:
        """The trees of these splits, which include their ancestors; and the nodes' old numbers."""
        shape, kept = self.shape.subtree(keeps_split)
        return Ensemble(shape, self.scores.take(self.split_number(kept[shape.is_split]))), kept
