"""The rows of all the open nodes, sorted once by each numeric variable and kept in that order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, Segments, ranges, row_blocks
from pyrtree.trees.cart.data import TrainingData


class SortedVariables:
    """One line for each numeric variable: its rows in ascending order, the missing ones last.

    An entry packs, from the top: the value's rank if the variable has ties; room for the number of
    a tree; a flag for a missing value; and the row.
    """

    def __init__(self, data: TrainingData, n_trees: int) -> None:
        n_rows = len(data.values)
        self.row_bits = n_rows.bit_length()
        self.rank_shift = self.row_bits + 1 + (n_trees - 1).bit_length()
        numeric = np.flatnonzero(data.n_levels == 0)
        # Lines without gaps come first, because they can share some of the work.
        self.variables = numeric[data.has_gaps[numeric].argsort(kind="stable")]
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
        return entries

    def by_entry(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """A table to look entries up in, which gives 0 for a missing value."""
        table = np.zeros(2 << self.row_bits, dtype=by_row.dtype)
        table[: len(by_row)] = by_row
        return table

    def row_of(self, entries: NDArray[Any]) -> Ints:
        return (entries & ((1 << self.row_bits) - 1)).astype(np.intp)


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
        return (self.entries & ((2 << self.source.row_bits) - 1)).astype(np.intp, copy=False)

    @property
    def tree_slots(self) -> NDArray[Any]:
        """The same in the tables of all the trees, laid end to end."""
        return self.entries & ((1 << self.source.rank_shift) - 1)

    def cumulate(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Running sums of whole numbers within each segment, in place; and the segments' totals.

        Without gaps every line has the same totals, and only one line of them is returned.
        """
        starts, lines = self.segments.starts, values if self.has_gaps else values[:1]
        totals = np.add.reduceat(lines, starts, axis=1, dtype=values.dtype)
        values[:, starts[1:]] -= totals[:, :-1]
        return values.cumsum(axis=1, out=values), totals

    def rows_below(self, is_counted: NDArray[Any] | None) -> tuple[NDArray[Any], NDArray[Any]]:
        """`cumulate` for rows that count, where None means all that have a value."""
        if is_counted is not None:
            return self.cumulate(is_counted)
        below = self.segments.places[None]
        if not self.has_gaps:
            return below, self.segments.sizes[None].astype(np.int32)
        is_present = (self.slots < (1 << self.source.row_bits)).astype(np.int32)
        return below, np.add.reduceat(is_present, self.segments.starts, axis=1, dtype=np.int32)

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

    def running(self, values: NDArray[Any], at: Ints) -> tuple[Any, Any, Any]:
        """At these positions: the sum so far, what is left of the segment's total, and that total.

        Fractions are rounded as in rpart, which adds and subtracts them one row at a time.
        """
        segment = self.segments.stops.searchsorted(at, side="right")
        if values.dtype.kind == "i":
            low, totals = self.cumulate(values)
            return low[0, at], totals[0, segment] - low[0, at], totals[0, segment]
        low, high = np.empty((2, values.size))
        for _, places, is_real in self.segments.stacks():
            steps = values[0, places] * is_real
            sums = steps.cumsum(axis=1)
            steps[:, 0] -= sums[:, -1]
            low[places[is_real]], high[places[is_real]] = sums[is_real], -steps.cumsum(1)[is_real]
        return low[at], high[at], low[self.segments.stops[segment] - 1]

    def midpoints(self, values: Floats, below: Ints, above: Ints, variable: Ints) -> Floats:
        """The cuts between the values at two positions."""
        low, high = (values[self.source.row_of(self.entries[0, at]), variable] for at in (below, above))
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
            entries = source.entries[block]
            members = entries.compress(is_member.take(entries & (is_member.size - 1)).ravel())
            members |= tree << (source.row_bits + 1)
            self._entries[block, start : start + len(rows)] = members.reshape(len(entries), -1)
        self.rows = np.concatenate([self.rows, rows])
        self.segments = Segments(np.append(self.segments.sizes, len(rows)))

    def blocks(self, nodes: Ints | None = None) -> Iterator[tuple[slice, Lines]]:
        """A few lines at a time, with all the nodes or just these."""
        segments, places = self.segments, None
        if nodes is not None and len(nodes) < len(segments):
            places = ranges(segments.starts[nodes], segments.sizes[nodes])
            segments = Segments(segments.sizes[nodes])
        for block in row_blocks((len(self._entries), segments.stops[-1])):
            entries = self._entries[block]
            entries = entries[:, : len(self.rows)] if places is None else entries.take(places, 1)
            flags = self.source.has_ties[block], bool(self.source.has_gaps[block].any())
            yield block, Lines(self.source, entries, segments, *flags)

    def shortlist(self, line: Ints, node: Ints) -> Shortlist:
        sizes, starts = self.segments.sizes[node], self.segments.starts[node]
        entries = self._entries.take(ranges(line * self._entries.shape[1] + starts, sizes))
        flags = np.zeros(1, dtype=bool), bool(self.source.has_gaps[line].any())
        return Shortlist(self.source, entries[None], Segments(sizes), *flags, line, node)

    def by_tree_entry(self, tree: Ints, values: NDArray[Any], missing: bool) -> NDArray[Any]:
        """A table for `Lines.tree_slots`, from one value for each of `rows`.

        An entry whose own variable is missing gets its value only if `missing`, and else 0.
        """
        table = np.zeros(1 << self.source.rank_shift, dtype=values.dtype)
        slots = self.segments.spread(tree << (self.source.row_bits + 1)) + self.rows
        table[slots] = values
        if missing and self.source.has_gaps.any():
            table[slots + (1 << self.source.row_bits)] = values
        return table

    def divide(self, tree: Ints, side: NDArray[np.int8], sizes: Ints) -> None:
        """Go on with the rows on side 1, node after node, and then with those on side 2."""
        table = self.by_tree_entry(tree, side, missing=True)
        for block, lines in self.blocks():
            entries = np.ascontiguousarray(lines.entries).ravel()
            sides = table.take(lines.tree_slots).ravel()
            first, second = (entries.take(np.flatnonzero(sides == k), mode="wrap") for k in (1, 2))
            n_lines = len(lines.entries)
            middle, stop = first.size // n_lines, (first.size + second.size) // n_lines
            self._entries[block, :middle] = first.reshape(n_lines, middle)
            self._entries[block, middle:stop] = second.reshape(n_lines, stop - middle)
        self.rows = np.concatenate([self.rows.compress(side == k) for k in (1, 2)])
        self.segments = Segments(sizes)

    def by_first_variable(self, tree: Ints, values: Ints) -> tuple[Ints, Ints]:
        """`rows` and their values, with each node's in the order of variable 0 if it is numeric."""
        if not (lines := np.flatnonzero(self.source.variables == 0)).size:
            return self.rows, values
        entries = self._entries[lines[0], : len(self.rows)]
        table = self.by_tree_entry(tree, values, missing=True)
        return self.source.row_of(entries), table.take(entries & (len(table) - 1))
