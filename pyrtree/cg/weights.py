"""How much each pair of nodes gains from an edge: its likelihood ratio, and what that costs."""

from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Floats, divide
from pyrtree.cg.statistics import Smoothed, Statistics, about_mean

_NO_GAIN = 1e-14  # of n log n; what round-off makes of a likelihood ratio of 0
_COLLINEAR = 1e-13  # of 1 − r²


@dataclass(frozen=True)
class PairStatistics:
    """Nodes × nodes. Without smoothing, a pair that fits with no residual has an infinite ratio."""

    ratio: Floats  # twice the log likelihood ratio against independence
    contrasts: Floats  # by node: the levels less one, or 1
    mixed_factor: int  # 2 if a mixed edge gives each level a variance, besides a mean
    n_discrete: int
    penalty: float  # for each degree of freedom

    def freedom(self, out: Floats | None = None) -> Floats:
        freedom = np.outer(self.contrasts, self.contrasts, out)
        freedom[: self.n_discrete, self.n_discrete :] *= self.mixed_factor
        freedom[self.n_discrete :, : self.n_discrete] *= self.mixed_factor
        return freedom

    def weights(self, out: Floats | None = None) -> Floats:
        weights = self.freedom(out)
        weights *= -self.penalty
        weights += self.ratio
        return weights


def pair_statistics(smoothed: Smoothed, criterion: str | None, homogeneous: bool) -> PairStatistics:
    statistics, layout = smoothed.statistics, smoothed.statistics.layout
    discrete, continuous = slice(layout.n_discrete), slice(layout.n_discrete, None)
    by_node = layout.level_sums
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
    penalty = {None: 0, "aic": 2, "bic": np.log(max(smoothed.real_counts[0], 1))}[criterion]
    return PairStatistics(ratio, contrasts, 1 if homogeneous else 2, layout.n_discrete, penalty)


def _n_log_n(counts: Floats) -> Floats:
    terms = counts + np.finfo(float).tiny
    return np.multiply(counts, np.log(terms, out=terms), out=terms)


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
        statistics.counts[levels].take(layout.distinct_presence, axis=1),
        statistics.sums[levels],
        statistics.squares[levels],
    )
    n, total, squares = (by_node @ sums for sums in cells)
    overall, within = about_mean(n, total, squares), about_mean(*cells)
    if homogeneous:
        return -n * np.log(np.where(overall > 0, divide(by_node @ within, overall), 1))
    expected = divide(overall, n).repeat(layout.levels.sizes, axis=0)
    expected *= cells[0]
    is_empty = expected == 0
    within[is_empty] = expected[is_empty] = 1
    terms = np.divide(within, expected, out=within)
    return -(by_node @ np.multiply(cells[0], np.log(terms, out=terms), out=terms))


def _continuous_pairs(statistics: Statistics) -> Floats:
    """−n log(1 − r²)."""
    presence = statistics.layout.distinct_presence
    n, sums = statistics.counts[presence][:, presence], statistics.sums[presence]
    spread = np.sqrt(about_mean(n, sums, statistics.squares[presence]))
    scale = divide(spread > 0, spread)
    correlation = statistics.products - divide(sums, n) * sums.T
    correlation *= scale
    correlation *= scale.T
    explained = correlation * correlation.T  # exactly symmetric
    explained[explained > 1 - _COLLINEAR] = 1
    ratio = np.log1p(np.negative(explained, out=explained), out=explained)
    return np.multiply(-n, ratio, out=ratio)
