"""`summary`: what there is to say about a fitted model, as text, HTML and data frames."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyrtree.base import Classifier
from pyrtree.cg.classifier import CGTreeClassifier
from pyrtree.cg.estimator import BaseCG
from pyrtree.cg.tuned import CGTreeClassifierCV
from pyrtree.discriminant.lda import LDA
from pyrtree.discriminant.penalized_cv import PenalizedLDACV
from pyrtree.discriminant.penalized_lda import PenalizedDiscriminant
from pyrtree.discriminant.qda import QDA
from pyrtree.display.text import export_text
from pyrtree.formula.classifier import fitted_model
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.forest.classifier import GroupForestClassifier

_MOST_ROWS, _MOST_COLUMNS, _DEEPEST = 30, 14, 6  # that are shown
Part: TypeAlias = str | tuple[str, Any]  # a line of text, or a heading and its table


@dataclass(frozen=True, repr=False)
class Summary:
    """Prints as text, and shows as HTML in a notebook. ``summary["Classes"]`` is a whole table.

    Attributes
    ----------
    title : str
    facts : list of str
    tables : dict from heading to data frame
    tree : str
        A tree's first levels; empty for other models.
    """

    title: str
    facts: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    tree: str = ""

    def __getitem__(self, heading: str) -> pd.DataFrame:
        if heading not in self.tables:
            raise KeyError(f"There is no table {heading!r}. The tables are {list(self.tables)}.")
        return self.tables[heading]

    def _shown(self, write: str) -> Iterator[tuple[str, str]]:
        for heading, table in self.tables.items():
            cut = f" (the first {_MOST_ROWS} of {len(table)})" if len(table) > _MOST_ROWS else ""
            start = table.head(_MOST_ROWS)
            options = {"float_format": "{:.4g}".format, "na_rep": "", "max_cols": _MOST_COLUMNS}
            has_index = table.index.name is not None or table.index.inferred_type != "integer"
            text = getattr(start.where(start.notna(), np.nan), write)(index=has_index, **options)
            yield heading + cut, text if len(table) else "None"

    def __repr__(self) -> str:
        tables = (f"{heading}:\n{text}" for heading, text in self._shown("to_string"))
        return "\n\n".join(filter(None, ["\n".join([self.title, *self.facts]), self.tree, *tables]))

    def _repr_html_(self) -> str:
        facts = "".join(f"<br>{html.escape(fact)}" for fact in self.facts)
        parts = [f"<p><b>{html.escape(self.title)}</b>{facts}</p>"]
        parts += [f"<pre>{html.escape(self.tree)}</pre>"] * bool(self.tree)
        parts += [f"<p><b>{heading}</b></p>{table}" for heading, table in self._shown("to_html")]
        # The classes keep a notebook from reading $ signs in names as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def summary(model: Any) -> Summary:
    """Describe any fitted pyrtree classifier, with or without a formula."""
    inner = fitted_model(model)
    parts = list(_parts(inner))
    facts = [f"Formula: {model.formula}"] if inner is not model else []
    facts += [part for part in parts if isinstance(part, str)]
    tables = {part[0]: pd.DataFrame(part[1]).copy() for part in parts if isinstance(part, tuple)}
    is_tree = isinstance(inner, BaseGroupTree | CARTClassifier)
    title = (
        f"{type(inner).__name__}: {inner.n_samples_fit_} rows, {inner.n_features_in_} columns, "
        f"{len(inner.classes_)} classes"
    )
    tree = export_text(inner, max_depth=_DEEPEST).split("\n", 1)[1].strip() if is_tree else ""
    return Summary(title, facts, tables, tree)


@singledispatch
def _parts(model: Any) -> Iterator[Part]:
    raise TypeError(
        f"summary takes one of pyrtree's classifiers, and {type(model).__name__} is none. "
        "From a pipeline pass pipeline[-1], and from a search its best_estimator_."
    )


def _classes(model: Classifier, **columns: Any) -> Part:
    return "Classes", pd.DataFrame(columns, pd.Index(model.classes_, name="class"))


def _largest_first(importances: pd.DataFrame) -> pd.DataFrame:
    return importances.sort_values("importance", ascending=False, kind="stable")


def _size(model: CARTClassifier | BaseGroupTree) -> str:
    return f"Leaves: {model.get_n_leaves()}; depth: {model.get_depth()}"


@_parts.register
def _(model: LDA) -> Iterator[Part]:
    yield _classes(model, rows=model.class_count_, prior=model.priors_)
    yield "Class means", model.class_means().T
    yield "Coefficients", model.coefficients()
    trace = {"singular value": model.singular_values_, "share": model.explained_variance_ratio_}
    yield "Proportion of trace", pd.DataFrame(trace, model.get_feature_names_out())


@_parts.register
def _(model: QDA) -> Iterator[Part]:
    yield _classes(
        model, rows=model.class_count_, prior=model.priors_, log_determinant=model.log_determinants_
    )
    yield "Class means", model.class_means().T


@_parts.register
def _(model: PenalizedDiscriminant) -> Iterator[Part]:
    coefficients = model.coefficients()
    size = coefficients.abs().max(axis=1).to_numpy()
    yield f"alpha: {model.alpha_:.4g}; columns in use: {np.count_nonzero(size)} of {len(size)}"
    yield _classes(model, prior=model.priors_)
    yield (
        "Coefficients",
        coefficients.iloc[np.argsort(-size, kind="stable")[: np.count_nonzero(size)]],
    )
    if isinstance(model, PenalizedLDACV):
        yield "Tuning", model.cv_results_


@_parts.register
def _(model: BaseGroupLasso) -> Iterator[Part]:
    n_selected, coefficients = len(model.selected_groups_), model.coefficients()
    yield f"alpha: {model.alpha_:.4g}; groups selected: {n_selected} of {len(model.group_names_)}"
    yield f"The coefficients give the log-odds of class {model.classes_[1]}."
    chosen = model.alphas_ == model.alpha_
    groups = {"rank": model.group_ranks_, "sd of log-odds": model.group_norms()[chosen].iloc[0]}
    yield (
        "Groups",
        pd.DataFrame(groups).sort_values("sd of log-odds", ascending=False, kind="stable"),
    )
    yield "Coefficients", coefficients[coefficients != 0].rename("coefficient")
    yield "Fit", model.path()[chosen]


@_parts.register
def _(model: BaseGroupTree) -> Iterator[Part]:
    yield _size(model)
    yield _classes(model, rows=model.tree_.shape.counts[0], weight=model.class_weights_)
    importances = {
        "size": model.group_sizes_,
        "importance": model.group_importances_,
        "corrected": model.corrected_group_importances_,
    }
    yield "Importance", _largest_first(pd.DataFrame(importances))
    if model.pruning_path_ is not None:
        yield "Pruning", model.pruning_path_


@_parts.register
def _(model: GroupForestClassifier) -> Iterator[Part]:
    yield (
        f"Trees: {model._ensemble.shape.n_roots}; shrinkage: {model.shrinkage_:g}; "
        f"temperature: {model.temperature_:.3g}"
    )
    if hasattr(model, "oob_score_"):
        yield f"Out-of-bag error: {1 - model.oob_score_:.2%}"
    yield _classes(model, weight=model.class_weights_, prior=model._calibration.priors)
    if hasattr(model, "oob_importances_"):
        yield "Permutation importance", _largest_first(model.oob_importances_)
    importances = {"size": model.group_sizes_, "importance": model.group_importances_}
    yield "Importance", _largest_first(pd.DataFrame(importances))


@_parts.register
def _(model: CARTClassifier) -> Iterator[Part]:
    yield _size(model)
    yield _classes(model, prior=model.priors_)
    yield "Complexity", model.cp_table_
    yield "Importance", model.variable_importances_.rename_axis("column")
    yield "Splits", model.splits().drop(columns=["column", "cut"])


@_parts.register
def _(model: BaseCG) -> Iterator[Part]:
    yield _classes(model, rows=model.class_count_, prior=model.priors_)
    columns = model.kinds_.to_frame().assign(used=model.support_).rename_axis("column")
    if isinstance(model, CGTreeClassifierCV):
        yield f"Sharing: {model.sharing_:g}; averaging: {model.averaging_}; limit: {model.limit_:g}"
        skewed = columns.index.isin(model.skewed_)
        yield "Columns", columns.assign(skewed=skewed, factor=model.calibration_)
        yield "Edge probabilities", model.edge_probabilities()
        yield "Tuning", model.cv_results_
    else:
        yield "Columns", columns
    yield "Edges", model.edge_statistics()
    if isinstance(model, CGTreeClassifier) and model.selection_path_ is not None:
        yield "Selection", model.selection_path_
