"""How much each pair of nodes gains from an edge: its likelihood ratio, and what that costs."""

from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Floats, divide, membership
from pyrtree.cg.statistics import Smoothed, Statistics, about_mean

_NO_GAIN = 1e-14  # of n log n; what round-off makes of a likelihood ratio of 0
_COLLINEAR = 1e-13  # of 1 − r²


@dataclass(frozen=True)
class PairStatistics:
    """Nodes × nodes. Without smoothing, a pair that fits with no residual has an infinite ratio."""

    ratio: Floats  # twice the log likelihood ratio against independence
    freedom: Floats
    penalty: float  # for each degree of freedom

    @property
    def weights(self) -> Floats:
        return self.ratio - self.penalty * self.freedom


def pair_statistics(smoothed: Smoothed, criterion: str | None, homogeneous: bool) -> PairStatistics:
    statistics, layout = smoothed.statistics, smoothed.statistics.layout
    discrete, continuous = slice(layout.n_discrete), slice(layout.n_discrete, None)
    by_node = membership(layout.levels.spread(np.arange(layout.n_discrete)), layout.n_discrete)
    ratio = np.empty((layout.n_nodes, layout.n_nodes))
    ratio[discrete, discrete] = _discrete_pairs(statistics, by_node)
    with np.errstate(divide="ignore"):
        ratio[discrete, continuous] = _mixed_pairs(statistics, by_node, homogeneous)
        ratio[continuous, continuous] = _continuous_pairs(statistics)
    ratio[continuous, discrete] = ratio[discrete, continuous].T
    ratio[ratio < _NO_GAIN * statistics.n * np.log(statistics.n + 2)] = 0
    np.fill_diagonal(ratio, 0)

    n_seen = by_node @ (smoothed.real_counts[: layout.n_levels] > 0)
    contrasts = np.concatenate([np.maximum(n_seen - 1, 1), np.ones(len(layout.presence))])
    freedom = np.outer(contrasts, contrasts)
    if not homogeneous:  # a variance for each level, besides a mean
        freedom[discrete, continuous] *= 2
        freedom[continuous, discrete] *= 2
    penalty = {None: 0, "aic": 2, "bic": np.log(max(smoothed.real_counts[0], 1))}[criterion]
    return PairStatistics(ratio, freedom, float(penalty))


def _n_log_n(counts: Floats) -> Floats:
    return counts * np.log(np.maximum(counts, np.finfo(float).tiny))


def _discrete_pairs(statistics: Statistics, by_node: Floats) -> Floats:
    """2 Σ n_ab log(n·n_ab / (n_a·n_b))."""
    n_levels = statistics.layout.n_levels
    cells = statistics.counts[:n_levels, :n_levels]
    margins = (by_node @ cells).T
    margin_terms = by_node @ _n_log_n(margins)
    joint_terms = by_node @ (by_node @ _n_log_n(cells)).T + _n_log_n(by_node @ margins)
    return (joint_terms + joint_terms.T) - 2 * (margin_terms + margin_terms.T)


def _mixed_pairs(statistics: Statistics, by_node: Floats, homogeneous: bool) -> Floats:
    """n log s² − Σ n_a log s_a², where the s_a² are pooled if homogeneous."""
    layout, levels = statistics.layout, slice(statistics.layout.n_levels)
    cells = (
        statistics.counts[levels].take(layout.presence, axis=1),
        statistics.sums[levels],
        statistics.squares[levels],
    )
    n, total, squares = (by_node @ sums for sums in cells)
    overall, within = about_mean(n, total, squares), about_mean(*cells)
    if homogeneous:
        return -n * np.log(np.where(overall > 0, divide(by_node @ within, overall), 1))
    variances = divide(overall, n).repeat(layout.levels.sizes, axis=0)
    expected = cells[0] * variances
    return -(by_node @ (cells[0] * np.log(np.where(expected > 0, divide(within, expected), 1))))


def _continuous_pairs(statistics: Statistics) -> Floats:
    """−n log(1 − r²)."""
    # On complete data every pair has the same rows, so one line of sums serves them all.
    layout = statistics.layout
    presence = layout.presence if layout.is_incomplete.any() else layout.presence[:1]
    n, sums = statistics.counts[presence][:, presence], statistics.sums[presence]
    spread = np.sqrt(about_mean(n, sums, statistics.squares[presence]))
    correlation = divide(statistics.products - divide(sums, n) * sums.T, spread * spread.T)
    explained = np.square(correlation + correlation.T) / 4
    explained[explained > 1 - _COLLINEAR] = 1
    return -n * np.log1p(-explained)
