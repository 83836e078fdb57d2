"""What the out-of-bag rows tell: how far to trust the splits, and which groups matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrtree.arrays import Bools, Floats, Ints, Segments, divide, softmax
from pyrtree.discriminant.temperature import fit_temperature, held_out_sample, log_losses
from pyrtree.trees.forest.ensemble import Ensemble
from pyrtree.trees.forest.growth import Stand
from pyrtree.trees.forest.scores import Inputs, Swap

FLOOR = 0.01  # of its prior; so that a class which gets no vote is not ruled out
_FLATTEST = 10.0


@dataclass(frozen=True)
class Calibration:
    """Averaging and shrinking pull probabilities towards the priors. This pushes them back."""

    priors: Floats
    temperature: float | None

    def evidence(self, votes: Floats) -> Floats:
        return np.log(votes / self.priors + FLOOR)

    def __call__(self, votes: Floats) -> Floats:
        if self.temperature is None:
            return votes
        return softmax(self.evidence(votes) / self.temperature + np.log(self.priors))


def mean_votes(stands: Sequence[Stand], shrinkages: Floats, rows: Ints) -> Floats:
    """Shrinkages × rows × classes: the mean of the trees that did not see the row; else NaN."""
    total, n_trees = 0.0, np.zeros(len(rows))
    for stand in stands:
        leaves, ensemble = stand.leaves[rows], stand.ensemble
        by_node = ensemble.probabilities(ensemble.kept_effects(shrinkages))
        n_votes, ends = (leaves >= 0).sum(axis=1), leaves[leaves >= 0]
        pattern = np.ones(len(ends)), ends, np.concatenate([[0], n_votes.cumsum()])
        ends_in = sparse.csr_array(pattern, (len(rows), len(by_node)))
        total += ends_in @ by_node.reshape(len(by_node), -1)
        n_trees += n_votes
    means = total / np.where(n_trees, n_trees, np.nan)[:, None]
    return means.reshape(len(rows), len(shrinkages), -1).swapaxes(0, 1)


def settle(
    stands: Sequence[Stand], codes: Ints, class_weights: Floats, shrinkages: Floats, calibrate: bool
) -> tuple[float, Calibration]:
    """The strongest of the ascending `shrinkages` whose log loss is within a standard error of
    the least, and its calibration."""
    weighted = np.bincount(codes) * class_weights
    priors, (rows, stands_for) = weighted / weighted.sum(), held_out_sample(codes)
    votes = mean_votes(stands, shrinkages, rows)
    # No tree can know the class of a row that is alone in it.
    has_votes = ~np.isnan(votes[0, :, 0]) & (np.bincount(codes)[codes[rows]] > 1)
    if not has_votes.any():
        return float(shrinkages[0]), Calibration(priors, None)
    codes, log_priors = codes[rows][has_votes], np.log(priors)
    weights = stands_for[has_votes] * class_weights[codes]
    weights /= np.average(class_weights[codes], weights=stands_for[has_votes])

    temperatures, losses = [], []
    for evidence in Calibration(priors, None).evidence(votes[:, has_votes]):
        temperature = (
            fit_temperature(evidence, codes, _FLATTEST, log_priors, weights) if calibrate else None
        )
        temperatures.append(temperature)
        losses.append(weights * log_losses(evidence / (temperature or 1) + log_priors, codes))
    excess = np.array(losses) - min(losses, key=np.sum)
    is_near = excess.sum(axis=1) <= excess.std(axis=1) * np.sqrt(len(codes))
    chosen = np.flatnonzero(is_near)[-1]
    return float(shrinkages[chosen]), Calibration(priors, temperatures[chosen])


@dataclass(frozen=True)
class Permutations:
    """By how much a row's Brier score rises in the trees that did not see it, when a group's values
    are those of another such row."""

    ensemble: Ensemble
    probabilities: Floats  # nodes × classes
    touched: sparse.csr_array  # groups × columns: what permuting a group changes

    def __call__(
        self, centred: Floats, codes: Ints, is_unseen: Bools, seed: np.random.SeedSequence
    ) -> Floats:
        """Groups × rows; NaN for a row that every tree saw."""
        roots, rows = np.nonzero(is_unseen.T)
        inputs, donors = Inputs(centred), _donors(roots, rows, np.random.default_rng(seed))
        leaves = self.ensemble.descend(inputs, rows, roots)
        before, affected = self._losses(leaves, codes[rows]), self._affected(leaves)
        rises = np.zeros((self.touched.shape[0], len(codes)))
        for group, rise in enumerate(rises):
            some = affected.indices[affected.indptr[group] : affected.indptr[group + 1]]
            swap = Swap(self.touched[[group]].toarray()[0], donors[some])
            moved = self.ensemble.descend(inputs, rows[some], roots[some], swap)
            change = self._losses(moved, codes[rows[some]]) - before[some]
            rise += np.bincount(rows[some], change, len(codes))
        n_trees = is_unseen.sum(axis=1)
        return np.where(n_trees, divide(rises, n_trees), np.nan)

    def _losses(self, leaves: Ints, codes: Ints) -> Floats:
        predicted = self.probabilities[leaves]
        return np.square(predicted - np.eye(predicted.shape[1])[codes]).sum(axis=1)

    def _affected(self, leaves: Ints) -> sparse.csr_array:
        """Groups × paths: those that pass a split which the group touches."""
        shape, scores = self.ensemble.shape, self.ensemble.scores
        paths, splits = [leaves[:0]], [leaves[:0]]
        going, nodes = np.arange(len(leaves)), leaves
        while (has_parent := nodes >= shape.n_roots).any():
            going, nodes = going[has_parent], shape.parent[nodes[has_parent]]
            paths.append(going)
            splits.append(self.ensemble.split_number(nodes))
        places, n_splits = (np.concatenate(splits), np.concatenate(paths)), len(scores.widths)
        passes = sparse.csr_array((np.ones(len(places[0]), bool), places), (n_splits, len(leaves)))
        pattern = np.ones(len(scores.columns), bool), scores.columns, scores.bounds
        return (
            self.touched @ sparse.csc_array(pattern, (self.touched.shape[1], n_splits))
        ) @ passes


def _donors(roots: Ints, rows: Ints, random: np.random.Generator) -> Ints:
    """Within each tree, the rows pass their values on round a random circle."""
    order = np.argsort(roots + random.random(len(roots)))
    trees = Segments(np.unique(roots, return_counts=True)[1])
    following = np.arange(1, len(rows) + 1)
    following[trees.stops - 1] = trees.starts
    donors = np.empty_like(rows)
    donors[order] = rows[order[following]]
    return donors
