"""A fitted tree whose splits are linear scores of one group of columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pyrtree.arrays import Bools, Floats, Ints, Segments, divide, ranges, row_blocks
from pyrtree.trees.nodes import CUT
from pyrtree.trees.structure import Tree


@dataclass(frozen=True)
class Searches:
    """What the search for a split found, with one row for each node that was searched."""

    group: Ints  # the best group; -1 if none gains anything
    intercept: Floats  # of the best group's score
    gains: Floats  # nodes × groups, after the size penalty
    agreement: Floats  # nodes × groups: the share of rows sent the same way as by the best group
    alphas: Floats  # nodes × groups
    width: Ints  # the best group's number of columns; 0 if there is none
    terms: Floats  # those columns, node after node: the coefficient, and the node's mean and sd

    @classmethod
    def joined(cls, parts: Sequence["Searches"]) -> "Searches":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @cached_property
    def first_term(self) -> Ints:
        return self.width.cumsum() - self.width

    def take(self, rows: Ints) -> "Searches":
        per_node = {f.name: getattr(self, f.name)[rows] for f in fields(self) if f.name != "terms"}
        terms = self.terms[ranges(self.first_term[rows], self.width[rows])]
        return Searches(**per_node, terms=terms)


@dataclass(frozen=True)
class GroupTree:
    """A tree's shape, and the search behind each of its nodes."""

    shape: Tree
    searches: Searches  # one for each node; all its gains are 0 if a stopping rule made it a leaf
    groups: Segments

    @property
    def group(self) -> Ints:
        """Each node's splitting group; -1 for a leaf."""
        return np.where(self.shape.is_split, self.searches.group, -1)

    def terms(self, node: int) -> Floats:
        """The rows of `Searches.terms` that make up one node's score."""
        first = self.searches.first_term[node]
        return self.searches.terms[first : first + self.searches.width[node]]

    @cached_property
    def _by_width(self) -> tuple[Ints, dict[int, Floats]]:
        """Each node's line in the tables of its width, which hold the coefficients and means."""
        searches, lines, tables = self.searches, np.zeros(len(self.shape), dtype=np.intp), {}
        for width in np.unique(searches.width).tolist():
            alike = np.flatnonzero(searches.width == width)
            lines[alike] = np.arange(len(alike))
            terms = searches.first_term[alike, None] + np.arange(width)
            tables[width] = searches.terms.T[:2].take(terms, axis=1)
        return lines, tables

    def scores(self, X: Floats, rows: Ints, nodes: Ints) -> Floats:
        """The score of each of these rows at its own node. A missing value adds nothing to it."""
        searches, (lines, tables) = self.searches, self._by_width
        scores, widths = searches.intercept.take(nodes), searches.width.take(nodes)
        first_columns = self.groups.starts.take(searches.group.take(nodes))
        for width in np.flatnonzero(np.bincount(widths)).tolist():
            alike = np.flatnonzero(widths == width)
            columns, (coefficients, means) = sliding_window_view(X, width, axis=1), tables[width]
            for block in row_blocks((len(alike), width)):
                some = alike[block]
                own = lines.take(nodes.take(some))
                centred = columns[rows.take(some), first_columns.take(some)]
                centred -= means.take(own, axis=0)
                centred[np.isnan(centred)] = 0
                scores[some] += np.einsum("ij,ij->i", centred, coefficients.take(own, axis=0))
        return scores

    def apply(self, X: Floats) -> Ints:
        return self.shape.descend(len(X), lambda *at: (self.scores(X, *at) > CUT).view(np.int8))

    def pruned(self, keeps_split: Bools) -> "GroupTree":
        shape, kept = self.shape.subtree(keeps_split)
        return GroupTree(shape, self.searches.take(kept), self.groups)

    def importances(self, corrected: bool) -> Floats:
        """Each group's gain over all the splits, chosen or not, with the largest scaled to 100."""
        gains = self.searches.gains * (self.searches.agreement if corrected else 1)
        total = gains[self.shape.is_split].sum(axis=0)
        return 100 * divide(total, total.max())
