"""The rows of all the open nodes, sorted once by each numeric variable and kept in that order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import BLOCK_ENTRIES, Bools, Floats, Ints, Segments, ranges, row_blocks
from pyrtree.trees.cart.data import TrainingData


def _low_bits(entries: NDArray[Any], n_bits: int) -> Ints:
    return (entries & ((1 << n_bits) - 1)).astype(np.intp, copy=False)


def _kept(entries: NDArray[Any], is_kept: Bools) -> NDArray[Any]:
    """Each line keeps as many entries as the others. A mask as an index is eight times slower."""
    return entries.take(is_kept.ravel().nonzero()[0], mode="wrap").reshape(len(entries), -1)


class SortedVariables:
    """One line for each numeric variable: its rows in ascending order, the missing ones last.

    An entry packs, from the top: the value's rank if the variable has ties; the row's class, or 0
    if the value is missing; room for the number of a tree; a flag for a missing value; and the row.
    """

    def __init__(self, data: TrainingData, n_trees: int) -> None:
        n_rows = len(data.values)
        self.row_bits = n_rows.bit_length()
        self.class_shift = self.row_bits + 1 + (n_trees - 1).bit_length()
        self.rank_shift = self.class_shift + (data.n_classes - 1).bit_length()
        self._classes = self.by_entry(data.codes << self.class_shift)
        numeric = np.flatnonzero(data.n_levels == 0)
        # Lines without gaps come first, because they can share some of the work.
        self.variables = numeric[data.has_gaps[numeric].argsort(kind="stable")]
        self.line_of = np.full(len(data.n_levels), -1)
        self.line_of[self.variables] = np.arange(len(numeric))
        self.has_gaps = data.has_gaps[self.variables]
        self.has_ties = np.zeros(len(numeric), dtype=bool)
        dtype = np.int32 if self.rank_shift < 31 else np.int64
        self.entries: NDArray[Any] = np.empty((len(numeric), n_rows), dtype)
        for block in row_blocks(self.entries.shape):
            packed = self._pack(np.ascontiguousarray(data.values.T[self.variables[block]]), block)
            if packed.max() > np.iinfo(self.entries.dtype).max:
                self.entries = self.entries.astype(np.int64)
            self.entries[block] = packed

    def _pack(self, values: Floats, block: slice) -> Ints:
        values[~np.isfinite(values)] = np.inf
        entries = values.argsort(axis=1)
        values.sort(axis=1)
        is_new = values[:, 1:] != values[:, :-1]
        self.has_ties[block] = (~is_new & (values[:, 1:] < np.inf)).any(axis=1)
        entries |= (values == np.inf) << self.row_bits
        if (is_tied := self.has_ties[block]).any():
            entries[is_tied, 1:] |= is_new[is_tied].cumsum(axis=1) << self.rank_shift
            entries[is_tied] = np.sort(entries[is_tied])  # tied rows in row order, on any machine
        return entries | self._classes.take(entries & (len(self._classes) - 1))

    def by_entry(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """A table to look entries up in, which gives 0 for a missing value."""
        table = np.zeros(2 << self.row_bits, dtype=by_row.dtype)
        table[: len(by_row)] = by_row
        return table

    def row_of(self, entries: NDArray[Any]) -> Ints:
        return _low_bits(entries, self.row_bits)


@dataclass(frozen=True)
class Lines:
    """Some lines, each cut into the same segments: one for each node."""

    source: SortedVariables
    entries: NDArray[Any]
    segments: Segments
    is_tied: Bools  # by line
    has_gaps: bool

    @cached_property
    def slots(self) -> Ints:
        """Each entry's place in a table of `SortedVariables.by_entry`."""
        return _low_bits(self.entries, self.source.row_bits + 1)

    @property
    def tree_slots(self) -> NDArray[Any]:
        """The same in the tables of all the trees, laid end to end."""
        return _low_bits(self.entries, self.source.class_shift)

    def is_class(self, code: int) -> NDArray[Any]:
        """1 for each entry of this class, other than the first, that has a value."""
        codes = self.entries >> self.source.class_shift
        n_bits = self.source.rank_shift - self.source.class_shift
        if self.source.has_ties.any():
            codes &= (1 << n_bits) - 1
        return codes if n_bits == 1 else (codes == code).astype(np.int32)

    def totals(self, values: NDArray[Any]) -> NDArray[Any]:
        """Of whole numbers, by segment. Without gaps all the lines agree, and one is returned."""
        lines = values if self.has_gaps else values[:1]
        return np.add.reduceat(lines, self.segments.starts, axis=1, dtype=values.dtype)

    def cumulate(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Running sums of whole numbers within each segment, in place; and their `totals`."""
        totals = self.totals(values)
        values[:, self.segments.starts[1:]] -= totals[:, :-1]
        return values.cumsum(axis=1, out=values), totals

    def rows_below(self, is_counted: NDArray[Any] | None) -> tuple[NDArray[Any], NDArray[Any]]:
        """`cumulate` for rows that count, where None means all that have a value."""
        if is_counted is not None:
            return self.cumulate(is_counted)
        below = self.segments.places[None]
        if not self.has_gaps:
            return below, self.segments.sizes[None].astype(np.int32)
        return below, self.totals(~self.entries >> self.source.row_bits & 1).astype(np.int32)

    def leaves_enough(self, rows_below: tuple[NDArray[Any], NDArray[Any]], fewest: int) -> Bools:
        """Whether a cut after each entry has this many rows on both sides."""
        below, totals = rows_below
        return (below >= fewest) & (below <= self.segments.spread(totals - fewest))

    def forbid_ties(self, scores: NDArray[Any]) -> None:
        """Zero the score of each cut that would fall between equal values."""
        if self.is_tied.any():
            differs = (self.entries[:, 1:] ^ self.entries[:, :-1]) >= (1 << self.source.rank_shift)
            scores[:, :-1] *= differs | ~self.is_tied[:, None]


@dataclass(frozen=True)
class Shortlist(Lines):
    """Chosen (line, node) pairs, as the segments of a single line."""

    line: Ints
    node: Ints

    @property
    def variable(self) -> Ints:
        return self.source.variables[self.line]

    def forbid_ties(self, scores: NDArray[Any]) -> None:
        if (is_tied := self.source.has_ties[self.line]).any():
            ranks = self.entries >> self.source.rank_shift
            scores[:, :-1] *= (ranks[:, 1:] != ranks[:, :-1]) | self.segments.spread(~is_tied)[:-1]

    def running(
        self, values: NDArray[Any], at: Ints, is_total_backwards: bool = False
    ) -> tuple[Any, Any, Any]:
        """At these positions: the sum so far, what is left of the segment's total, and that total.

        Fractions are rounded as in rpart, which adds and subtracts them one row at a time, and
        for a surrogate finds the total from the last row back.
        """
        segment = self.segments.stops.searchsorted(at, side="right")
        if values.dtype.kind == "i":
            low, totals = self.cumulate(values)
            return low[0, at], totals[0, segment] - low[0, at], totals[0, segment]
        low, high = np.empty((2, values.size))
        for _, places, is_real in self.segments.stacks():
            steps = values[0, places] * is_real
            sums = steps.cumsum(axis=1)
            steps[:, 0] -= (steps[:, ::-1].cumsum(axis=1) if is_total_backwards else sums)[:, -1]
            low[places[is_real]], high[places[is_real]] = sums[is_real], -steps.cumsum(1)[is_real]
        return low[at], high[at], low[self.segments.stops[segment] - 1]

    def midpoints(self, values: Floats, below: Ints, above: Ints, variable: Ints) -> Floats:
        """The cuts between the values at two positions."""
        low, high = (
            values[self.source.row_of(self.entries[0, at]), variable] for at in (below, above)
        )
        middle = low / 2 + high / 2
        return np.where(middle > low, middle, high)  # neighbouring doubles have none between them


class OpenNodes:
    """The nodes that are still to be searched, from any of the trees, side by side."""

    def __init__(self, source: SortedVariables, capacity: int) -> None:
        self.source = source
        self._entries = np.empty((len(source.entries), capacity), source.entries.dtype)
        self.rows = np.zeros(0, dtype=np.intp)  # in ascending order within each node
        self.segments = Segments(np.zeros(0, dtype=np.intp))

    def has_room(self, n_rows: int) -> bool:
        return len(self.rows) + n_rows <= self._entries.shape[1]

    def add_root(self, tree: int, rows: Ints) -> None:
        source, start = self.source, len(self.rows)
        is_member = np.zeros((2, 1 << source.row_bits), dtype=bool)
        is_member[:, rows] = True
        for block in row_blocks(source.entries.shape):
            members = source.entries[block]
            if len(rows) < members.shape[1]:
                is_kept = is_member.take(_low_bits(members, source.row_bits + 1), mode="wrap")
                members = _kept(members, is_kept)
            place = self._entries[block, start : start + len(rows)]
            np.bitwise_or(members, tree << (source.row_bits + 1), out=place)
        self.rows = np.concatenate([self.rows, rows])
        self.segments = Segments(np.append(self.segments.sizes, len(rows)))

    def blocks(self, nodes: Ints | None = None) -> Iterator[tuple[slice, Lines]]:
        """A few lines at a time, with all the nodes or just these."""
        segments, places = self.segments, None
        scale = 1 if self.source.has_gaps.any() else 2  # lines with gaps need more temporaries
        if nodes is not None and len(nodes) < len(segments):
            places = ranges(segments.starts[nodes], segments.sizes[nodes])
            segments = Segments(segments.sizes[nodes])
        for block in row_blocks((len(self._entries), segments.stops[-1] // scale)):
            entries = self._entries[block]
            entries = entries[:, : len(self.rows)] if places is None else entries.take(places, 1)
            flags = self.source.has_ties[block], bool(self.source.has_gaps[block].any())
            yield block, Lines(self.source, entries, segments, *flags)

    def shortlists(self, line: Ints, node: Ints) -> Iterator[Shortlist]:
        """These pairs, a cache's worth at a time."""
        for some in Segments(self.segments.sizes[node]).batches(BLOCK_ENTRIES // 2):
            sizes, starts = self.segments.sizes[node[some]], self.segments.starts[node[some]]
            places = ranges(line[some] * self._entries.shape[1] + starts, sizes)
            flags = np.zeros(1, dtype=bool), bool(self.source.has_gaps[line[some]].any())
            entries = self._entries.take(places)[None]
            yield Shortlist(self.source, entries, Segments(sizes), *flags, line[some], node[some])

    def by_tree_entry(self, tree: Ints, values: NDArray[Any], missing: bool) -> NDArray[Any]:
        """A table for `Lines.tree_slots`, from one value for each of `rows`.

        An entry whose own variable is missing gets its value only if `missing`, and else 0.
        """
        table = np.zeros(1 << self.source.class_shift, dtype=values.dtype)
        slots = self.segments.spread(tree << (self.source.row_bits + 1)) + self.rows
        table[slots] = values
        if missing and self.source.has_gaps.any():
            table[slots + (1 << self.source.row_bits)] = values
        return table

    def divide(self, tree: Ints, side: NDArray[np.int8], sizes: Ints) -> None:
        """Go on with the rows on side 1, node after node, and then with those on side 2."""
        table = self.by_tree_entry(tree, side, missing=True)
        for block, lines in self.blocks():
            sides = table.take(lines.tree_slots, mode="wrap")
            entries = np.ascontiguousarray(lines.entries)
            first, second = _kept(entries, sides == 1), _kept(entries, sides == 2)
            middle = first.shape[1]
            self._entries[block, :middle] = first
            self._entries[block, middle : middle + second.shape[1]] = second
        self.rows = np.concatenate([self.rows.compress(side == k) for k in (1, 2)])
        self.segments = Segments(sizes)

    def in_order_of(self, variable: Ints, tree: Ints, values: NDArray[Any]) -> tuple[Ints, Any]:
        """`rows` and their values, each node's sorted by its own variable if that is numeric."""
        line = self.segments.spread(self.source.line_of[variable])
        if (line < 0).all():
            return self.rows, values
        entries = self._entries.take(line * self._entries.shape[1] + np.arange(len(line)))
        table = self.by_tree_entry(tree, values, missing=True)
        rows, sorted_values = self.source.row_of(entries), table.take(entries & (len(table) - 1))
        return np.where(line < 0, self.rows, rows), np.where(line < 0, values, sorted_values)
