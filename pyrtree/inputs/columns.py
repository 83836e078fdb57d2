"""The frozen record of how a table's columns become float64 values and level codes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from pyrtree.arrays import Floats, Ints, quieted
from pyrtree.inputs.factors import find_levels, level_codes, numbers
from pyrtree.inputs.table import Coded, Header, Table
from pyrtree.messages import listed, warn

_LARGEST = 1e150  # squares of anything larger overflow, and those of its inverse vanish


@dataclass(frozen=True)
class Columns:
    """The columns that a model reads. Learnt at fit, and reused for prediction and for R."""

    header: Header
    used: Ints  # ascending positions in the table; no other column is ever looked at
    levels: dict[int, tuple[Any, ...]]  # for each factor, by its index in `used`
    model_name: str
    allow_missing: bool
    allow_infinite: bool = False
    ordered: frozenset[int] = frozenset()  # the factors whose levels are in order, if that matters

    @classmethod
    def learn(
        cls,
        table: Table,
        used: Ints,
        model_name: str,
        allow_missing: bool,
        declared: Collection[int] = (),
        *,
        as_in_rpart: bool = False,
        checks_text: bool = True,
    ) -> "Columns":
        """The `declared` columns are factors, whatever they hold.

        rpart keeps levels that do not occur, takes booleans as ordered, and accepts infinities.
        """
        levels, ordered = {}, set()
        for index in sorted({*declared, *np.flatnonzero(~table.is_plain[used]).tolist()}):
            column, name = table.column(used[index]), table.header.names[used[index]]
            if (found := find_levels(column, name, index in declared, checks_text)) is not None:
                levels[index] = found
                is_coded = isinstance(column, Coded)
                if as_in_rpart and is_coded:
                    levels[index] = tuple(column.values)
                if as_in_rpart and (column.is_ordered if is_coded else found == (False, True)):
                    ordered.add(index)
        if not as_in_rpart:
            _refuse_tiny(table, used[table.is_plain[used]])
        return cls(
            table.header, used, levels, model_name, allow_missing, as_in_rpart, frozenset(ordered)
        )

    def name(self, index: int | np.intp) -> Any:
        return self.header.names[self.used[index]]

    def subset(self, indices: Ints) -> "Columns":
        """Just these columns, which must be in ascending order."""
        levels = {
            i: self.levels[old] for i, old in enumerate(indices.tolist()) if old in self.levels
        }
        ordered = frozenset(i for i in levels if indices[i] in self.ordered)
        return replace(self, used=self.used[indices], levels=levels, ordered=ordered)

    def encode(self, table: Table, order: Literal["C", "K"] = "C") -> Floats:
        """Rows × used columns: numbers as they are, a factor as its level codes, NaN if missing.

        The result may be the user's own array, so it must not be written to.
        """
        ((_, values),) = self.encode_chunks(table, len(table))
        return np.asarray(values, order=order)

    def encode_chunks(self, table: Table, n_rows: int) -> Iterator[tuple[slice, Floats]]:
        """The same, `n_rows` rows at a time, and in whichever memory order is quickest."""
        positions = self.locate(table.header)
        is_plain = table.is_plain[positions]
        pairs, pair_levels = self._two_numbers
        pairs, pair_levels = pairs[is_plain[pairs]], pair_levels[:, is_plain[pairs]]
        one_by_one = {*self.levels, *np.flatnonzero(~is_plain).tolist()} - {*pairs.tolist()}
        arrays = {index: table.column(positions[index]) for index in one_by_one}
        unseen: dict[int, list[Any]] = {}
        for start in range(0, len(table), n_rows):
            rows = slice(start, start + n_rows)
            values = table.numbers(rows, positions[is_plain])
            if arrays or pairs.size:
                plain, values = values, np.empty((len(values), len(positions)), order="F")
                values.T[is_plain] = plain.T
                values.T[pairs] = _pair_codes(values.T[pairs], pair_levels, pairs, unseen)
            for index, array in arrays.items():
                if index not in self.levels:
                    values[:, index] = numbers(array[rows], self.name(index))
                    continue
                values[:, index], strangers = level_codes(array[rows], self.levels[index])
                if strangers:
                    unseen.setdefault(index, []).extend(strangers)
            if unseen and not self.allow_missing:
                raise ValueError(f"{self._describe(unseen)} Recode or drop those rows.")
            yield rows, self._checked(values)
        if unseen:
            warn(f"{self._describe(unseen)} They count as missing.")

    def decode(self, values: Floats) -> Floats:
        """Undo whatever a subclass does to the numbers."""
        return values

    def locate(self, header: Header) -> Ints:
        """Where the used columns are in a table: by name if it can be, else by position."""
        if header.labels is None or self.header.labels is None:
            if header.n_columns != self.header.n_columns:
                raise ValueError(
                    f"X has {header.n_columns} features, but {self.model_name} is expecting "
                    f"{self.header.n_columns} features as input."
                )
            return self.used
        if header.labels.equals(self.header.labels):
            return self.used
        wanted = self.header.labels[self.used]
        positions = header.labels.get_indexer(wanted)
        if (positions < 0).any():
            absent = listed(wanted[positions < 0])
            raise ValueError(f"X lacks columns that the model was fitted on: {absent}.")
        return positions

    @cached_property
    def _two_numbers(self) -> tuple[Ints, Floats]:
        """The factors whose levels are two numbers, and those. Wide data has thousands."""
        found = {
            index: levels
            for index, levels in self.levels.items()
            if len(levels) == 2 and all(isinstance(v, Real) and v == float(v) for v in levels)
        }
        levels = np.array(list(found.values()), dtype=float).reshape(-1, 2)
        return np.array(list(found), dtype=np.intp), levels.T[..., None]

    def _describe(self, unseen: dict[int, list[Any]]) -> str:
        some = sorted(unseen)[:5]
        places = [
            f"column {self.name(i)!r} has {listed(dict.fromkeys(unseen[i]), 3)}" for i in some
        ]
        others = f"; and so on, in {len(unseen)} columns" if len(unseen) > len(some) else ""
        return f"X has levels that the training rows did not: {'; '.join(places)}{others}."

    def _checked(self, values: Floats) -> Floats:
        entries = values.ravel("K")
        with np.errstate(all="ignore"):
            if entries @ entries < _LARGEST**2:  # one fast pass clears ordinary data
                return values
        values = quieted(values)
        if self.allow_infinite:
            return values
        largest = np.fmax(np.fmax.reduce(values), -np.fmin.reduce(values))
        if (too_large := np.flatnonzero(largest > _LARGEST)).size:
            raise ValueError(
                f"X has infinite values, or values beyond {_LARGEST:g}, in column "
                f"{listed(map(self.name, too_large))}. Replace them, or drop those rows."
            )
        if not self.allow_missing and (gaps := np.flatnonzero(np.isnan(values).any(axis=0))).size:
            raise ValueError(
                f"X has missing values (NaN) in column {listed(map(self.name, gaps))}, and "
                f"{self.model_name} takes none. Impute them, or drop those rows."
            )
        return values


def _refuse_tiny(table: Table, positions: Ints) -> None:
    """Such a column would pass for a constant. The first rows clear nearly every column."""
    for rows in (slice(0, 8), slice(0, len(table))):
        largest = np.fmax.reduce(np.abs(quieted(table.numbers(rows, positions))), initial=0)
        positions = positions[(largest > 0) & (largest < 1 / _LARGEST)]
        if not positions.size:
            return
    names = listed(table.header.names[position] for position in positions)
    raise ValueError(f"Column {names} has only values below {1 / _LARGEST:g}. Rescale it.")


def _pair_codes(values: Floats, levels: Floats, indices: Ints, unseen: dict[int, Any]) -> Floats:
    """The codes of many two-level columns (columns × rows) at once. Adds to `unseen`."""
    is_second = values == levels[1]
    is_level = is_second | (values == levels[0])
    if is_level.all():
        return is_second.astype(np.float64)
    is_unseen = ~is_level & np.isfinite(values)
    for column in np.flatnonzero(is_unseen.any(axis=1)):
        strangers = np.unique(values[column, is_unseen[column]]).tolist()
        unseen.setdefault(int(indices[column]), []).extend(strangers)
    return np.where(is_level, is_second, np.where(is_unseen, np.nan, values))
