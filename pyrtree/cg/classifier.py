"""Tree-structured discriminant analysis for mixed data."""

from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval, StrOptions

from pyrtree.arrays import Floats, Ints
from pyrtree.cg import frames
from pyrtree.cg.estimator import BaseCG
from pyrtree.cg.model import REMEDY, Graphs, Model, Settings, varying_nodes
from pyrtree.cg.selection import Selection
from pyrtree.cg.stream import Stream
from pyrtree.discriminant.gaussian import log_priors
from pyrtree.inputs.groups import read_pairs
from pyrtree.inputs.labels import class_codes, merged_classes, read_labels
from pyrtree.inputs.row_weights import weighed_rows
from pyrtree.inputs.table import Table, read_table
from pyrtree.messages import listed


class CGTreeClassifier(BaseCG):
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
        self._store(locals())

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

    def _next_stream(self, table: Table, old_classes: NDArray[Any]) -> Stream:
        self._discrete = self._discrete.updated(table)
        self._check_texts(is_whole=False)
        old_class = np.full(len(self.classes_), -1)
        old_class[class_codes(old_classes, self.classes_)] = np.arange(len(old_classes))
        return self._graphs.stream.widened(self._discrete.columns, old_class)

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
        self._graphs = Graphs(stream, varying_nodes(stream), settings)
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

    def _log_joint(self, X: Any) -> Floats:
        joint = self.log_densities(X) + log_priors(self.priors_)
        if (impossible := np.flatnonzero(~np.isfinite(joint.max(axis=1)))).size:
            row = read_table(X).rows(impossible[:1])
            terms = self._contributions(row).iloc[0]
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
        return self._contributions(read_table(X))

    def _contributions(self, table: Table) -> pd.DataFrame:
        model = self._model
        blocks = (
            np.stack([density.contributions(rows) for density in model.densities])
            for rows in model.blocks(table)
        )
        return frames.contribution_frame(model, self.classes_, table, blocks)
