"""Statistics that grow chunk by chunk, while new classes, levels and gaps turn up."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from pyrtree.arrays import Bools, Floats, Ints, divide
from pyrtree.cg.layout import Layout
from pyrtree.cg.statistics import Overall, Statistics
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.table import Table

MAX_ENTRIES = 200_000_000  # of classes × (levels + continuous columns)²: a fit peaks at 8 GB
_CHUNK_ENTRIES = 2**18


@dataclass(frozen=True)
class Stream:
    """All that the model remembers of the rows it has seen."""

    columns: Columns
    is_incomplete: Bools  # by column
    classes: list[Statistics]

    @classmethod
    def start(cls, columns: Columns, n_classes: int) -> "Stream":
        is_incomplete = np.zeros(len(columns.used), dtype=bool)
        layout = _checked_layout(columns, is_incomplete, n_classes)
        return cls(columns, is_incomplete, [Statistics.empty(layout) for _ in range(n_classes)])

    @property
    def layout(self) -> Layout:
        return self.classes[0].layout

    @cached_property
    def overall(self) -> Overall:
        return Overall.of(self.classes)

    def widened(self, columns: Columns, old_class: Ints) -> "Stream":
        """A copy with room for more. `old_class` gives each class's old position, or -1."""
        layout = _checked_layout(columns, self.is_incomplete, len(old_class))
        translate = _Translation(self.columns, self.layout, columns, layout)
        classes = [
            translate(self.classes[old])
            if old >= 0 and self.classes[old].n
            else Statistics.empty(layout)
            for old in old_class
        ]
        return Stream(columns, self.is_incomplete, classes)

    def absorbing(self, table: Table, codes: Ints, weights: Floats | None) -> "Stream":
        """Add the table's rows, a few at a time. This stream's own arrays are used up."""
        stream, width = self, self.layout.n_indicators + len(self.layout.presence)
        for rows, values in self.columns.encode_chunks(table, max(_CHUNK_ENTRIES // width, 1024)):
            is_incomplete = stream.is_incomplete | np.isnan(values).any(axis=0)
            if (is_incomplete != stream.is_incomplete).any():
                stream = replace(stream, is_incomplete=is_incomplete)
                stream = stream.widened(self.columns, np.arange(len(self.classes)))
            by_node = stream.layout.node_values(values)
            for code in np.flatnonzero(np.bincount(codes[rows])):
                members = np.flatnonzero(codes[rows] == code)
                own_weights = None if weights is None else weights[rows][members]
                stream.classes[code].add(by_node.take(members, axis=1), own_weights)
        return replace(stream)  # without what was cached before


def _checked_layout(columns: Columns, is_incomplete: Bools, n_classes: int) -> Layout:
    layout = Layout.of(columns, is_incomplete)
    n_continuous = len(layout.presence)
    if n_classes * (layout.n_levels + n_continuous) ** 2 > MAX_ENTRIES:
        remedy = "Use fewer columns"
        if layout.levels.sizes.max() > 100:
            widest = columns.name(layout.columns[layout.levels.sizes.argmax() - 1])
            remedy += f", or merge some of the {layout.levels.sizes.max()} levels of {widest!r}"
        raise ValueError(
            f"The model is too large: {n_classes} classes × ({layout.n_levels - 1} levels + "
            f"{n_continuous} continuous columns)² exceeds {MAX_ENTRIES:,} sums. {remedy}."
        )
    return layout


class _Translation:
    """Restates statistics in a wider layout.

    Each new indicator is a sum of old ones. A new continuous node is an old one, or a numeric
    column that had seemed discrete, whose values are then its old indicators times its old levels.
    """

    def __init__(self, old_columns: Columns, old: Layout, columns: Columns, new: Layout) -> None:
        old_node = {column: node for node, column in enumerate(old.columns.tolist(), start=1)}
        firsts, sizes = old.cells
        indicators, kept, converted = [(0, 0, 1.0)], [], []
        for node, column in enumerate(new.columns.tolist(), start=1):
            if (was := old_node.get(column)) is None:
                continue
            first, position = new.cells[0][node], node - new.n_discrete
            old_levels = enumerate(old_columns.levels.get(column, ()), start=firsts[was])
            if node < new.n_discrete:
                code = {level: code for code, level in enumerate(columns.levels[column])}
                indicators += [(i, first + code[level], 1.0) for i, level in old_levels]
                continue
            if first:
                indicators += [(firsts[was] + i, first, 1.0) for i in range(sizes[was])]
            if was < old.n_discrete:
                converted += [(i, position, float(level)) for i, level in old_levels]
            else:
                kept.append((was - old.n_discrete, position, 1.0))
        n_continuous = len(new.presence)
        self.layout = new
        self.indicators = _matrix(indicators, (old.n_indicators, new.n_indicators))
        self.kept = _matrix(kept, (len(old.presence), n_continuous))
        self.levels = _matrix(converted, (old.n_indicators, n_continuous))

    def __call__(self, old: Statistics) -> Statistics:
        origin = np.full(len(self.layout.presence), np.nan)
        origin[self.kept.col] = old.origin[self.kept.row]
        levels, level_counts = self.levels.copy(), old.counts[0, self.levels.row]
        n_present = np.bincount(levels.col, level_counts, len(origin))
        means = divide(np.bincount(levels.col, level_counts * levels.data, len(origin)), n_present)
        origin[n_present > 0] = means[n_present > 0]
        levels.data -= means[levels.col]

        kept_sums, converted_sums = old.sums @ self.kept, old.counts @ levels
        squares = old.squares @ self.kept + old.counts @ levels.power(2)
        across = levels.T @ kept_sums
        products = self.kept.T @ old.products @ self.kept + levels.T @ converted_sums
        return Statistics(
            self.layout,
            origin,
            counts=self.indicators.T @ old.counts @ self.indicators,
            sums=self.indicators.T @ (kept_sums + converted_sums),
            squares=self.indicators.T @ squares,
            products=products + across + across.T,
        )


def _matrix(entries: list[tuple[int, int, float]], shape: tuple[int, int]) -> sparse.coo_array:
    rows, columns, values = np.reshape(entries, (-1, 3)).T
    return sparse.coo_array((values, (rows.astype(np.intp), columns.astype(np.intp))), shape)
