"""A conditional Gaussian classifier that averages over forests, and tunes and calibrates itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Real
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from pyrtree.arrays import Floats, Ints, Segments
from pyrtree.cg import frames
from pyrtree.cg.averaging import Average, edge_indicators, edge_probabilities
from pyrtree.cg.calibration import Calibration, column_factors, common_factor, limited
from pyrtree.cg.estimator import BaseCG
from pyrtree.cg.factors import Rows
from pyrtree.cg.forest import share
from pyrtree.cg.model import Graphs, Model, Settings, varying_nodes
from pyrtree.cg.normal_scores import NormalScores
from pyrtree.cg.stream import Stream
from pyrtree.discriminant.gaussian import log_priors
from pyrtree.discriminant.temperature import held_out_sample
from pyrtree.inputs.folds import read_splits
from pyrtree.inputs.groups import read_pairs
from pyrtree.inputs.table import Table, read_table

MAX_COLUMNS = 2500  # the time grows with their cube
_LIMITS = (3.0, 12.0)  # of the log-odds that one column can give
_STANDARD_ERRORS = 2  # by which a candidate must beat the first; choosing freely adds error

Structures: TypeAlias = Sequence[tuple[float, bool]]  # the sharing, and whether to average
Trial: TypeAlias = tuple[Floats, Ints, Floats]  # some held-out rows: terms, classes and weights


@dataclass(frozen=True)
class _Averages:
    """Every class's averaged log density, for each of some structures."""

    probabilities: Floats  # structures × classes × nodes × nodes
    by_class: list[Average]

    @classmethod
    def fit(cls, graphs: Graphs, structures: Structures) -> "_Averages":
        classes, n_discrete = graphs.smoothed(), graphs.layout.n_discrete
        own_weights, _ = graphs.weights(classes)
        probabilities = np.empty((len(structures), *own_weights.shape))
        for each, (sharing, is_averaged) in zip(probabilities, structures, strict=True):
            weights = share(own_weights, sharing)[: 1 if sharing == 1 else None]
            each[...] = (edge_probabilities if is_averaged else edge_indicators)(
                weights, n_discrete
            )
        by_class = [Average.estimate(each, probabilities[:, k]) for k, each in enumerate(classes)]
        return cls(probabilities, by_class)

    def terms(self, rows: Rows) -> Floats:
        """Classes × structures × nodes × rows."""
        return np.stack([each.contributions(rows) for each in self.by_class])


