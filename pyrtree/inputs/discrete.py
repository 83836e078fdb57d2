"""Which columns a model of mixed data takes as discrete, learnt one chunk of rows at a time."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.factors import has_text, in_order
from pyrtree.inputs.table import Coded, Table
from pyrtree.messages import listed

_FIRST_LOOK = 64  # rows; enough to rule out nearly every continuous column
_CHUNK_ENTRIES = 2**18


@dataclass(frozen=True)
class DiscreteColumns:
    """Factors are discrete, and so are the declared columns.

    If none are declared, so is a numeric column for as long as it has had at most two values.
    """

    columns: Columns
    guessed: frozenset[int]  # the numeric columns that are discrete for that last reason

    @classmethod
    def learn(
        cls, table: Table, model_name: str, declared: Collection[int] | None
    ) -> "DiscreteColumns":
        everything = np.arange(table.header.n_columns)
        columns = Columns.learn(table, everything, model_name, True, declared or ())
        undecided = [index for index in everything.tolist() if index not in columns.levels]
        return _with_guesses(
            columns, table, dict.fromkeys(undecided if declared is None else (), ())
        )

    def updated(self, table: Table) -> "DiscreteColumns":
        """What these columns would be, had this chunk been part of the first."""
        old = self.columns
        cells = table.cells.take(old.locate(table.header), axis=1)
        if not isinstance(cells, np.ndarray):
            cells = cells.set_axis(old.header.keys, axis=1)
        table = Table(cells, old.header)
        factors = old.levels.keys() - self.guessed
        found = Columns.learn(table, old.used, old.model_name, True, factors).levels
        found = {index: levels for index, levels in found.items() if levels or index in factors}
        levels = {index: self._merged(index, new, table) for index, new in found.items()}
        guesses = {index: old.levels[index] for index in sorted(self.guessed - levels.keys())}
        return _with_guesses(replace(old, levels=levels), table, guesses)

    def _merged(self, index: int, new: tuple[Any, ...], table: Table) -> tuple[Any, ...]:
        old = self.columns.levels.get(index)
        was_numeric = old is None or (index in self.guessed and len(old) > 0)
        if was_numeric or (old and new and has_text(old) != has_text(new)):
            raise ValueError(
                f"Column {self.columns.name(index)!r} holds {listed(new, 3)}, which is not the "
                "kind of value that it held in earlier chunks. Give it one dtype in every chunk."
            )
        levels, column = {*(old or ()), *new}, table.column(index)
        if isinstance(column, Coded) and levels <= set(column.values):
            return tuple(level for level in column.values if level in levels)
        return old if old and len(old) == len(levels) else tuple(in_order(levels))


def _with_guesses(
    columns: Columns, table: Table, so_far: dict[int, tuple[Any, ...]]
) -> DiscreteColumns:
    """Add the candidates that still have at most two values, given those they have had so far."""
    candidates = np.array(list(so_far), dtype=np.intp)
    ends = [(values[0], values[-1]) if values else (np.nan, np.nan) for values in so_far.values()]
    extremes = np.array(ends, dtype=float).reshape(-1, 2).T
    for part in (table.rows(slice(_FIRST_LOOK)), table):
        if candidates.size:
            candidates, extremes = _two_valued(columns.subset(candidates), part, extremes)
    guesses = {
        index: tuple(int(v) if v.is_integer() else v for v in dict.fromkeys(pair) if v == v)
        for index, pair in zip(candidates.tolist(), extremes.T.tolist(), strict=True)
    }
    return DiscreteColumns(replace(columns, levels=columns.levels | guesses), frozenset(guesses))


def _two_valued(columns: Columns, table: Table, extremes: Floats) -> tuple[Ints, Floats]:
    """The columns with nothing between their least and greatest values, and those two."""
    has_third = np.zeros(len(columns.used), dtype=bool)
    for _, values in columns.encode_chunks(table, _CHUNK_ENTRIES // len(columns.used) + 1):
        both = np.concatenate([extremes.T, values.T], axis=1)
        extremes = np.stack([np.fmin.reduce(both, axis=1), np.fmax.reduce(both, axis=1)])
        has_third |= ((both > extremes[0, :, None]) & (both < extremes[1, :, None])).any(axis=1)
    return columns.used[~has_third], extremes[:, ~has_third]
