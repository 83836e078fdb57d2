"""The sums over a class's rows from which every edge weight and every factor follows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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
        weighted = indicators if weights is None else indicators * weights
        self.counts[...] += weighted @ indicators.T
        self.sums[...] += weighted @ centred.T
        self.products[...] += (centred if weights is None else centred * weights) @ centred.T
        self.squares[...] += weighted @ np.square(centred, out=centred).T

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
        presence, shift = self.layout.presence, np.nan_to_num(origin - self.origin)
        sums = self.sums - self.counts[:, presence] * shift
        squares = self.squares - (self.sums + sums) * shift
        products = self.products - (self.sums[presence] * shift[:, None]).T
        products -= sums[presence] * shift[:, None]
        return Statistics(self.layout, origin, self.counts, sums, squares, products)


def about_mean(count: Floats, total: Floats, squares: Floats) -> Floats:
    """A sum of squares about its own mean; exactly 0 when only round-off is left."""
    centred = squares - total * divide(total, count)
    return centred * (centred > _CANCELLED * squares)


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
        means = np.nan_to_num([each.origin for each in classes]) + divide(sums, n)
        means = np.where(n > 0, means, divide((n * means).sum(axis=0), n.sum(axis=0)))
        within = divide(squares.sum(axis=0), n.sum(axis=0))
        deviations = means - divide((n * means).sum(axis=0), n.sum(axis=0))
        between = divide((n * deviations**2).sum(axis=0), n.sum(axis=0))
        noise = np.square(round_off(means))
        variances = np.where(within > noise, within, between * (between > noise))
        n_present = np.concatenate([levels.sum(level_counts - 1), n.sum(axis=0)])
        return cls(n_present, shares, means, variances)


@dataclass(frozen=True)
class Smoothed:
    """A class's statistics, about its means and with the pseudo-rows added."""

    statistics: Statistics
    real_counts: Floats  # by indicator, without the pseudo-rows
    smoothing: float


def smoothed(classes: Sequence[Statistics], smoothing: float) -> list[Smoothed]:
    """Add to each class what `smoothing` rows of an independence model would add on average.

    Those rows have the overall level shares, the class's own means, and the pooled variances.
    """
    overall, result = Overall.of(classes), []
    for statistics, means in zip(classes, overall.class_means, strict=True):
        centred = statistics.about(means)
        if smoothing:
            pseudo_counts = smoothing * overall.shares
            centred = replace(
                centred,
                counts=centred.counts + np.outer(pseudo_counts, overall.shares),
                squares=centred.squares + np.outer(pseudo_counts, overall.variances),
            )
        result.append(Smoothed(centred, statistics.counts[0], smoothing))
    return result
