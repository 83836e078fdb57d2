"""Averaging over all the admissible forests, each with a probability proportional to exp(½ Σ w)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrtree.arrays import Floats, Ints
from pyrtree.cg.factors import Factors, Rows
from pyrtree.cg.forest import as_edges, heaviest_forests
from pyrtree.cg.statistics import Smoothed

_EXACT_UP_TO, _EASING = 100, 40  # of ½ w; no double could hold the exponentials of large weights
_LARGEST = 1e8
_UNLIKELY, _TIE = 1e-4, 1e-6
_EDGES_PER_NODE = 12  # bounds the cost of a prediction


def edge_probabilities(weights: Floats, n_discrete: int) -> Floats:
    """... × nodes × nodes: the probability that the forest has each edge. Node 0 has none.

    Only each node's likeliest edges are kept.

    The edges between discrete nodes form a spanning tree with node 0, and so do the other edges
    once the discrete nodes are merged with it. By Kirchhoff's theorem, an edge's probability is
    its conductance times the effective resistance between its ends.
    """
    half = weights / 2
    excess = np.clip(half - _EXACT_UP_TO, 0, _LARGEST)
    conductances = np.exp(np.minimum(half, _EXACT_UP_TO) + _EASING * np.log1p(excess / _EASING))
    conductances[..., 0, :] = conductances[..., :, 0] = 1
    merged = conductances[..., n_discrete - 1 :, n_discrete - 1 :].copy()
    merged[..., 0] = conductances[..., n_discrete - 1 :, :n_discrete].sum(axis=-1)

    place = np.maximum(np.arange(weights.shape[-1]) - n_discrete + 1, 0)
    resistances = _resistances(merged)[..., place[:, None], place]
    discrete = ..., slice(n_discrete), slice(n_discrete)
    resistances[discrete] = _resistances(conductances[discrete].copy())
    resistances[..., 0, :] = resistances[..., :, 0] = 0
    return _likeliest(np.clip(conductances * resistances, 0, 1))


def _likeliest(probabilities: Floats) -> Floats:
    least = np.sort(probabilities, axis=-1)[..., -_EDGES_PER_NODE:][..., :1]
    is_likely = probabilities >= np.maximum(least * (1 - _TIE), _UNLIKELY)
    return probabilities * (is_likely | is_likely.swapaxes(-1, -2))


def edge_indicators(weights: Floats, n_discrete: int) -> Floats:
    """Classes × nodes × nodes: the same, when the heaviest forest is taken as certain."""
    n_nodes = weights.shape[-1]
    (parents,) = heaviest_forests(weights, n_discrete, np.ones((1, n_nodes), dtype=bool))
    return as_edges(parents)


def _resistances(conductances: Floats) -> Floats:
    """Between all pairs of nodes, from the lower triangle of the conductances, which is used up.

    Inverting the Laplacian would lose every digit. So the nodes are taken out one by one, which
    needs no subtraction, and then put back.
    """
    n_nodes = conductances.shape[-1]
    shares, totals = np.zeros_like(conductances), np.ones(conductances.shape[:-1])
    for k in range(n_nodes - 1, 0, -1):
        through_later = conductances[..., None, k + 1 :, k] @ shares[..., k + 1 :, :k]
        conductances[..., k, :k] += through_later[..., 0, :]
        totals[..., k] = conductances[..., k, :k].sum(axis=-1)
        shares[..., k, :k] = conductances[..., k, :k] / totals[..., k, None]
    resistances = np.zeros_like(conductances)
    for k in range(1, n_nodes):
        own = shares[..., k, None, :k]
        mean = (own @ resistances[..., :k, :k])[..., 0, :]
        spread = (own[..., 0, :] * mean).sum(axis=-1, keepdims=True) / 2
        resistances[..., k, :k] = resistances[..., :k, k] = 1 / totals[..., k, None] + mean - spread
    return resistances


@dataclass(frozen=True)
class Average:
    """One class's log density, averaged over its forests, for several sets of edge probabilities.

    A forest's log density is the sum of log f(x) over its nodes and of log f(x | z) − log f(x) over
    its edges. An edge's term is shared by its two ends, and is 0 if either is missing.
    """

    marginals: Factors
    conditionals: Factors
    child: Ints  # by edge, as is the next
    parent: Ints
    credit: sparse.csr_array  # (sets × nodes) × edges: half the probability, at each end

    @classmethod
    def estimate(cls, smoothed: Smoothed, probabilities: Floats) -> "Average":
        n_sets, n_nodes, _ = probabilities.shape
        is_likely = np.tril(probabilities > 0)
        child, parent = np.nonzero(is_likely.any(axis=0))
        which, edge = np.nonzero(is_likely[:, child, parent])
        halves = probabilities[which, child[edge], parent[edge]] / 2
        ends = which * n_nodes + np.stack([child[edge], parent[edge]])
        entries = np.tile(halves, 2), (ends.ravel(), np.tile(edge, 2))
        nodes = np.arange(1, n_nodes)
        return cls(
            Factors.estimate(smoothed, nodes, 0 * nodes),
            Factors.estimate(smoothed, child, parent),
            child,
            parent,
            sparse.csr_array(entries, (n_sets * n_nodes, len(child))),
        )

    def contributions(self, rows: Rows) -> Floats:
        """Sets × nodes × rows."""
        alone = np.zeros(rows.values.shape)
        alone[1:] = self.marginals.log_terms(rows)
        with np.errstate(invalid="ignore"):
            together = self.conditionals.log_terms(rows) - alone[self.child]
        if rows.incomplete.size:
            together[rows.is_missing[self.parent]] = 0
        return (self.credit @ together).reshape(-1, *alone.shape) + alone