class CGTreeClassifierCV(BaseCG):
    """The most accurate form of `CGTreeClassifier`, with probabilities that can be taken at face
    value. R has no counterpart.

    Each class's log density is averaged over all its admissible forests, with probabilities
    proportional to exp(½ Σ weights). It is a sum of one term for each column. Each term is limited,
    so that one odd value cannot decide, and multiplied by a calibration factor. Cross-validation
    chooses the sharing, the limit and whether to average, and fits the factors. Variances have
    divisor n, a missing value adds nothing, and a tie goes to the first class.

    Parameters
    ----------
    sharings : list of numbers from 0 to 1, default (1, 0.5, 0)
        The candidates for `CGTreeClassifier`'s `sharing`. The first is kept, with averaging and the
        tighter limit, unless another candidate is better by two standard errors.
    criterion : {"aic", "bic"}, default "aic"
    smoothing : positive float, default 2
    cv : int, splitter, iterable of splits, or one fold id per row, default 5
        A number gives stratified random folds. Not used when `fit` gets a validation set.
    forbidden_edges, categorical_features, priors : as in `CGTreeClassifier`
    random_state : int or RandomState, optional
        Seeds the folds.

    Attributes
    ----------
    classes_, class_count_, priors_, kinds_, support_ : as in `CGTreeClassifier`
    sharing_, averaging_, limit_ : the chosen candidate
    calibration_, offsets_ : Series by column, and array by class
        Each column's factor, and what is added to each class's score.
    skewed_ : list
        The columns that were replaced by normal scores, on which `factors` and `log_densities` are.
    cv_results_ : data frame
        Each candidate's held-out log loss, with one factor for all the columns.
    edges_ : dict from class to a list of (parent, child)
        The most probable forest. It is also what `sample`, `log_densities`, `factors` and
        `edge_statistics` describe. See `edge_probabilities` for the average.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "sharings": ["array-like"],
        "criterion": [StrOptions({"bic", "aic"})],
        "smoothing": [Interval(Real, 0, None, closed="neither")],
        "cv": "no_validation",
        "forbidden_edges": "no_validation",
        "categorical_features": "no_validation",
        "priors": ["array-like", dict, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        sharings: Sequence[float] = (1.0, 0.5, 0.0),
        criterion: str = "aic",
        smoothing: float = 2.0,
        cv: Any = 5,
        forbidden_edges: Any = None,
        categorical_features: Any = None,
        priors: Any = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Tune and calibrate on the validation set, or else by cross-validation."""
        with self._fitting(X, y) as (table, codes):
            sharings = np.asarray(self.sharings, dtype=np.float64)
            if sharings.ndim != 1 or not sharings.size or not (abs(sharings - 0.5) <= 0.5).all():
                raise ValueError(f"sharings must list numbers from 0 to 1, not {self.sharings}.")
            structures = list(product(sharings.tolist(), (True, False)))
            if table.header.n_columns > MAX_COLUMNS:
                raise ValueError(
                    f"X has {table.header.n_columns:,} columns, and averaging over forests takes "
                    f"at most {MAX_COLUMNS:,}. Use fewer, or CGTreeClassifier."
                )
            columns = self._first_stream(table, is_whole=True).columns
            self._columns = NormalScores.of(columns, table)
            self.skewed_ = table.header.keys[list(self._columns.lines)].tolist()
            graphs = self._graphs_of(table, codes)
            self.class_count_ = np.bincount(codes).astype(np.float64)
            self.priors_ = self._resolve_priors()

            if self._has_validation_set(X_val, y_val):
                trials = [self._validate(graphs, structures, read_table(X_val), y_val)]
            else:
                trials = list(self._cross_validate(table, codes, structures))
            held_out = (np.concatenate(each, axis=-1) for each in zip(*trials, strict=True))
            factors, self.offsets_, _ = self._choose(structures, *held_out)

            self._averages = _Averages.fit(graphs, [(self.sharing_, self.averaging_)])
            self._graphs = replace(graphs, settings=replace(graphs.settings, sharing=self.sharing_))
            self._model = Model.fit(self._graphs, self.classes_)
            self._factors = np.concatenate([[0], factors[graphs.layout.columns]])
            in_use = factors * self.support_
            self.calibration_ = pd.Series(in_use, table.header.keys, name="factor")
        return self

    def _graphs_of(self, table: Table, codes: Ints) -> Graphs:
        forbidden = read_pairs(self.forbidden_edges, table.header, "forbidden_edges")
        stream = Stream.start(self._columns, len(self.classes_)).absorbing(table, codes, None)
        settings = Settings(True, self.criterion, False, self.smoothing, 0.0, forbidden)
        return Graphs(stream, varying_nodes(stream), settings)

    def _validate(self, graphs: Graphs, structures: Structures, table: Table, y: Any) -> Trial:
        codes = self._known_codes(y, len(table), "y_val")
        if codes.min() == codes.max():
            raise ValueError("y_val has only one class, so it cannot tell one model from another.")
        rows, weights = held_out_sample(codes)
        return self._terms(graphs, structures, table.rows(rows)), codes[rows], weights

    def _cross_validate(self, table: Table, codes: Ints, structures: Structures) -> Iterator[Trial]:
        """Rows of a class that their fold never saw are left out."""
        splits = read_splits(self.cv, codes, check_random_state(self.random_state))
        folds = Segments(np.array([len(held_out) for _, held_out in splits]))
        weights = np.zeros(folds.stops[-1])
        sample, stands_for = held_out_sample(np.concatenate([codes[rows] for _, rows in splits]))
        weights[sample] = stands_for
        for k, (training, held_out) in enumerate(splits):
            is_scored = (weights[folds[k]] > 0) & np.isin(codes[held_out], codes[training])
            if (rows := held_out[is_scored]).size:
                graphs = self._graphs_of(table.rows(training), codes[training])
                terms = self._terms(graphs, structures, table.rows(rows))
                yield terms, codes[rows], weights[folds[k]][is_scored]
        no_terms = np.zeros((len(self.classes_), len(structures), self.n_features_in_, 0))
        yield no_terms, codes[:0], weights[:0]

    def _terms(self, graphs: Graphs, structures: Structures, table: Table) -> Floats:
        """Classes × structures × columns × rows; 0 for a column that these graphs leave out."""
        layout = graphs.layout
        rows = Rows(layout.node_values(graphs.stream.columns.encode(table)), layout.n_discrete)
        terms = np.zeros((len(self.classes_), len(structures), self.n_features_in_, len(table)))
        terms[:, :, layout.columns] = _Averages.fit(graphs, structures).terms(rows)[:, :, 1:]
        return terms

    def _choose(
        self, structures: Structures, terms: Floats, codes: Ints, weights: Floats
    ) -> Calibration:
        """Settle on a candidate, and calibrate each of its columns."""
        candidates = list(product(_LIMITS, range(len(structures))))
        fits = [
            common_factor(limited(terms[:, k], limit), codes, weights) for limit, k in candidates
        ]
        factors = [fit.factors[0] for fit in fits]
        losses = np.array([fit.losses / weights.mean() if len(codes) else [0] for fit in fits])
        gains = losses[0] - losses
        errors = gains.std(axis=1) / np.sqrt(losses.shape[1])
        best = np.round(gains.mean(axis=1) - _STANDARD_ERRORS * errors, 9).argmax()

        self.limit_, structure = candidates[best]
        self.sharing_, self.averaging_ = structures[structure]
        self.cv_results_ = pd.DataFrame(
            [(*structures[structure], limit) for limit, structure in candidates],
            columns=["sharing", "averaging", "limit"],
        ).assign(factor=factors, log_loss=losses.mean(axis=1), se_of_difference=errors)
        evidence = limited(terms[:, structure], self.limit_)
        return column_factors(evidence, codes, weights, factors[best])

    def _calibrated_terms(self, table: Table) -> Iterator[Floats]:
        for rows in self._model.blocks(table):
            yield limited(self._averages.terms(rows)[:, 0], self.limit_) * self._factors[:, None]

    def _log_joint(self, X: Any) -> Floats:
        scores = [terms.sum(axis=1) for terms in self._calibrated_terms(read_table(X))]
        return np.hstack(scores).T + self.offsets_ + log_priors(self.priors_)

    def contributions(self, X: Any) -> pd.DataFrame:
        """Each column's limited and calibrated term in each class's score: rows × (class, column).

        ``terms[a] - terms[b]`` is what each column adds to the log-odds of class a against b.
        """
        table = read_table(X)
        blocks = self._calibrated_terms(table)
        return frames.contribution_frame(self._model, self.classes_, table, blocks)

    def edge_probabilities(self) -> pd.DataFrame:
        """Each class's likely edges, with the share of the average that has them."""
        return frames.probability_frame(self._model, self.classes_, self._averages.probabilities[0])
