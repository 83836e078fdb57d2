"""Which columns a model of mixed data takes as discrete, learnt one chunk of rows at a time."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.factors import has_text, in_order, refuse_false_factor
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
    declared: Collection[int] | None
    guessed: frozenset[int] = frozenset()  # discrete for that last reason, or without a value yet
    texts: frozenset[int] = frozenset()  # discrete because they hold text
    n_rows: int = 0

    @classmethod
    def learn(
        cls, table: Table, model_name: str, declared: Collection[int] | None
    ) -> "DiscreteColumns":
        everything = np.arange(table.header.n_columns)
        columns = Columns.learn(
            table, everything, model_name, True, declared or (), checks_text=False
        )
        undecided = [index for index in everything.tolist() if index not in columns.levels]
        return cls(columns, declared)._finished(table, dict.fromkeys(undecided, ()))

    def updated(self, table: Table) -> "DiscreteColumns":
        """What these columns would be, had this chunk been part of the first."""
        old = self.columns
        cells = table.cells.take(old.locate(table.header), axis=1)
        if not isinstance(cells, np.ndarray):
            cells = cells.set_axis(old.header.keys, axis=1)
        table = Table(cells, old.header)
        factors = old.levels.keys() - self.guessed
        found = Columns.learn(
            table, old.used, old.model_name, True, factors, checks_text=False
        ).levels
        found = {index: levels for index, levels in found.items() if levels or index in factors}
        levels = {index: self._merged(index, new, table) for index, new in found.items()}
        guesses = {index: old.levels[index] for index in sorted(self.guessed - levels.keys())}
        return replace(self, columns=replace(old, levels=levels))._finished(table, guesses)

    def refuse_false_factors(self) -> None:
        """Judged on all the rows so far: in a small chunk, any factor looks like an identifier."""
        for index in sorted(self.texts):
            refuse_false_factor(self.columns.levels[index], self.n_rows, self.columns.name(index))

    def _finished(self, table: Table, so_far: dict[int, tuple[Any, ...]]) -> "DiscreteColumns":
        """With the numeric columns that are still discrete, given the values they had so far."""
        factors = self.columns.levels
        texts = {
            index
            for index in factors.keys() - set(self.declared or ())
            if has_text(factors[index]) and not isinstance(table.column(index), Coded)
        }
        guesses = _guesses(self.columns, table, so_far, may_have_values=self.declared is None)
        columns = replace(self.columns, levels=factors | guesses)
        n_rows = self.n_rows + len(table)
        return DiscreteColumns(columns, self.declared, frozenset(guesses), frozenset(texts), n_rows)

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


def _guesses(
    columns: Columns, table: Table, so_far: dict[int, tuple[Any, ...]], may_have_values: bool
) -> dict[int, tuple[Any, ...]]:
    candidates = np.array(list(so_far), dtype=np.intp)
    ends = [(values[0], values[-1]) if values else (np.nan, np.nan) for values in so_far.values()]
    extremes = np.array(ends, dtype=float).reshape(-1, 2).T
    for part in (table.rows(slice(_FIRST_LOOK)), table):
        if candidates.size:
            candidates, extremes = _two_valued(columns.subset(candidates), part, extremes)
        if not may_have_values:
            is_empty = np.isnan(extremes[0])
            candidates, extremes = candidates[is_empty], extremes[:, is_empty]
    return {
        index: tuple(int(v) if v.is_integer() else v for v in dict.fromkeys(pair) if v == v)
        for index, pair in zip(candidates.tolist(), extremes.T.tolist(), strict=True)
    }


def _two_valued(columns: Columns, table: Table, extremes: Floats) -> tuple[Ints, Floats]:
    """The columns with nothing between their least and greatest values, and those two."""
    has_third = np.zeros(len(columns.used), dtype=bool)
    for _, values in columns.encode_chunks(table, _CHUNK_ENTRIES // len(columns.used) + 1):
        both = np.concatenate([extremes.T, values.T], axis=1)
        extremes = np.stack([np.fmin.reduce(both, axis=1), np.fmax.reduce(both, axis=1)])
        has_third |= ((both > extremes[0, :, None]) & (both < extremes[1, :, None])).any(axis=1)
    return columns.used[~has_third], extremes[:, ~has_third]
