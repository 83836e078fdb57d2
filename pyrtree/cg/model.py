"""From a stream's statistics to one density for each class."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Floats, Ints, divide, row_blocks
from pyrtree.cg.density import Density
from pyrtree.cg.factors import Rows
from pyrtree.cg.forest import heaviest_forests, share
from pyrtree.cg.layout import Layout
from pyrtree.cg.statistics import Overall, Smoothed, smoothed
from pyrtree.cg.stream import Stream
from pyrtree.cg.weights import PairStatistics, pair_statistics
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.table import Table
from pyrtree.messages import listed, warn

REMEDY = "Use smoothing > 0."
_CHUNK_ENTRIES = 2**20
_UNSURE_BITS = 20  # of a double's 52


@dataclass(frozen=True)
class Settings:
    has_edges: bool
    criterion: str | None  # None: the plain likelihood ratio
    homogeneous: bool
    smoothing: float
    sharing: float
    forbidden: Ints  # pairs of columns


def varying_nodes(stream: Stream) -> Ints:
    """The nodes that are not constant, in the order in which they are preferred as roots.

    A root's factor is the only one that is estimated from all the rows that have it.
    """
    layout, overall = stream.layout, stream.overall
    counts = sum(each.counts[0, : layout.n_levels] for each in stream.classes)
    varies = np.concatenate([layout.levels.sum(np.sign(counts)) > 1, overall.variances > 0])
    varies[0] = True
    share_present = np.round(divide(overall.n_present, overall.n_present[:1]), 9)
    # Among equally incomplete nodes the data decides, so that the columns' order does not.
    concentration = layout.levels.sum(np.square(overall.shares[: layout.n_levels]))
    separation = divide(overall.class_means.var(axis=0), overall.variances)
    tie_break = np.round(np.concatenate([concentration, separation]), 9) * (share_present < 1)
    order = np.lexsort((tie_break, -share_present, np.arange(layout.n_nodes) >= layout.n_discrete))
    return order[varies[order]]


@dataclass(frozen=True)
class Graphs:
    """The classes' statistics on some of the nodes, from which their forests are chosen."""

    stream: Stream
    nodes: Ints  # of the stream's layout
    settings: Settings

    @cached_property
    def _is_whole(self) -> bool:
        return np.array_equal(self.nodes, np.arange(self.stream.layout.n_nodes))

    @cached_property
    def layout(self) -> Layout:
        return self.stream.layout if self._is_whole else self.stream.layout.subset(self.nodes)[0]

    def smoothed(self, smoothing: float | None = None) -> list[Smoothed]:
        classes, overall = self.stream.classes, self.stream.overall
        if not self._is_whole:
            classes = [each.subset(self.nodes) for each in classes]
            overall = Overall.of(classes)
        return smoothed(
            classes, overall, self.settings.smoothing if smoothing is None else smoothing
        )

    def pairs(self, statistics: Smoothed) -> PairStatistics:
        return pair_statistics(statistics, self.settings.criterion, self.settings.homogeneous)

    def weights(self, classes: list[Smoothed]) -> tuple[Floats, Ints]:
        """The weights that choose the edges; and the (class, node, node) that are infinite."""
        n_nodes = len(self.nodes)
        weights = np.zeros((len(classes), n_nodes, n_nodes))
        if self.settings.has_edges:
            for each, own_weights in zip(classes, weights, strict=True):
                self.pairs(each).weights(out=own_weights)
        node = np.zeros(len(self.stream.columns.used), dtype=np.intp)
        node[self.layout.columns] = np.arange(1, n_nodes)
        one, other = node[self.settings.forbidden].T
        weights[:, one, other] = weights[:, other, one] = -np.inf
        infinite = np.empty((0, 3), dtype=np.intp)
        if weights.max() == np.inf:
            infinite = np.argwhere(np.triu(weights == np.inf))
            weights[weights == np.inf] = -np.inf
        # Weights that are equal on paper, as a copied column's are, must tie despite round-off.
        weights.view(np.int64)[...] &= -(1 << _UNSURE_BITS)
        return share(weights, self.settings.sharing), infinite


@dataclass(frozen=True)
class Model:
    """The fitted densities, and the columns that they read."""

    graphs: Graphs
    columns: Columns  # only those of the nodes
    layout: Layout  # in terms of those columns
    densities: list[Density]

    @classmethod
    def fit(cls, graphs: Graphs, labels: NDArray[Any]) -> "Model":
        if not any(each.n for each in graphs.stream.classes):
            raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
        classes, layout = graphs.smoothed(), graphs.layout
        weights, infinite = graphs.weights(classes)
        all_nodes = np.ones((1, layout.n_nodes), dtype=bool)
        (forests,) = heaviest_forests(weights, layout.n_discrete, all_nodes)
        used, indices = np.unique(layout.columns, return_inverse=True)
        model = cls(
            graphs,
            graphs.stream.columns.subset(used),
            replace(layout, columns=indices),
            [Density.estimate(each, parent) for each, parent in zip(classes, forests, strict=True)],
        )
        if not graphs.settings.smoothing:
            for label, statistics, density in zip(labels, classes, model.densities, strict=True):
                model._refuse_degenerate(label, statistics, density)
        if len(infinite):
            code, *pair = infinite[0]
            warn(
                f"Edges of infinite weight are left out, as in gRapHD: {len(infinite)} in all, "
                f"such as {listed(map(model.name, pair))} in class {listed(labels[[code]])}. "
                "A level has one row or no variance, or two columns are collinear. "
                "More smoothing keeps them."
            )
        return model

    def name(self, node: int | np.intp) -> Any:
        return self.columns.name(self.layout.columns[node - 1])

    def levels(self, node: int | np.intp) -> tuple[Any, ...]:
        """Empty for node 0 and for a continuous node."""
        return self.columns.levels.get(self.layout.columns[node - 1], ()) if node else ()

    def blocks(self, table: Table) -> Iterator[Rows]:
        chunk_rows = _CHUNK_ENTRIES // self.layout.n_nodes + 1
        for _, values in self.columns.encode_chunks(table, chunk_rows):
            for block in row_blocks(values.shape, at_least=512):
                yield Rows(self.layout.node_values(values[block]), self.layout.n_discrete)

    def _refuse_degenerate(self, label: Any, statistics: Smoothed, density: Density) -> None:
        arcs, levels = density.factors.degenerate(statistics)
        if arcs.size:
            node = arcs[0] + 1
            parent = density.parent[node]
            given = f" given {self.name(parent)!r}" if parent else ""
            given += f" = {self.levels(parent)[levels[0]]!r}" if self.levels(parent) else ""
            lack = "no value in any row" if self.levels(node) else "too few rows or no variance"
            raise ValueError(
                f"In class {listed([label])}, column {self.name(node)!r}{given} has {lack}, "
                f"where R would give NaN. {REMEDY}"
            )
