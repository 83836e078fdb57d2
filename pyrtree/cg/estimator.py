"""What both conditional Gaussian classifiers share: the columns' kinds, and reading a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.exceptions import NotFittedError

from pyrtree.arrays import Bools, Floats, softmax
from pyrtree.base import Classifier
from pyrtree.cg import frames
from pyrtree.cg.model import Graphs, Model
from pyrtree.cg.stream import Stream
from pyrtree.inputs.discrete import DiscreteColumns
from pyrtree.inputs.groups import read_columns
from pyrtree.inputs.labels import class_codes
from pyrtree.inputs.seeds import read_seed
from pyrtree.inputs.table import Table, read_table
from pyrtree.messages import listed

_ROWS_TO_JUDGE_TEXT = 10_000  # a stream need not end before an identifier is named


class BaseCG(Classifier):
    takes_missing_values = True
    categorical_features: Any
    priors: Any
    class_count_: Floats
    _graphs: Graphs

    def _first_stream(self, table: Table, is_whole: bool) -> Stream:
        declared = self.categorical_features
        if declared is not None:
            declared = read_columns(declared, table.header, "categorical_features")
        self._discrete = DiscreteColumns.learn(table, type(self).__name__, declared)
        self._is_weighted = self._knows_all_classes = False
        self._check_texts(is_whole)
        return Stream.start(self._discrete.columns, len(self.classes_))

    def _check_texts(self, is_whole: bool) -> None:
        if is_whole or self._discrete.n_rows >= _ROWS_TO_JUDGE_TEXT:
            self._discrete.refuse_false_factors()

    # After partial_fit these two wait for their first use: the chunks so far may not suffice.
    @cached_property
    def _model(self) -> Model:
        with self._with_the_rows_so_far():
            self._check_texts(is_whole=True)
            return Model.fit(self._graphs, self.classes_)

    @cached_property
    def priors_(self) -> Floats:
        with self._with_the_rows_so_far():
            return self._resolve_priors()

    @contextmanager
    def _with_the_rows_so_far(self) -> Iterator[None]:
        """As a NotFittedError, a shortfall does not stop `dir` or a notebook's display."""
        self._check_fitted()
        try:
            yield
        except ValueError as error:
            raise NotFittedError(str(error)) from error

    def _resolve_priors(self) -> Floats:
        if self.priors is None:
            return self.class_count_ / self.class_count_.sum()
        priors = self._read_priors(self.priors)
        if (is_empty := (priors > 0) & (self.class_count_ == 0)).any():
            raise ValueError(f"Class {listed(self.classes_[is_empty])} has a prior, but no rows.")
        return priors

    def _matrix(self, X: Any) -> Floats:
        return self._model.columns.encode(read_table(X))

    def log_densities(self, X: Any) -> Floats:
        """Rows × `classes_`: the log density of the columns in `support_` that each row has."""
        model = self._model
        blocks = [
            [density.log_density(rows) for density in model.densities]
            for rows in model.blocks(read_table(X))
        ]
        return np.concatenate(blocks, axis=1).T

    def _log_joint(self, X: Any) -> Floats:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> Floats:
        """Posterior probabilities, rows × `classes_`."""
        return softmax(self._log_joint(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Their logarithms, which keep their digits where the probabilities round to 0 or 1."""
        return log_softmax(self._log_joint(X), axis=1)

    def sample(
        self, n_samples: int = 1, *, label: Any = None, random_state: Any = None
    ) -> tuple[Any, NDArray[Any]]:
        """Draw X and y from the model: classes by the priors, or only the class `label`.

        X is a frame if the training data was. Columns that selection dropped are missing.
        """
        model, random = self._model, read_seed(random_state)
        if not isinstance(n_samples, Integral) or n_samples < 0:
            raise ValueError(f"n_samples must be a whole number of rows, not {n_samples!r}.")
        if label is None:
            codes = random.choice(len(self.classes_), n_samples, p=self.priors_)
        else:
            codes = class_codes(np.array([label], dtype=object), self.classes_, "label")
            if not self.class_count_[codes[0]]:
                raise ValueError(f"Class {label!r} has no rows, so there is nothing to draw from.")
            codes = codes.repeat(n_samples)
        by_node = np.empty((model.layout.n_nodes, n_samples))
        for code in np.unique(codes):
            is_drawn = codes == code
            by_node[:, is_drawn] = model.densities[code].sample(is_drawn.sum(), random)
        X = frames.sample_frame(model, by_node)
        return X.to_numpy() if model.columns.header.labels is None else X, self.classes_[codes]

    @property
    def edges_(self) -> dict[Any, list[tuple[Any, Any]]]:
        model = self._model
        labels, nodes = frames.node_labels(model), model.layout.columns.argsort() + 1
        return {
            label: [(labels[each.parent[n]], labels[n]) for n in nodes if each.parent[n]]
            for label, each in zip(self.classes_.tolist(), model.densities, strict=True)
        }

    @property
    def support_(self) -> Bools:
        used = self._model.columns.used
        return np.isin(np.arange(self.n_features_in_), used)

    @property
    def kinds_(self) -> pd.Series:
        self._check_fitted()
        return frames.kinds(self._graphs.stream)

    def edge_statistics(self, all_pairs: bool = False) -> pd.DataFrame:
        """Each class's edges, heaviest first: likelihood ratio, degrees of freedom and weight.

        The weight is the class's own, before `sharing`. `all_pairs` lists every pair of columns.
        """
        return frames.edge_frame(self._model, self.classes_, all_pairs)

    def factors(self) -> pd.DataFrame:
        """The parameters of each column's distribution given its parent, class by class.

        A discrete column has a `probability` for each `level`. A continuous one is normal with
        mean ``intercept + slope * parent`` and `sd`. Both depend on a discrete `parent_level`.
        """
        return frames.factor_frame(self._model, self.classes_, self._model.densities)
