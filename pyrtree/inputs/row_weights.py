"""Sample weights."""

from typing import Any

import numpy as np

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.table import Table
from pyrtree.messages import listed


def read_row_weights(sample_weight: Any, n_rows: int) -> Floats:
    """One non-negative weight for each row."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight needs one number for each of the {n_rows} rows, "
            f"but has shape {weights.shape}."
        )
    if (unusable := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        raise ValueError(
            f"sample_weight is negative, infinite or missing at position {listed(unusable)}."
        )
    return weights


def weighed_rows(
    table: Table, codes: Ints, sample_weight: Any
) -> tuple[Table, Ints, Floats | None]:
    """The rows of positive weight, with their classes; and their weights, or None if all are 1."""
    if sample_weight is None:
        return table, codes, None
    weights = read_row_weights(sample_weight, len(table))
    if not weights.all():
        kept = np.flatnonzero(weights)
        table, codes, weights = table.rows(kept), codes[kept], weights[kept]
    return table, codes, None if (weights == 1).all() else weights
