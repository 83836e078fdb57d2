"""Each kind of model as the R files that predict from it, and the numbers that they need."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from pyrtree.arrays import Floats, Segments, divide
from pyrtree.cg.classifier import CGTreeClassifier
from pyrtree.cg.estimator import BaseCG
from pyrtree.cg.factors import Factors
from pyrtree.cg.tuned import CGTreeClassifierCV
from pyrtree.discriminant.gaussian import log_priors
from pyrtree.discriminant.lda import LDA
from pyrtree.discriminant.penalized_lda import PenalizedDiscriminant
from pyrtree.discriminant.qda import QDA
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.design import Design
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.cart.frames import level_directions
from pyrtree.trees.cart.rules import LEFT, Rules
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.forest.classifier import GroupForestClassifier
from pyrtree.trees.forest.out_of_bag import FLOOR
from pyrtree.trees.nodes import CUT
from pyrtree.trees.structure import STAY


class Export(NamedTuple):
    files: list[str]
    numbers: dict[str, Any]  # positions count from 1


@singledispatch
def export(model: Any) -> Export:
    raise TypeError(
        f"export_r takes one of pyrtree's classifiers, and {type(model).__name__} is none. "
        "From a search, pass its best_estimator_."
    )


def _columns(columns: Columns) -> dict[str, Any]:
    labels = columns.header.labels
    return {
        "keys": tuple(columns.used + 1 if labels is None else map(str, labels[columns.used])),
        "levels": [columns.levels.get(index) for index in range(len(columns.used))],
        "allow_missing": columns.allow_missing,
        "allow_infinite": columns.allow_infinite,
    }


def _design(design: Design) -> dict[str, Any]:
    return {**_columns(design.columns), "source": design.source + 1, "level": design.level + 1}


def _linear(design: Design, centre: Floats, weights: Floats, offsets: Floats) -> Export:
    numbers = {"centre": centre, "weights": weights, "offsets": offsets}
    return Export(["linear.R"], _design(design) | numbers)


@export.register
def _(model: LDA) -> Export:
    centroids = (model.means_ - model.centre_) @ model.scalings_
    offsets = log_priors(model.priors_) - np.square(centroids).sum(axis=1) / 2
    return _linear(model.design_, model.centre_, model.scalings_ @ centroids.T, offsets)


@export.register
def _(model: PenalizedDiscriminant) -> Export:
    centroids = model._standardised.class_means @ model.scalings_
    weights = divide(model.scalings_, model.scale_[:, None]) @ centroids.T
    offsets = log_priors(model.priors_) - np.square(centroids).sum(axis=1) / 2
    temperature = model.temperature_
    return _linear(model.design_, model.centre_, weights / temperature, offsets / temperature)


@export.register
def _(model: BaseGroupLasso) -> Export:
    slopes = model.coef_[0, model._places]
    return _linear(model.design_, 0 * slopes, np.outer(slopes, [0, 1]), model.intercept_ * [0, 1])


@export.register
def _(model: QDA) -> Export:
    offsets = log_priors(model.priors_) - model.log_determinants_ / 2
    densities = [
        {"mean": mean, "scaling": scaling, "offset": offset}
        for mean, scaling, offset in zip(model.means_, model.scalings_, offsets, strict=True)
    ]
    return Export(["quadratic.R"], _design(model.design_) | {"densities": densities})


@export.register
def _(model: BaseGroupTree) -> Export:
    tree, found = model.tree_, model.tree_.searches
    first_columns = tree.groups.starts[found.group].repeat(found.width)
    numbers = {
        "n_trees": 1,
        "cut": CUT,
        "yes_child": tree.shape.yes_child + 1,
        "shares": tree.shape.probabilities,
        "intercept": found.intercept,
        "first_term": found.first_term,
        "n_terms": found.width,
        "column": first_columns + Segments(found.width).places,
        "coefficient": found.terms[:, 0],
        "mean": found.terms[:, 1],
    }
    return Export(["grouped.R"], _design(model.design_) | numbers)


@export.register
def _(model: GroupForestClassifier) -> Export:
    shape, scores = model._ensemble.shape, model._ensemble.scores
    split = np.where(shape.is_split, shape.is_split.cumsum() - 1, -1)
    at_means = Segments(scores.widths).sum(scores.coefficients * scores.means)
    numbers = {
        "n_trees": shape.n_roots,
        "cut": CUT,
        "medians": model._medians,
        "yes_child": shape.yes_child + 1,
        "shares": model._probabilities,
        "intercept": np.append(scores.intercepts + at_means, 0)[split],
        "first_term": scores.bounds[split],
        "n_terms": np.append(scores.widths, 0)[split],
        "column": scores.columns + 1 + scores.is_folded.repeat(scores.widths) * len(model._medians),
        "coefficient": scores.coefficients,
        "mean": scores.means,
        "priors": model._calibration.priors,
        "temperature": model._calibration.temperature,
        "floor": FLOOR,
    }
    return Export(["grouped.R"], _design(model.design_) | numbers)


@export.register
def _(model: CARTClassifier) -> Export:
    tree, columns = model.tree_, model._columns

    def goes_left(answer: int) -> bool | None:
        return None if answer == STAY else bool(answer == LEFT)

    def of_node(rules: Rules, node: int) -> Iterator[dict[str, Any]]:
        for k in range(*rules.node.searchsorted([node, node + 1])):
            if rules.variable[k] in columns.levels:
                sides = {"left": tuple(map(goes_left, level_directions(rules, k, columns)))}
            else:
                sides = {"cut": rules.cut[k], "low_goes_left": rules.low_goes_left[k]}
            yield {"column": rules.variable[k] + 1, **sides}

    kinds = [tree.primaries, tree.surrogates][: 1 + bool(model.use_surrogates)]
    splits = [
        {
            "node": node + 1,
            "left_child": tree.shape.yes_child[node] + 1,
            "rules": [rule for rules in kinds for rule in of_node(rules, node)],
            "majority": (
                goes_left(tree.larger_child[node] if model.use_surrogates == 2 else STAY),
            ),
        }
        for node in np.flatnonzero(tree.shape.is_split).tolist()
    ]
    shares = tree.shape.probabilities[:, model._class_order.argsort()]
    return Export(["cart.R"], _columns(columns) | {"splits": splits, "shares": shares})


def _arcs(factors: Factors, n_discrete: int) -> list[dict[str, Any]]:
    tables, normals = factors.tables, factors.normals
    arcs = [
        {"child": child + 1, "parent": parent + 1, "table": tables.table(k)}
        for k, (child, parent) in enumerate(zip(tables.child, tables.parent, strict=True))
    ]
    for k, (child, parent) in enumerate(zip(normals.child, normals.parent, strict=True)):
        cells = normals.cells[k]
        line = {"slope": normals.slopes[k]} if parent >= n_discrete else {}
        normal = {"mean": normals.means[cells], "sd": normals.usable_sds[cells], **line}
        arcs.append({"child": child + 1, "parent": parent + 1, **normal})
    return arcs


def _nodes(model: BaseCG) -> dict[str, Any]:
    order = model._model.layout.columns + 1
    return _columns(model._model.columns) | {
        "order": order,
        "log_priors": log_priors(model.priors_),
    }


@export.register
def _(model: CGTreeClassifier) -> Export:
    layout, densities = model._model.layout, []
    for density in model._model.densities:
        arcs = _arcs(density.factors, layout.n_discrete)
        parents_first = [arcs[node - 1] for node in density.order]
        densities.append({"centre": density.factors.centre, "arcs": parents_first})
    widths = np.concatenate([layout.levels.sizes, np.full(len(layout.presence), 3)])
    return Export(["arcs.R", "cg.R"], _nodes(model) | {"widths": widths, "densities": densities})


@export.register
def _(model: CGTreeClassifierCV) -> Export:
    averages, n_discrete = model._averages, model._model.layout.n_discrete
    densities = [
        {
            "centre": each.marginals.centre,
            "marginals": _arcs(each.marginals, n_discrete),
            "edges": _arcs(each.conditionals, n_discrete),
            "probability": probabilities[each.child, each.parent],
        }
        for each, probabilities in zip(averages.by_class, averages.probabilities[0], strict=True)
    ]
    lines = [
        {"node": node, "knots": line[0], "scores": line[1]}
        for node, position in enumerate(
            model._model.columns.used[model._model.layout.columns], start=2
        )
        if (line := model._columns.lines.get(position))
    ]
    numbers = {
        "offsets": model.offsets_,
        "lines": lines,
        "limit": model.limit_,
        "factors": model._factors,
        "densities": densities,
    }
    return Export(["arcs.R", "averaged_cg.R"], _nodes(model) | numbers)
