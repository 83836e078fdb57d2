"""Backward selection of columns by the cross-entropy of the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints, row_blocks
from pyrtree.cg.density import Density
from pyrtree.cg.factors import Factors, Rows
from pyrtree.cg.forest import heaviest_forests
from pyrtree.cg.statistics import Smoothed

_IMPROVEMENT = 1e-12
_IMPOSSIBLE = -1e100  # stands for log 0, because the sums below multiply terms by 0


@dataclass(frozen=True)
class Selection:
    """Each candidate set of nodes gets its own forests and factors, from the same statistics."""

    classes: Sequence[Smoothed]
    weights: Floats  # of the edges: classes × nodes × nodes
    log_priors: Floats
    values: Floats  # nodes × rows
    codes: Ints
    row_weights: Floats

    def backward(self) -> list[tuple[int, float]]:
        """The loss with all the nodes, as (0, loss); then each node dropped, and the new loss."""
        in_use = np.ones(len(self.values), dtype=bool)
        steps = [(0, float(self._losses(in_use[None])[0]))]
        while len(nodes := np.flatnonzero(in_use)[1:]) > 1:
            losses = self._losses(in_use & (np.arange(len(in_use)) != nodes[:, None]))
            best = np.argmax(losses <= losses.min() + _IMPROVEMENT)
            if not losses[best] < steps[-1][1] - _IMPROVEMENT:
                break
            steps.append((int(nodes[best]), float(losses[best])))
            in_use[nodes[best]] = False
        return steps

    def _losses(self, subsets: Bools) -> Floats:
        n_discrete = self.classes[0].statistics.layout.n_discrete
        forests = heaviest_forests(self.weights, n_discrete, subsets)
        candidates = [_Candidates(each, forests[:, k]) for k, each in enumerate(self.classes)]
        total = np.zeros(len(subsets))
        for block in row_blocks(self.values.shape[::-1], at_least=512):
            rows = Rows(self.values[:, block], n_discrete)
            joint = np.stack([each.log_densities(rows) for each in candidates])
            joint += self.log_priors[:, None, None]
            joint -= joint.max(axis=0)
            own = np.take_along_axis(joint, self.codes[None, None, block], axis=0)[0]
            total += (np.log(np.exp(joint).sum(axis=0)) - own) @ self.row_weights[block]
        total[np.any([each.is_degenerate for each in candidates], axis=0)] = np.inf
        return total / self.row_weights.sum()


class _Candidates:
    """One class's forests for all the candidates. They share most arcs, and each is fitted once."""

    def __init__(self, smoothed: Smoothed, forests: Ints) -> None:
        self.smoothed, self.forests = smoothed, forests
        subset, child = np.nonzero(forests >= 0)
        n_nodes = forests.shape[1]
        arcs, arc = np.unique(child * n_nodes + forests[subset, child], return_inverse=True)
        self.factors = Factors.estimate(smoothed, *np.divmod(arcs, n_nodes))
        self.has_arc = np.zeros((len(forests), len(arcs)))
        self.has_arc[subset, arc] = 1
        self.is_degenerate = self.has_arc[:, self.factors.degenerate(smoothed)[0]].any(axis=1)

    def log_densities(self, rows: Rows) -> Floats:
        """Candidates × rows."""
        total = self.has_arc @ np.maximum(self.factors.log_terms(rows), _IMPOSSIBLE)
        if rows.incomplete.size:
            for candidate, parent in zip(total, self.forests, strict=True):
                terms = Density.estimate(self.smoothed, parent).missing_terms(rows)
                candidate[rows.incomplete] += np.maximum(terms.sum(axis=0), _IMPOSSIBLE)
        return total
