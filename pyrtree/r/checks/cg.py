"""CGTreeClassifier against bnlearn and gRapHD."""

import numpy as np

from pyrtree.arrays import Floats, Ints, divide
from pyrtree.cg.classifier import CGTreeClassifier
from pyrtree.cg.density import Density
from pyrtree.cg.frames import factor_frame
from pyrtree.cg.model import Model
from pyrtree.r.checks.check import ROUND_OFF, TOLERANCE, Case, Check, tolerance_for
from pyrtree.r.errors import RUnavailableError
from pyrtree.r.quantities import Quantity

_SMOOTHED = (
    "R has no smoothed fit, so it checked the unsmoothed factors of the same forests. "
    "For a full check, compare the model with smoothing=0."
)


def check_cg(estimator: CGTreeClassifier, case: Case) -> Check:
    if estimator._is_weighted:
        raise RUnavailableError(
            "bnlearn takes no sample weights. Fit on repeated rows to check whole-number weights."
        )
    if not estimator.support_.any():
        raise RUnavailableError("Every column is constant, so R has nothing to fit.")
    model, settings = estimator._model, estimator._model.graphs.settings
    column = np.concatenate([[-1], model.layout.columns])  # of each node
    nodes = column.argsort()[1:]  # of each column
    parents = np.array([column[density.parent[nodes]] for density in model.densities])
    tolerance = _tolerance(model, case)

    quantities, unchecked = _factors(estimator, case, tolerance), []
    checks_edges = settings.has_edges and not settings.smoothing and not settings.sharing
    if checks_edges:
        quantities += _edges(model, nodes, tolerance)
    elif settings.has_edges:
        unchecked.append("The choice of edges: R has neither smoothing nor sharing.")
    if estimator.selection:
        unchecked.append("Which columns were selected: R checked the model on those.")
    if not settings.smoothing:
        densities = estimator.log_densities(case.X_test)
        quantities += [
            Quantity("log_densities", densities, tolerance, np.abs(densities).clip(1, 1e300)),
            Quantity("posteriors", estimator.predict_proba(case.X_test), tolerance),
            case.labels(estimator),
        ]
        if np.isnan(case.test_matrix).any():
            unchecked.append("Rows with missing values or unseen levels: R cannot sum them out.")

    place = np.full(estimator.n_features_in_, -1)
    place[model.columns.used] = np.arange(len(nodes))
    forbidden = place[settings.forbidden]
    arguments = {
        **case.arguments(),
        "n_levels": np.array([len(model.levels(node)) for node in nodes]),
        "parents": parents + 1,
        "prior": None if estimator.priors is None else estimator._read_priors(estimator.priors),
        "stat": (settings.criterion or "lr").upper() if checks_edges else None,
        "homog": settings.homogeneous,
        "forbidden": forbidden[(forbidden >= 0).all(axis=1)] + 1,
    }
    shortfall = _SMOOTHED if settings.smoothing else None
    return Check(
        "bnlearn.R", "reference_cg", ["bnlearn"], arguments, quantities, unchecked, shortfall
    )


def _factors(estimator: CGTreeClassifier, case: Case, tolerance: float) -> list[Quantity]:
    model = estimator._model
    if model.graphs.settings.smoothing:
        pairs = zip(model.graphs.smoothed(0), model.densities, strict=True)
        densities = [Density.estimate(statistics, each.parent) for statistics, each in pairs]
        factors = factor_frame(model, estimator.classes_, densities)
    else:
        factors = estimator.factors()
    is_table = factors["level"].notna()
    normals = factors[~is_table]
    keys = model.columns.header.keys[model.columns.used]
    sd = dict(zip(keys, np.nanstd(case.matrix, axis=0), strict=True))
    unit = np.array([sd[key] for key in normals["column"]])
    is_line = (normals["parent"].notna() & normals["parent_level"].isna()).to_numpy()
    slope_unit = unit[is_line] / np.array([sd[key] for key in normals["parent"][is_line]])
    intercept_unit = np.fmax(unit, normals["intercept"].abs().to_numpy())
    numbers = [
        ("probabilities", factors["probability"][is_table], TOLERANCE, 1.0),
        ("intercepts", normals["intercept"], tolerance, intercept_unit),
        ("slopes", normals["slope"][is_line], tolerance, slope_unit),
        ("sds", normals["sd"], tolerance, unit),
    ]
    # R lacks a parameter only for a level that the class never has.
    return [Quantity(*each, decides_predictions=False) for each in numbers]


def _edges(model: Model, nodes: Ints, tolerance: float) -> list[Quantity]:
    by_class: list[Floats] = []
    for statistics, density in zip(model.graphs.smoothed(), model.densities, strict=True):
        children = nodes[density.parent[nodes] > 0]
        by_class.append(
            model.graphs.pairs(statistics).weights()[density.parent[children], children]
        )
    n_rows = sum(each.n for each in model.graphs.stream.classes)  # a weight is a sum over rows
    numbers = {
        "edge_weights": np.concatenate(by_class),
        "forest_weights": np.array([*map(sum, by_class)]),
    }
    return [
        Quantity(name, ours, tolerance, np.maximum(np.abs(ours), n_rows), decides_predictions=False)
        for name, ours in numbers.items()
    ]


def _tolerance(model: Model, case: Case) -> float:
    continuous = case.matrix[:, model.layout.columns[model.layout.n_discrete - 1 :]]
    if not continuous.size:
        return TOLERANCE
    filled = np.where(np.isnan(continuous), np.nanmean(continuous, axis=0), continuous)
    # A residual variance is a difference of sums, and loses the digits that the parent explains.
    explained = 1.0
    for statistics, density in zip(model.graphs.smoothed(0), model.densities, strict=True):
        given, alone = (
            Density.estimate(statistics, parent).factors.normals
            for parent in (density.parent, density.parent.clip(max=0))
        )
        explained = np.square(divide(given.cells.spread(alone.sds), given.sds)).max(
            initial=explained
        )
    return max(tolerance_for(filled, case.codes), ROUND_OFF * explained)
