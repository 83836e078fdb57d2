"""Skewed columns, made roughly normal before a conditional Gaussian model sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from pyrtree.arrays import Floats, divide
from pyrtree.inputs.columns import Columns
from pyrtree.inputs.table import Table

_SKEWED = 1.0  # a milder skew costs less than bending the straight lines between columns
_N_KNOTS, _ENOUGH_ROWS = 21, 20_000


@dataclass(frozen=True)
class NormalScores(Columns):
    """Columns of which some pass through a broken line, from quantiles to normal scores."""

    lines: dict[int, tuple[Floats, Floats]] = field(default_factory=dict)  # by table position

    @classmethod
    def of(cls, columns: Columns, table: Table) -> "NormalScores":
        sample = columns.encode(table.rows(slice(None, None, len(table) // _ENOUGH_ROWS + 1)), "K")
        lines = {}
        for index, values in enumerate(sample.T):
            if index not in columns.levels and _is_skewed(present := values[~np.isnan(values)]):
                ordered = np.sort(present)
                knots = np.unique(np.quantile(ordered, np.linspace(0, 1, _N_KNOTS)))
                ranks = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right") + 1) / 2
                lines[int(columns.used[index])] = knots, ndtri(ranks / (len(ordered) + 1))
        return cls(
            **{name: getattr(columns, name) for name in Columns.__dataclass_fields__}, lines=lines
        )

    def encode_chunks(self, table: Table, n_rows: int) -> Iterator[tuple[slice, Floats]]:
        for rows, values in super().encode_chunks(table, n_rows):
            yield rows, self._through_lines(values, 1)

    def decode(self, values: Floats) -> Floats:
        return self._through_lines(values, -1)

    def _through_lines(self, values: Floats, direction: int) -> Floats:
        values = values.copy("K") if self.lines else values
        for index, position in enumerate(self.used.tolist() if self.lines else ()):
            if position in self.lines:
                old, new = self.lines[position][::direction]
                values[:, index] = np.interp(values[:, index], old, new)
        return values


def _is_skewed(values: Floats) -> bool:
    if len(values) < 3 or not (width := np.ptp(values)):
        return False
    centred = (values - values.mean()) / width
    squares = np.square(centred)
    return bool(abs(divide((squares * centred).mean(), squares.mean() ** 1.5)) > _SKEWED)
