"""One class's density: a forest of factors, with missing nodes summed or integrated out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, divide
from pyrtree.cg.factors import LOG_ROOT_TWO_PI, Factors, Rows
from pyrtree.cg.forest import parents_first
from pyrtree.cg.statistics import Smoothed


@dataclass(frozen=True)
class Density:
    parent: Ints  # by node; -1 for a node that is not in the forest
    factors: Factors  # one for each node that is, in order

    @classmethod
    def estimate(cls, smoothed: Smoothed, parent: Ints) -> "Density":
        child = np.flatnonzero(parent >= 0)
        return cls(parent, Factors.estimate(smoothed, child, parent[child]))

    @cached_property
    def order(self) -> list[int]:
        return parents_first(self.parent)

    def log_density(self, rows: Rows) -> Floats:
        total = self.factors.log_terms(rows).sum(axis=0)
        if rows.incomplete.size:
            total[rows.incomplete] += self.missing_terms(rows).sum(axis=0)
        return total

    def contributions(self, rows: Rows) -> Floats:
        """Nodes × rows, summing to the log density; 0 for a missing node.

        The term of a connected set of missing nodes is shared equally by its present children.
        """
        terms = np.zeros(rows.values.shape)
        terms[self.parent >= 0] = self.factors.log_terms(rows)
        if rows.incomplete.size:
            is_missing = rows.is_missing[:, rows.incomplete]
            top = np.zeros(is_missing.shape, dtype=np.intp)  # of the missing set above each node
            for node in self.order:
                above = self.parent[node]
                top[node] = np.where(is_missing[above], top[above], node)
            heir, row = np.nonzero(
                ~is_missing & is_missing[self.parent] & (self.parent >= 0)[:, None]
            )
            place = top[heir, row], row
            n_heirs = np.zeros(top.shape)
            np.add.at(n_heirs, place, 1)
            terms[heir, rows.incomplete[row]] = self.missing_terms(rows)[place] / n_heirs[place]
        return terms

    def missing_terms(self, rows: Rows) -> Floats:
        """Nodes × incomplete rows. At the top of each connected set of missing nodes: the log
        density of that set's present children, given its parent.

        Evidence passes upwards. What lies below a missing discrete node is a log likelihood for
        each level; below a missing continuous node x, the g, h and k of g + h·x − k·x²/2.
        """
        is_missing = rows.is_missing[:, rows.incomplete]
        values = rows.values[:, rows.incomplete] - self.factors.centre[:, None]
        n_discrete, terms = len(rows.codes), np.zeros(values.shape)
        arc_of, n_tables = (self.parent >= 0).cumsum() - 1, len(self.factors.tables.child)
        below: dict[int, Floats] = {}
        for node in reversed(self.order):
            parent = int(self.parent[node])
            at = np.flatnonzero(is_missing[node] | is_missing[parent])
            if not at.size:
                continue
            evidence = below.pop(node)[:, at] if node in below else None
            known = values[node, at], is_missing[node, at], evidence
            with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
                if node < n_discrete:
                    message = self._discrete_message(arc_of[node], *known)
                else:
                    message = self._normal_message(arc_of[node] - n_tables, *known)
                given = values[parent, at]
                if parent < n_discrete:
                    message = message if node < n_discrete else message[0]
                    term = message[given.astype(np.intp), np.arange(len(at))]
                else:
                    message = message[:, 0]
                    term = message[0] + given * (message[1] - given * message[2] / 2)
            terms[node, at] = np.where(is_missing[parent, at], 0, term)
            if parent not in below:
                below[parent] = np.zeros((len(message), values.shape[1]))
            below[parent][:, at] += np.where(is_missing[parent, at], message, 0)
        return terms

    def _discrete_message(
        self, arc: int, value: Floats, is_missing: Bools, evidence: Floats | None
    ) -> Floats:
        """The parent's levels × rows."""
        table = self.factors.tables.table(arc)
        if evidence is None:
            summed_out = np.zeros(1)
        else:
            peak = np.maximum(evidence.max(axis=0), np.finfo(float).min)
            summed_out = np.log(table @ np.exp(evidence - peak)) + peak
        return np.where(is_missing, summed_out, np.log(table)[:, value.astype(np.intp)])

    def _normal_message(
        self, arc: int, value: Floats, is_missing: Bools, evidence: Floats | None
    ) -> Floats:
        """(g, h, k) × the parent's cells × rows, as a function of the parent's value."""
        normals = self.factors.normals
        cells, slope = normals.cells[arc], normals.slopes[arc]
        mean, sd = normals.means[cells, None], normals.usable_sds[cells, None]
        g, h, k = np.zeros(3) if evidence is None else evidence
        # First as a function of the node's departure from the cell's mean...
        g, h, widening = g + mean * (h - mean * k / 2), h - mean * k, 1 + k * sd**2
        z = (value - mean) / sd
        integrated = g + (np.square(h * sd) / widening - np.log(widening)) / 2
        g = np.where(is_missing, integrated, -np.log(sd) - LOG_ROOT_TWO_PI - z**2 / 2)
        h = np.where(is_missing, h / widening, z / sd)
        k = np.where(is_missing, k / widening, 1 / sd**2)
        # ...whose expectation is the slope times the parent.
        return np.stack([g, h * slope, k * slope**2])

    def sample(self, n_rows: int, random: np.random.Generator | np.random.RandomState) -> Floats:
        """Nodes × rows. Every node must be in the forest."""
        tables, normals = self.factors.tables, self.factors.normals
        values, n_discrete = np.zeros((len(self.parent), n_rows)), len(tables.child) + 1
        for node in self.order:
            given = values[self.parent[node]]
            level = given.astype(np.intp) if self.parent[node] < n_discrete else 0
            if node < n_discrete:
                running = tables.table(node - 1).cumsum(axis=1)
                limits = divide(running[:, :-1], running[:, -1:])[level]
                values[node] = (random.random(n_rows)[:, None] >= limits).sum(axis=1)
            else:
                arc = node - n_discrete
                cell = normals.cells.starts[arc] + level
                means = normals.means[cell] + normals.slopes[arc] * given
                values[node] = means + normals.sds[cell] * random.standard_normal(n_rows)
        return values + self.factors.centre[:, None]
