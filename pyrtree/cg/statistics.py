"""The sums over a class's rows from which every edge weight and every factor follows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import blas

from pyrtree.arrays import Floats, Ints, divide
from pyrtree.cg.layout import Layout
from pyrtree.discriminant.moments import round_off

_CANCELLED = 1e-13  # a share of a sum of squares that round-off can leave


@dataclass(frozen=True)
class Statistics:
    """With I the indicators and Y the continuous values less `origin`, or 0 where missing.

    So each pair of nodes has the sums over just the rows in which both are present.
    """

    layout: Layout
    origin: Floats  # near the class mean; NaN until the node has had a value
    counts: Floats  # IᵀI
    sums: Floats  # IᵀY
    squares: Floats  # Iᵀ(Y∘Y)
    products: Floats  # YᵀY

    @classmethod
    def empty(cls, layout: Layout) -> "Statistics":
        i, y = layout.n_indicators, len(layout.presence)
        return cls(layout, np.full(y, np.nan), *map(np.zeros, [(i, i), (i, y), (i, y), (y, y)]))

    @property
    def n(self) -> float:
        return self.counts[0, 0]

    def add(self, by_node: Floats, weights: Floats | None) -> None:
        """Take in more rows, in place."""
        indicators = self.layout.indicators(by_node)
        continuous = by_node[self.layout.n_discrete :]
        if (is_new := np.isnan(self.origin)).any():
            n_present = indicators[self.layout.presence[is_new]].sum(axis=1)
            means = divide(np.nansum(continuous[is_new], axis=1), n_present)
            self.origin[is_new] = np.where(n_present > 0, means, np.nan)
        centred = continuous - self.origin[:, None]
        if self.layout.is_incomplete.any():
            centred[np.isnan(centred)] = 0
        if weights is None:
            weighted, single = indicators, indicators.astype(np.float32)  # exact for a chunk
            self.counts[...] += single @ single.T
            self.products[...] += centred @ centred.T
        else:
            weighted = indicators * weights
            _add_product(self.counts, weighted, indicators)
            _add_product(self.products, centred * weights, centred)
        _add_product(self.sums, weighted, centred)
        _add_product(self.squares, weighted, np.square(centred, out=centred))

    def subset(self, nodes: Ints) -> "Statistics":
        layout, indicators, continuous = self.layout.subset(nodes)
        return Statistics(
            layout,
            self.origin[continuous],
            self.counts.take(indicators, axis=0).take(indicators, axis=1),
            self.sums.take(indicators, axis=0).take(continuous, axis=1),
            self.squares.take(indicators, axis=0).take(continuous, axis=1),
            self.products.take(continuous, axis=0).take(continuous, axis=1),
        )

    def about(self, origin: Floats) -> "Statistics":
        """The same sums, measured from another origin."""
        presence, shift = self.layout.distinct_presence, origin - self.origin
        shift[np.isnan(shift)] = 0  # a node that has had no value has no sums to move
        sums = self.counts[:, presence] * -shift
        sums += self.sums
        squares = self.sums + sums
        squares *= -shift
        squares += self.squares
        products = self.sums[presence].T * -shift
        products += self.products
        products -= sums[presence] * shift[:, None]
        return Statistics(self.layout, origin, self.counts, sums, squares, products)


def _add_product(total: Floats, left: Floats, right: Floats) -> None:
    """``total += left @ right.T`` with no temporary. BLAS takes the transposes as they lie."""
    if total.size:
        total[...] = blas.dgemm(
            1.0, right.T, left.T, 1.0, total.T, trans_a=True, overwrite_c=True
        ).T


def about_mean(count: Floats, total: Floats, squares: Floats) -> Floats:
    """A sum of squares about its own mean; exactly 0 when only round-off is left."""
    centred = divide(total, -count)
    centred *= total
    centred += squares
    centred[centred <= _CANCELLED * squares] = 0
    return centred


@dataclass(frozen=True)
class Overall:
    """What all the classes together say of each node."""

    n_present: Floats  # by node
    shares: Floats  # by indicator: smoothed level probabilities, and 1 for a presence
    class_means: Floats  # classes × continuous nodes; the overall mean where a class has no value
    variances: Floats  # pooled within the classes; else the total variance; 0 for a constant

    @classmethod
    def of(cls, classes: Sequence[Statistics]) -> "Overall":
        layout, levels = classes[0].layout, classes[0].layout.levels
        counts = np.array([each.counts[0] for each in classes])
        level_counts = counts.sum(axis=0)[: layout.n_levels] + 1
        shares = np.ones(layout.n_indicators)
        shares[: layout.n_levels] = level_counts / levels.spread(levels.sum(level_counts))

        n = counts[:, layout.presence]
        sums = np.array([each.sums[0] for each in classes])
        squares = about_mean(n, sums, np.array([each.squares[0] for each in classes]))
        origins, n_present = np.array([each.origin for each in classes]), n.sum(axis=0)
        means = np.where(n > 0, origins + divide(sums, n), 0)
        class_shares = divide(n, n_present)
        grand_mean = (class_shares * means).sum(axis=0)
        means = np.where(n > 0, means, grand_mean)
        within = divide(squares.sum(axis=0), n_present)
        between = (class_shares * np.square(means - grand_mean)).sum(axis=0)
        noise = np.square(round_off(means))
        variances = np.where(within > noise, within, between * (between > noise))
        n_present = np.concatenate([levels.sum(level_counts - 1), n_present])
        return cls(n_present, shares, means, variances)


@dataclass(frozen=True)
class Smoothed:
    """A class's statistics, about its means and with the pseudo-rows added."""

    statistics: Statistics
    real_counts: Floats  # by indicator, without the pseudo-rows
    smoothing: float


def smoothed(classes: Sequence[Statistics], overall: Overall, smoothing: float) -> list[Smoothed]:
    """Add to each class what `smoothing` rows of an independence model would add on average.

    Those rows have the overall level shares, the class's own means, and the pooled variances.
    """
    result = []
    for statistics, means in zip(classes, overall.class_means, strict=True):
        centred = statistics.about(means)
        if smoothing:
            pseudo_counts = smoothing * overall.shares[:, None]
            centred = replace(centred, counts=centred.counts.copy())
            _add_product(centred.counts, pseudo_counts, overall.shares[:, None])
            _add_product(centred.squares, pseudo_counts, overall.variances[:, None])
        result.append(Smoothed(centred, statistics.counts[0], smoothing))
    return result
