"""CARTClassifier against rpart."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyrtree.arrays import Ints
from pyrtree.inputs.folds import fold_numbers
from pyrtree.inputs.groups import read_costs
from pyrtree.inputs.labels import class_codes, read_loss
from pyrtree.r.checks.check import TOLERANCE, Case, Check
from pyrtree.r.errors import RUnavailableError
from pyrtree.r.quantities import Quantity
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.cart.frames import all_rules, level_directions
from pyrtree.trees.cart.rules import LEFT, RIGHT
from pyrtree.trees.structure import STAY

_DIRECTION_IN_R = {LEFT: 1, STAY: 2, RIGHT: 3}
_ROUNDED = (
    "The last bits of the weights, which both sides rounded away: with them, R's information "
    "criterion passes over some cuts."
)
_CONTROLS_IN_R = {
    "cp": "cp",
    "min_samples_split": "minsplit",
    "min_samples_leaf": "minbucket",
    "max_depth": "maxdepth",
    "max_competitors": "maxcompete",
    "max_surrogates": "maxsurrogate",
    "use_surrogates": "usesurrogate",
    "surrogate_style": "surrogatestyle",
}


def check_cart(model: CARTClassifier, case: Case) -> Check:
    _refuse_other_search(model)
    order = model._class_order
    table, (folds, unchecked) = model.cp_table_.to_numpy(), _folds(model, case)
    quantities = [*_nodes(model), *_splits(model), _close("cp_table", table[:, :3])]
    if folds is not None:
        quantities.append(
            replace(_close("held_out_errors", table[:, 3:]), decides_predictions=False)
        )
    quantities += [
        _close("probabilities", model.predict_proba(case.X_test)[:, order]),
        Quantity("labels", class_codes(model.predict(case.X_test), model._tree_classes) + 1),
    ]
    if model.criterion != "gini" and np.any(
        model._sample_weight is not None and model._sample_weight % 1
    ):
        unchecked.append(_ROUNDED)
    if model.pruning:
        unchecked.append("Where the tree was pruned: R cut its own tree at the same nodes.")

    columns, tree = model._columns, model.tree_
    parameters = model.get_params()
    loss = read_loss(model.loss, model.classes_, model._declared_classes)
    arguments = {
        **case.arguments(),
        "y": np.where(case.codes < 0, np.nan, model._tree_codes(case.codes) + 1),
        "n_levels": np.array([len(columns.levels.get(j, ())) for j in columns.used]),
        "is_ordered": np.isin(columns.used, list(columns.ordered)),
        "weights": model._sample_weight,
        "split": "gini" if model.criterion == "gini" else "information",
        "prior": None if model.priors is None else model._read_priors(model.priors)[order],
        "loss": None if model.loss is None else loss[np.ix_(order, order)],
        "cost": read_costs(model.costs, columns.header),
        "control": {
            r: parameters[name]
            for name, r in _CONTROLS_IN_R.items()
            if parameters[name] is not None
        },
        "folds": folds,
        "prune_at": model._pruned_at,
        "keep": tree.number[tree.shape.is_split] if model.pruning else None,
    }
    check = Check("rpart.R", "reference_rpart", ["rpart"], arguments, quantities, unchecked)
    return replace(check, self_test="unstable_quantities") if _order_matters(model, case) else check


def _order_matters(model: CARTClassifier, case: Case) -> bool:
    """Whether R adds fractions in an order that its unstable sort decides."""
    weights = 1 if model._sample_weight is None else model._sample_weight
    is_exact = (model.tree_.shape.objective.split_weights == 1).all() and not np.any(weights % 1)
    numeric = np.delete(case.matrix, list(model._columns.levels.keys() - model._columns.ordered), 1)
    in_order = np.sort(numeric, axis=0)
    has_ties = (in_order[1:] == in_order[:-1]).any()
    return bool(not is_exact and (has_ties or not np.isfinite(case.matrix[:, 0]).all()))


def _refuse_other_search(model: CARTClassifier) -> None:
    columns = model._columns
    for index in columns.levels.keys() - columns.ordered:
        if len(model.classes_) > 2 and len(columns.levels[index]) > model.max_exhaustive_levels:
            raise RUnavailableError(
                f"R tries every division of the {len(columns.levels[index])} levels of "
                f"{columns.name(index)!r}, and this model only up to max_exhaustive_levels."
            )


def _close(name: str, ours: Any) -> Quantity:
    return Quantity(name, ours, TOLERANCE, np.abs(np.asarray(ours)).clip(min=1))


def _nodes(model: CARTClassifier) -> list[Quantity]:
    nodes, shape = model.nodes(), model.tree_.shape
    return [
        Quantity("nodes", nodes.index),
        Quantity("rows", nodes["n"]),
        _close("class_weights", shape.counts[shape.preorder]),
        _close("risks", nodes["risk"]),
        Quantity("node_labels", shape.label[shape.preorder] + 1),
        _close("complexities", nodes["complexity"].dropna()),
    ]


def _splits(model: CARTClassifier) -> list[Quantity]:
    (rules, roles), splits, directions = all_rules(model.tree_), model.splits(), []
    for rule, low_goes_left in enumerate(rules.low_goes_left):
        ways = level_directions(rules, rule, model._columns).tolist()
        directions += [_DIRECTION_IN_R[way] for way in ways or [LEFT if low_goes_left else RIGHT]]
    importances = model.variable_importances_.reindex(model._columns.header.keys, fill_value=0)
    return [
        Quantity("split_roles", 1 + (roles != "primary") + (roles == "surrogate")),
        Quantity("split_columns", rules.variable + 1),
        Quantity("split_counts", splits["count"]),
        Quantity("cuts", splits["cut"].dropna()),
        Quantity("directions", directions),
        _close("improvements", splits["improve"].dropna()),
        _close("agreements", splits[["agree", "adj"]].dropna()),
        _close("importances", importances),
    ]


def _folds(model: CARTClassifier, case: Case) -> tuple[Ints | None, list[str]]:
    """Each row's fold, if R can repeat the cross-validation; else why not."""
    if not model._has_held_out:
        return None, []
    folds = fold_numbers(model.cv_splits_, len(case.codes), model._unpruned.n_rows[0])
    if folds is None:
        return None, [
            "xerror and xstd: rpart can only hold out each row once, and train on the rest."
        ]
    can_strand = (
        np.isnan(case.matrix).any() or model._columns.levels.keys() - model._columns.ordered
    )
    if can_strand and (model.use_surrogates < 2 or not model.max_surrogates):
        return None, ["xerror and xstd: R's are faulty for a row that stays in a node."]
    return folds, []
