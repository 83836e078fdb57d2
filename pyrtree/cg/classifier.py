"""Tree-structured discriminant analysis for mixed data."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.utils._param_validation import Interval, StrOptions

from pyrtree.arrays import Bools, Floats, Ints, softmax
from pyrtree.base import Classifier
from pyrtree.cg import frames
from pyrtree.cg.model import REMEDY, Graphs, Model, Settings, varying_nodes
from pyrtree.cg.selection import Selection
from pyrtree.cg.stream import Stream
from pyrtree.discriminant.gaussian import log_priors
from pyrtree.inputs.discrete import DiscreteColumns
from pyrtree.inputs.groups import read_columns, read_pairs
from pyrtree.inputs.labels import class_codes, merged_classes, read_labels
from pyrtree.inputs.row_weights import weighed_rows
from pyrtree.inputs.seeds import read_seed
from pyrtree.inputs.table import Table, read_table
from pyrtree.messages import listed

_ROWS_TO_JUDGE_TEXT = 10_000  # a stream need not end before an identifier is named


class CGTreeClassifier(Classifier):
    """Eslava-Gómez and Pérez de la Cruz's (2024) discriminant analysis for mixed data.

    Each class has a forest over the columns, the one of largest total edge weight in which no
    path joins two discrete columns through continuous ones alone. Its density is the product of
    each column's distribution given its parent: a table, or a normal with a mean and variance for
    each level, or a regression line. A tie between classes goes to the first.

    In R this is ``gRapHD::minForest`` and ``bnlearn::bn.fit``, class by class. ``smoothing=0``
    gives their numbers, with variance divisors n − 1, and n − 2 for a line; else the divisor is n.

    Missing values are summed or integrated out when predicting. When fitting, each pair of columns
    uses the rows that have both. Constant columns are left out.

    Parameters
    ----------
    structure : {"forest", "tree", "empty"}, default "forest"
        An edge's weight is its likelihood ratio, less the `criterion`'s penalty in a forest.
        "empty" has no edges: it is naive Bayes.
    criterion : {"bic", "aic"}, default "bic"
    homogeneous : bool, default False
        Weigh a discrete-continuous edge as if all levels had one variance, as gRapHD does by
        default. The fitted factor has a variance for each level either way.
    smoothing : float, default 2
        How many pseudo-rows of an independence model each class gets. They keep every posterior
        finite. With 0, an error is raised where R would give NaN.
    sharing : float from 0 to 1, default 0
        A class's forest is chosen by its own weights plus this times the other classes'. With 1
        they all have one structure: with ``structure="tree"``, tree-augmented naive Bayes.
    selection : {None, "backward"}
        Drop columns one at a time while that lowers the cross-entropy of the training rows.
    forbidden_edges : list of pairs of columns, optional
    categorical_features : list of columns or boolean mask, optional
        The numeric columns that are discrete. Default: those with two values. Categorical, text
        and boolean columns always are.
    priors : dict or array-like, optional
        Class probabilities, by class or in the order of `classes_`. Default: the class shares.

    Attributes
    ----------
    classes_, class_count_, priors_ : arrays, one entry for each class
    edges_ : dict from class to a list of (parent, child)
        Columns go by name, or by position if X was an array. See also `edge_statistics`.
    kinds_ : Series
        Each column's kind: "discrete", "continuous" or "constant".
    support_ : boolean array
        The columns that the model uses.
    selection_path_ : data frame, or None without selection
        Each column that was dropped, and the loss after that.
    """

    takes_missing_values = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "structure": [StrOptions({"forest", "tree", "empty"})],
        "criterion": [StrOptions({"bic", "aic"})],
        "homogeneous": ["boolean"],
        "smoothing": [Interval(Real, 0, None, closed="left")],
        "sharing": [Interval(Real, 0, 1, closed="both")],
        "selection": [StrOptions({"backward"}), None],
        "forbidden_edges": "no_validation",
        "categorical_features": "no_validation",
        "priors": ["array-like", dict, None],
    }

    def __init__(
        self,
        structure: str = "forest",
        *,
        criterion: str = "bic",
        homogeneous: bool = False,
        smoothing: float = 2.0,
        sharing: float = 0.0,
        selection: str | None = None,
        forbidden_edges: Any = None,
        categorical_features: Any = None,
        priors: Any = None,
    ) -> None:
        self.structure = structure
        self.criterion = criterion
        self.homogeneous = homogeneous
        self.smoothing = smoothing
        self.sharing = sharing
        self.selection = selection
        self.forbidden_edges = forbidden_edges
        self.categorical_features = categorical_features
        self.priors = priors

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn each class's forest and factors. A weight of 3 counts as three rows."""
        with self._fitting(X, y) as (table, codes):
            rows = weighed_rows(table, codes, sample_weight)
            self._absorb(self._first_stream(rows[0], is_whole=True), *rows)
            self._is_weighted |= len(rows[0]) < len(table)
            if self.selection and len(rows[0]):
                self._select(*rows)
            self._model = Model.fit(self._graphs, self.classes_)
            self.priors_ = self._resolve_priors()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a chunk of rows. The model is then the one that `fit` gives on all the rows so far.

        New levels may turn up in any chunk, and so may new classes unless `classes` lists them all.
        """
        with self._all_or_nothing():
            if self.selection:
                raise ValueError("Backward selection needs all the rows at once: use fit.")
            table = read_table(X)
            labels = read_labels(y, len(table))
            known = getattr(self, "classes_", labels[:0])
            if classes is not None:
                self.classes_ = merged_classes(known, read_labels(classes, len(classes), "classes"))
            elif not getattr(self, "_knows_all_classes", False):
                self.classes_ = merged_classes(known, labels)
            rows = weighed_rows(table, class_codes(labels, self.classes_), sample_weight)
            if len(known):
                self.n_samples_fit_ += len(table)
                self._absorb(self._next_stream(rows[0], known), *rows)
            else:
                self._remember(table, y)
                self._absorb(self._first_stream(rows[0], is_whole=False), *rows)
            self._is_weighted |= len(rows[0]) < len(table)
            self._knows_all_classes |= classes is not None
        return self

    def _first_stream(self, table: Table, is_whole: bool) -> Stream:
        declared = self.categorical_features
        if declared is not None:
            declared = read_columns(declared, table.header, "categorical_features")
        self._discrete = DiscreteColumns.learn(table, type(self).__name__, declared)
        self._is_weighted = self._knows_all_classes = False
        self._check_texts(is_whole)
        return Stream.start(self._discrete.columns, len(self.classes_))

    def _next_stream(self, table: Table, old_classes: NDArray[Any]) -> Stream:
        self._discrete = self._discrete.updated(table)
        self._check_texts(is_whole=False)
        old_class = np.full(len(self.classes_), -1)
        old_class[class_codes(old_classes, self.classes_)] = np.arange(len(old_classes))
        return self._graphs.stream.widened(self._discrete.columns, old_class)

    def _check_texts(self, is_whole: bool) -> None:
        if is_whole or self._discrete.n_rows >= _ROWS_TO_JUDGE_TEXT:
            self._discrete.refuse_false_factors()

    def _absorb(self, stream: Stream, table: Table, codes: Ints, weights: Floats | None) -> None:
        settings = Settings(
            has_edges=self.structure != "empty",
            criterion=None if self.structure == "tree" else self.criterion,
            homogeneous=self.homogeneous,
            smoothing=self.smoothing,
            sharing=self.sharing,
            forbidden=read_pairs(self.forbidden_edges, stream.columns.header, "forbidden_edges"),
        )
        stream = stream.absorbing(table, codes, weights)
        self._graphs: Graphs = Graphs(stream, varying_nodes(stream), settings)
        self._is_weighted |= weights is not None
        self.class_count_ = np.array([each.n for each in stream.classes])
        self.selection_path_: pd.DataFrame | None = None
        for outdated in ("_model", "priors_"):
            self.__dict__.pop(outdated, None)

    def _select(self, table: Table, codes: Ints, weights: Floats | None) -> None:
        graphs, priors = self._graphs, self._resolve_priors()
        if not self.smoothing:
            Model.fit(graphs, self.classes_)  # the loss needs a model to start from
        layout, columns, classes = graphs.layout, graphs.stream.columns, graphs.smoothed()
        values = layout.node_values(columns.encode(table))
        # No choice of columns can help the rows of a class that the priors rule out.
        counted = np.where(priors[codes] > 0, 1.0 if weights is None else weights, 0.0)
        edge_weights, _ = graphs.weights(classes)
        selection = Selection(classes, edge_weights, log_priors(priors), values, codes, counted)
        (_, *dropped), losses = zip(*selection.backward(), strict=True)
        names = columns.header.keys[layout.columns[np.array(dropped, dtype=np.intp) - 1]]
        self.selection_path_ = pd.DataFrame(
            {"dropped": pd.Series([None, *names], dtype=object), "loss": losses}
        )
        self._graphs = replace(graphs, nodes=np.delete(graphs.nodes, dropped))

    # After partial_fit these two wait for their first use: the chunks so far may not suffice.
    @cached_property
    def _model(self) -> Model:
        self._check_fitted()
        self._check_texts(is_whole=True)
        return Model.fit(self._graphs, self.classes_)

    @cached_property
    def priors_(self) -> Floats:
        self._check_fitted()
        return self._resolve_priors()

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

    def predict_proba(self, X: Any) -> Floats:
        """Posterior probabilities, rows × `classes_`."""
        return softmax(self._log_joint(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Their logarithms, which keep their digits where the probabilities round to 0 or 1."""
        return log_softmax(self._log_joint(X), axis=1)

    def _log_joint(self, X: Any) -> Floats:
        joint = self.log_densities(X) + log_priors(self.priors_)
        if (impossible := np.flatnonzero(~np.isfinite(joint.max(axis=1)))).size:
            row = read_table(X).rows(impossible[:1])
            terms = frames.contribution_frame(self._model, self.classes_, row).iloc[0]
            culprits = terms.index[~np.isfinite(terms)].unique("column")
            remedy = "Its values are too far from the training data." if self.smoothing else REMEDY
            raise ValueError(
                f"Every class gives density 0 to {len(impossible)} rows, where R would give NaN. "
                f"In the one at position {impossible[0]}, see column {listed(culprits)}. {remedy}"
            )
        return joint

    def contributions(self, X: Any) -> pd.DataFrame:
        """Each column's term in each class's log density: rows × (class, column).

        ``terms[a] - terms[b]`` is what each column adds to the log-odds of class a against b.
        A missing column contributes 0.
        """
        return frames.contribution_frame(self._model, self.classes_, read_table(X))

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
