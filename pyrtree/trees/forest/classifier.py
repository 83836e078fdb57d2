"""A random forest of trees that split on groups of columns."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from pyrtree.arrays import Floats, Ints, divide, membership
from pyrtree.evaluation.rises import importance_frame
from pyrtree.parallel import Workers, hired, run_tasks
from pyrtree.trees.forest.copies import originals
from pyrtree.trees.forest.draws import Lottery
from pyrtree.trees.forest.ensemble import Ensemble, smallest_split
from pyrtree.trees.forest.growth import ForestGrower, Stand
from pyrtree.trees.forest.out_of_bag import Permutations, mean_votes, settle
from pyrtree.trees.growth import Stopping
from pyrtree.trees.impurity import Impurity
from pyrtree.trees.nodes import GroupedData
from pyrtree.trees.on_groups import ALPHA, SPLITTER, GroupedClassifier
from pyrtree.trees.rules import Splitter

_GROUPS_PER_ROOT = 1.7  # times the square root of their number: 6 of 12
_STAND_ENTRIES = 2**21  # of trees × rows × drawn columns: worth sending to a worker
_ROWS_FOR_MEDIANS = _ROWS_FOR_A_PILOT = 2000
_PILOT_TREES, _PILOT_MARGIN = 10, 4  # few trees call for more shrinkage than many
_HOW_MANY = [Interval(Integral, 1, None, closed="left"), Interval(RealNotInt, 0, 1, closed="right")]


class GroupForestClassifier(GroupedClassifier):
    """A random forest whose splits are linear scores of randomly drawn groups of columns.

    Each tree grows on the distinct rows of a bootstrap sample. Each node draws some groups, scores
    each by its `splitter`, adds the scores by weight of evidence, and cuts at random between the
    class means. The out-of-bag rows then decide how much the splits of small nodes count, and
    calibrate the probabilities. A missing value takes the node's training mean, and a tie goes to
    the first class. R has no counterpart.

    Parameters
    ----------
    groups : one label per column, or dict from group name to columns, optional
        Groups may overlap and leave columns out. Default: each column is a group.
    n_estimators : int, default 100
    max_groups : int or share, optional
        How many groups each node draws. Default: 1.7 times the square root of their number.
    max_features : int, share or "sqrt", optional
        How many columns a node draws from each of its groups. Default: all.
    splitter : {"diagonal", "lda", "penalized"} or an object, default "diagonal"
    alpha : float, optional
        Both as in `GroupTreeClassifier`.
    combine : bool, default True
        If False, each split uses only the drawn group with the strongest evidence.
    beyond_means : bool, default True
        Where the class means hardly differ, split by a clear difference in spread, or else by a
        clear principal component of one group.
    min_samples_split : int, default 2
    max_depth : int, optional
    shrinkage : float, optional
        A number of rows: the splits of nodes smaller than this lose most of their effect. 0 gives
        plain leaves. Default: chosen by the out-of-bag log loss.
    calibrate : bool, default True
        If False, the probabilities are the plain mean over the trees.
    class_weight : dict or "balanced", optional
        Weighs the classes in the leaves, and in every out-of-bag loss.
    oob_score, oob_importance : bool, default False
        Whether to compute the attributes below that start with ``oob_``.
    n_jobs : int, optional
        As in joblib, whose backend may be Dask. The results do not depend on it.
    progress : bool, default False
        Show a progress bar.
    random_state : int or RandomState, optional

    Attributes
    ----------
    classes_, class_weights_ : arrays, one entry for each class
    group_names_, group_sizes_ : one entry for each group
    shrinkage_, temperature_ : float
    group_importances_ : Series, by group name
        The groups' shares in the splits' Gini gains. The largest is 100.
    oob_decision_function_ : rows × classes
        Probabilities from the trees that did not see the row; NaN if all did.
    oob_score_ : float
        Their accuracy.
    oob_importances_ : data frame, by group name
        How much a tree's Brier score on the rows that it did not see rises when the group is
        permuted; with its standard error, and both per column.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "groups": "no_validation",
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "max_groups": [*_HOW_MANY, None],
        "max_features": [*_HOW_MANY, StrOptions({"sqrt"}), None],
        "splitter": SPLITTER,
        "alpha": ALPHA,
        "min_samples_split": [Interval(Integral, 2, None, closed="left")],
        "max_depth": [Interval(Integral, 0, None, closed="left"), None],
        "shrinkage": [Interval(Real, 0, None, closed="left"), None],
        "class_weight": [dict, StrOptions({"balanced"}), None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "combine": ["boolean"],
        "beyond_means": ["boolean"],
        "calibrate": ["boolean"],
        "oob_score": ["boolean"],
        "oob_importance": ["boolean"],
        "progress": ["boolean"],
    }

    def __init__(
        self,
        groups: Any = None,
        *,
        n_estimators: int = 100,
        max_groups: float | None = None,
        max_features: float | str | None = None,
        splitter: str | Splitter = "diagonal",
        alpha: float | None = None,
        combine: bool = True,
        beyond_means: bool = True,
        min_samples_split: int = 2,
        max_depth: int | None = None,
        shrinkage: float | None = None,
        calibrate: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        oob_score: bool = False,
        oob_importance: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the trees, and settle their leaves on the out-of-bag rows."""
        with self._fitting(X, y) as (table, codes):
            random = check_random_state(self.random_state)
            seeds = np.random.SeedSequence(int(random.randint(2**31 - 1)))
            data = self._centred(self._grouped_data(table, codes))
            stands, shrinkages = self._grow(self._grower(data, random), seeds)
            self._settle(stands, shrinkages, codes)
            for name in ("oob_decision_function_", "oob_score_", "oob_importances_"):
                self.__dict__.pop(name, None)
            if (self.oob_score or self.oob_importance) and all(s.leaves.max() < 0 for s in stands):
                raise ValueError(
                    "Every tree saw every row, so none is out of bag. Grow more trees."
                )
            if self.oob_score:
                self._score_out_of_bag(stands, codes)
            if self.oob_importance:
                self.oob_importances_ = self._permute_out_of_bag(stands, data, seeds)
        return self

    def _centred(self, data: GroupedData) -> GroupedData:
        sample = np.sort(data.values[:: len(data.values) // _ROWS_FOR_MEDIANS + 1], axis=0)
        last = np.maximum(np.count_nonzero(sample == sample, axis=0) - 1, 0)  # NaN sorts last
        middle = np.take_along_axis(sample, np.stack([last // 2, (last + 1) // 2]), axis=0)
        self._medians = np.nan_to_num(middle.mean(axis=0))
        values = np.zeros((len(data.values), len(self._medians) + 1))
        np.subtract(data.values, self._medians, out=values[:, :-1])
        return replace(data, values=values)

    def _grower(self, data: GroupedData, random: np.random.RandomState) -> ForestGrower:
        n_groups = np.array([len(data.groups)])
        max_groups = self.max_groups or int(np.ceil(_GROUPS_PER_ROOT * np.sqrt(n_groups[0])))
        lottery = Lottery(
            data.groups,
            int(_how_many(max_groups, n_groups)[0]),
            _how_many(self.max_features or 1.0, data.groups.sizes),
        )
        rule = self._rule(Impurity("gini", data.class_weights), random)
        stopping = Stopping(self.max_depth, min_rows=self.min_samples_split)
        units = originals(data.values, data.codes)
        return ForestGrower(data, units, lottery, rule, self.combine, self.beyond_means, stopping)

    def _grow(
        self, grower: ForestGrower, seeds: np.random.SeedSequence
    ) -> tuple[list[Stand], Floats]:
        """The trees, and the shrinkages to choose from.

        On large data a few trees go first. The others leave out splits that would be cut off.
        """
        codes, n_trees = grower.data.codes, self.n_estimators
        shrinkages = np.array([0, *2 ** np.arange(1, np.log2(len(codes)) + 2)])
        if self.shrinkage is not None:
            shrinkages = np.array([self.shrinkage], dtype=np.float64)
        with hired(self.n_jobs, self.progress, n_trees, "tree") as workers:
            stands: list[Stand] = []
            if len(codes) >= _ROWS_FOR_A_PILOT and n_trees > _PILOT_TREES and len(shrinkages) > 1:
                stands = self._stands(grower, _PILOT_TREES, seeds, workers)
                pilot, _ = settle(stands, codes, self.class_weights_, shrinkages, self.calibrate)
                shrinkages = shrinkages[shrinkages >= pilot / _PILOT_MARGIN]
                n_trees -= _PILOT_TREES
            min_rows = max(self.min_samples_split, smallest_split(shrinkages[0], len(codes)))
            grower = replace(grower, stopping=replace(grower.stopping, min_rows=min_rows))
            return stands + self._stands(grower, n_trees, seeds, workers), shrinkages

    def _stands(
        self, grower: ForestGrower, n_trees: int, seeds: np.random.SeedSequence, workers: Workers
    ) -> list[Stand]:
        """The trees are shared out by the size of the data alone, so `n_jobs` changes nothing."""
        entries = n_trees * self.n_samples_fit_ * grower.lottery.mean_width
        n_stands = min(-(-entries // _STAND_ENTRIES), n_trees)
        sizes = [len(part) for part in np.array_split(np.arange(n_trees), n_stands)]
        tasks = list(zip(sizes, seeds.spawn(n_stands), strict=True))
        return workers.run(grower.grow, tasks, sizes)

    def _settle(self, stands: list[Stand], shrinkages: Floats, codes: Ints) -> None:
        self.shrinkage_, self._calibration = settle(
            stands, codes, self.class_weights_, shrinkages, self.calibrate
        )
        self.temperature_ = self._calibration.temperature or 1.0

        gini, gains = Impurity("gini", self.class_weights_), np.zeros(len(self.group_names_))
        parts, probabilities = [], []
        for stand in stands:
            ensemble, shape = stand.ensemble, stand.ensemble.shape
            effects = ensemble.kept_effects(np.array([self.shrinkage_]))
            gain = shape.decrease(gini.total(shape.counts.T)) * effects[:, 0]
            gains += stand.credit.T @ gain[shape.is_split]
            part, kept = ensemble.pruned(shape.is_split & (effects[:, 0] > 0))
            parts.append(part)
            probabilities.append(ensemble.probabilities(effects)[kept, 0])
        self._ensemble, order = Ensemble.joined(parts)
        self._probabilities = np.concatenate(probabilities)[order]
        gains = np.maximum(gains, 0)
        self.group_importances_ = self._by_group(100 * divide(gains, gains.max()))

    def _score_out_of_bag(self, stands: list[Stand], codes: Ints) -> None:
        (votes,) = mean_votes(stands, np.array([self.shrinkage_]), np.arange(len(codes)))
        has_votes = ~np.isnan(votes[:, 0])
        votes[has_votes] = self._calibration(votes[has_votes])
        self.oob_decision_function_ = votes
        self.oob_score_ = float((votes.argmax(axis=1) == codes)[has_votes].mean())

    def _permute_out_of_bag(
        self, stands: list[Stand], data: GroupedData, seeds: np.random.SeedSequence
    ) -> pd.DataFrame:
        # A column that several groups share is repeated in the design, and all its copies move.
        source, groups = self.design_.source, data.groups
        copies = membership(source, len(self.design_.columns.used))
        members = membership(groups.spread(np.arange(len(groups))), len(groups)) @ copies.T > 0
        touched = sparse.csr_array(members @ copies > 0)
        permutations = Permutations(self._ensemble, self._probabilities, touched)

        is_unseen = np.hstack([stand.leaves >= 0 for stand in stands])
        shuffled = np.random.default_rng(seeds).permutation(len(data.codes))
        blocks = np.array_split(shuffled, len(shuffled) // 1000 + 1)
        tasks = [
            (data.values[rows, :-1], data.codes[rows], is_unseen[rows], seed)
            for rows, seed in zip(blocks, seeds.spawn(len(blocks)), strict=True)
        ]
        sizes = list(map(len, blocks))
        rises = np.hstack(run_tasks(permutations, tasks, self.n_jobs, self.progress, "row", sizes))
        has_trees = is_unseen[shuffled].any(axis=1)
        weights = self.class_weights_[data.codes[shuffled]][has_trees]
        frame = importance_frame(
            rises[:, has_trees], weights, members.sum(axis=1), self._group_index()
        )
        # A row trains some trees and judges the others, which doubles its sway over the mean.
        frame[["se", "se_per_column"]] *= 2
        return frame

    def predict_proba(self, X: Any) -> Floats:
        """The calibrated mean of the trees' probabilities, rows × `classes_`."""
        matrix = self._matrix(X)
        votes = np.empty((len(matrix), len(self.classes_)))
        for block in self._ensemble.blocks(*matrix.shape):
            leaves = self._ensemble.apply(matrix[block] - self._medians)
            votes[block] = self._probabilities.take(leaves.T, axis=0).mean(axis=0)
        return self._calibration(votes)


def _how_many(wanted: float | str, available: Ints) -> Ints:
    if wanted == "sqrt":
        return np.ceil(np.sqrt(available)).astype(np.intp)
    if isinstance(wanted, Integral):
        return np.minimum(available, int(wanted))
    return np.maximum(float(wanted) * available + 1e-9, 1).astype(np.intp)
