"""A fitted model's edges, factors and samples as data frames, in the user's names."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrtree.arrays import Floats
from pyrtree.cg.density import Density
from pyrtree.cg.model import Model, varying_nodes
from pyrtree.cg.stream import Stream
from pyrtree.inputs.factors import has_text
from pyrtree.inputs.table import Table

_FACTOR_COLUMNS = ["class", "column", "parent", "parent_level", "level"]
_PARAMETERS = ["probability", "intercept", "slope", "sd"]


def node_labels(model: Model) -> NDArray[Any]:
    """Each node's column label, or its position in an array; None for node 0."""
    labels = model.columns.header.keys[model.columns.used[model.layout.columns]]
    return np.fromiter([None, *labels.tolist()], dtype=object)


def edge_frame(model: Model, classes: NDArray[Any], all_pairs: bool) -> pd.DataFrame:
    labels, frames = node_labels(model), []
    for label, density, statistics in zip(
        classes, model.densities, model.graphs.smoothed(), strict=True
    ):
        pairs, parent = model.graphs.pairs(statistics), density.parent
        if all_pairs:
            one, other = np.add(np.triu_indices(len(parent) - 1, k=1), 1)
            is_edge = (parent[one] == other) | (parent[other] == one)
            ends = {"column": labels[one], "other": labels[other], "is_edge": is_edge}
        else:
            other = np.flatnonzero(parent > 0)
            one = parent[other]
            ends = {"parent": labels[one], "child": labels[other]}
        numbers = {
            "likelihood_ratio": pairs.ratio[one, other],
            "df": pairs.freedom()[one, other].astype(int),
            "weight": pairs.weights()[one, other],
        }
        frame = pd.DataFrame({"class": [label] * len(one), **ends, **numbers})
        frames.append(frame.sort_values("weight", ascending=False, kind="stable"))
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def probability_frame(model: Model, classes: NDArray[Any], probabilities: Floats) -> pd.DataFrame:
    labels = node_labels(model)
    code, one, other = np.nonzero(np.triu(probabilities))
    ends = {"class": classes[code], "column": labels[one], "other": labels[other]}
    frame = pd.DataFrame({**ends, "probability": probabilities[code, one, other]})
    return frame.iloc[np.lexsort((-frame["probability"], code))].reset_index(drop=True)


def factor_frame(model: Model, classes: NDArray[Any], densities: list[Density]) -> pd.DataFrame:
    rows = [
        (label, *row)
        for label, density in zip(classes.tolist(), densities, strict=True)
        for row in _factor_rows(model, density)
    ]
    frame = pd.DataFrame(rows, columns=_FACTOR_COLUMNS + _PARAMETERS, dtype=object)
    return frame.astype(dict.fromkeys(_PARAMETERS, float))


def _factor_rows(model: Model, density: Density) -> Iterator[tuple[Any, ...]]:
    """Column by column. What the rows of the class cannot estimate is NaN."""
    labels, centre = node_labels(model), density.factors.centre
    tables, normals = density.factors.tables, density.factors.normals
    for node in model.layout.columns.argsort() + 1:
        parent = density.parent[node]
        names, parent_levels = (labels[node], labels[parent]), model.levels(parent) or [None]
        if node < model.layout.n_discrete:
            for given, row in zip(parent_levels, tables.table(node - 1), strict=True):
                for level, probability in zip(model.levels(node), row, strict=True):
                    yield *names, given, level, probability if row.any() else None, None, None, None
            continue
        arc = node - model.layout.n_discrete
        slope = normals.slopes[arc] if parent >= model.layout.n_discrete else None
        for cell, given in enumerate(parent_levels, start=normals.cells.starts[arc]):
            intercept = centre[node] + normals.means[cell] - normals.slopes[arc] * centre[parent]
            estimates = (intercept, slope, normals.sds[cell])
            yield *names, given, None, None, *(estimates if normals.counts[cell] else [None] * 3)


def contribution_frame(
    model: Model, classes: NDArray[Any], table: Table, blocks: Iterable[Floats]
) -> pd.DataFrame:
    """Each block is classes × nodes × rows."""
    nodes = model.layout.columns.argsort() + 1
    terms = np.hstack([np.concatenate(block[:, nodes]) for block in blocks])
    names = [classes, model.columns.header.keys[model.columns.used]]
    columns = pd.MultiIndex.from_product(names, names=["class", "column"])
    return pd.DataFrame(terms.T, getattr(table.cells, "index", None), columns)


def kinds(stream: Stream) -> pd.Series:
    nodes, layout = varying_nodes(stream)[1:], stream.layout
    kind = np.full(len(stream.columns.used), "constant", dtype=object)
    kind[layout.columns[nodes - 1]] = np.where(nodes < layout.n_discrete, "discrete", "continuous")
    return pd.Series(kind, stream.columns.header.keys, name="kind")


def sample_frame(model: Model, by_node: Floats) -> pd.DataFrame:
    """Every training column: a constant keeps its value, and an unselected column is missing."""
    stream = model.graphs.stream
    columns, layout = stream.columns, stream.layout
    overall = stream.overall
    commonest = [overall.shares[layout.levels[n]].argmax() for n in range(1, layout.n_discrete)]
    typical = np.full(len(columns.used), np.nan)
    typical[layout.columns] = [*commonest, *overall.class_means[0]]
    values = np.where(kinds(stream) == "constant", typical, np.nan)[:, None].repeat(
        by_node.shape[1], 1
    )
    values[model.columns.used[model.layout.columns]] = by_node[1:]

    frame = pd.DataFrame(columns.decode(values.T))
    for index, levels in columns.levels.items():
        column = pd.Categorical.from_codes(np.nan_to_num(values[index], nan=-1).astype(int), levels)
        frame[index] = column if has_text(levels) else np.asarray(column)
    return frame.set_axis(columns.header.keys, axis=1)
