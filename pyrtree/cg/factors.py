"""The distribution of a node given its parent, for many arcs at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyrtree.arrays import Floats, Ints, Segments, divide, ranges
from pyrtree.cg.statistics import Smoothed, about_mean
from pyrtree.discriminant.moments import round_off

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


@dataclass(frozen=True)
class Tables:
    """Discrete children: for each arc, a row of probabilities for each level of the parent."""

    child: Ints
    parent: Ints
    n_levels: Ints  # of the child
    rows: Segments  # the entries of each row; the rows of an arc are consecutive
    entries: Segments  # the entries of each arc
    row_counts: Floats
    probabilities: Floats  # 0 in a row that has no data

    @classmethod
    def estimate(cls, smoothed: Smoothed, child: Ints, parent: Ints) -> "Tables":
        firsts, sizes = smoothed.statistics.layout.cells
        rows = Segments(sizes[child].repeat(sizes[parent]))
        parent_level = rows.spread(ranges(firsts[parent], sizes[parent]))
        level = ranges(firsts[child].repeat(sizes[parent]), rows.sizes)
        counts = smoothed.statistics.counts[parent_level, level]
        row_counts = rows.sum(counts)
        entries = Segments(sizes[child] * sizes[parent])
        probabilities = divide(counts, rows.spread(row_counts))
        return cls(child, parent, sizes[child], rows, entries, row_counts, probabilities)

    def table(self, arc: int) -> Floats:
        """The parent's levels × the child's."""
        return self.probabilities[self.entries[arc]].reshape(-1, self.n_levels[arc])

    @cached_property
    def _log_probabilities(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities)

    def log_terms(self, codes: Ints) -> Floats:
        """Arcs × rows, from the level codes of the discrete nodes."""
        entry = codes[self.parent]
        entry *= self.n_levels[:, None]
        entry += codes[self.child]
        entry += self.entries.starts[:, None]
        return self._log_probabilities.take(entry)


@dataclass(frozen=True)
class Normals:
    """Continuous children: for each arc, a mean and sd for each level of a discrete parent.

    A continuous parent has one such cell, and a slope. Both ends are measured from the class mean.
    """

    child: Ints
    parent: Ints
    cells: Segments
    counts: Floats  # by cell
    means: Floats  # by cell
    sds: Floats  # by cell; 0 where the data cannot give one
    slopes: Floats  # by arc

    @classmethod
    def estimate(cls, smoothed: Smoothed, child: Ints, parent: Ints) -> "Normals":
        statistics, layout = smoothed.statistics, smoothed.statistics.layout
        firsts, sizes = layout.cells
        cells = Segments(sizes[parent])
        given, y = ranges(firsts[parent], cells.sizes), cells.spread(child) - layout.n_discrete
        counts = statistics.counts[given, layout.presence[y]]
        sums, squares = statistics.sums[given, y], statistics.squares[given, y]
        lost = np.ones(len(counts))  # R's divisors: one degree of freedom for each coefficient

        # A least-squares line is the mean of what is left once the slope is taken out.
        is_line = parent >= layout.n_discrete
        line, x = cells.starts[is_line], parent[is_line] - layout.n_discrete
        with_child = layout.presence[y[line]]
        x_sums, x_squares = statistics.sums[with_child, x], statistics.squares[with_child, x]
        products = statistics.products[x, y[line]] - x_sums * divide(sums[line], counts[line])
        slopes = np.zeros(len(child))
        slopes[is_line] = divide(products, about_mean(counts[line], x_sums, x_squares))
        residual = about_mean(counts, sums, squares)
        residual[line] = np.maximum(residual[line] - slopes[is_line] * products, 0)
        sums[line] -= slopes[is_line] * x_sums
        lost[line] = 2

        freedom = counts if smoothed.smoothing else np.maximum(counts - lost, 0)
        sds = np.sqrt(divide(residual, freedom))
        return cls(child, parent, cells, counts, divide(sums, counts), sds, slopes)

    @cached_property
    def usable_sds(self) -> Floats:
        """Any positive value serves a level that the class never has: its probability is 0."""
        return np.where(self.sds > 0, self.sds, 1)

    @cached_property
    def _scales(self) -> tuple[Floats, Floats]:
        return np.sqrt(0.5) / self.usable_sds, -np.log(self.usable_sds) - LOG_ROOT_TWO_PI

    def log_terms(self, codes: Ints, centred: Floats) -> Floats:
        """Arcs × rows, from the level codes and from all the nodes' values less the class means."""
        terms = np.empty((len(self.child), centred.shape[1]))
        scale, peak = self._scales
        for arcs in (np.flatnonzero(self.cells.sizes == 1), np.flatnonzero(self.cells.sizes > 1)):
            if not arcs.size:
                continue
            cell, residuals = self.cells.starts[arcs, None], centred[self.child[arcs]]
            if self.cells.sizes[arcs[0]] > 1:
                cell = cell + codes[self.parent[arcs]]
            else:
                residuals -= self.slopes[arcs, None] * centred[self.parent[arcs]]
            residuals -= self.means.take(cell)
            residuals *= scale.take(cell)
            terms[arcs] = peak.take(cell) - np.square(residuals, out=residuals)
        return terms


@dataclass(frozen=True)
class Factors:
    """One class's factors for a list of arcs, those into discrete nodes first."""

    centre: Floats  # by node; 0 for a discrete one
    tables: Tables
    normals: Normals

    @classmethod
    def estimate(cls, smoothed: Smoothed, child: Ints, parent: Ints) -> "Factors":
        n_discrete = smoothed.statistics.layout.n_discrete
        is_table = child < n_discrete
        return cls(
            np.concatenate([np.zeros(n_discrete), smoothed.statistics.origin]),
            Tables.estimate(smoothed, child[is_table], parent[is_table]),
            Normals.estimate(smoothed, child[~is_table], parent[~is_table]),
        )

    def degenerate(self, smoothed: Smoothed) -> tuple[Ints, Ints]:
        """The (arc, parent's level) that the class has a use for, but that cannot be estimated."""
        tables, normals = self.tables, self.normals
        noise = normals.cells.spread(round_off(self.centre[None, normals.child]))
        is_unknown = np.concatenate([tables.row_counts == 0, normals.sds <= noise])
        firsts, sizes = smoothed.statistics.layout.cells
        parent = np.concatenate([tables.parent, normals.parent])
        arc, level = np.arange(len(parent)).repeat(sizes[parent]), ranges(0 * parent, sizes[parent])
        is_degenerate = is_unknown & (smoothed.real_counts[firsts[parent[arc]] + level] > 0)
        return arc[is_degenerate], level[is_degenerate]

    def log_terms(self, rows: "Rows") -> Floats:
        """Arcs × rows: log f(child | parent); 0 where either is missing."""
        with np.errstate(over="ignore"):
            normal_terms = self.normals.log_terms(rows.codes, rows.values - self.centre[:, None])
        terms = np.concatenate([self.tables.log_terms(rows.codes), normal_terms])
        if rows.incomplete.size:
            child = np.concatenate([self.tables.child, self.normals.child])
            parent = np.concatenate([self.tables.parent, self.normals.parent])
            terms[rows.is_missing[child] | rows.is_missing[parent]] = 0
        return terms


class Rows:
    """Nodes × rows, made ready for the factors of every class."""

    def __init__(self, values: Floats, n_discrete: int) -> None:
        self.is_missing = np.isnan(values)
        self.incomplete = np.flatnonzero(self.is_missing.any(axis=0))
        self.values = np.where(self.is_missing, 0, values) if self.incomplete.size else values
        self.codes = self.values[:n_discrete].astype(np.intp)
