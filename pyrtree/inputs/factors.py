"""Which columns are factors, and their levels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.arrays import Floats
from pyrtree.inputs.table import listed

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_MANY_LEVELS = 20
_FEW_NUMERIC_CODES = 10


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sort labels of any type; those that cannot be compared go by their text."""
    labels = list(values)
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=str)


def find_levels(column: pd.Series, name: Any) -> tuple[Any, ...] | None:
    """The levels that occur in a categorical, text or boolean column; None for numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tuple(column.cat.remove_unused_categories().cat.categories.tolist())
    kind = pd.api.types.infer_dtype(column.dropna())
    if kind in _NUMBERS or column.isna().all():
        return None
    if kind == "boolean":
        return (False, True)
    if kind != "string":
        raise _unreadable(column, name, kind)
    levels = in_order(column.dropna().unique().tolist())
    _refuse_false_factor(levels, column.count(), name)
    return tuple(levels)


def level_codes(column: pd.Series, levels: Sequence[Any]) -> tuple[Floats, list[Any]]:
    """Each row's position in `levels`, NaN if it has none; and the values that are no level."""
    found, values = pd.factorize(column)
    position = {level: code for code, level in enumerate(levels)}
    distinct = values.tolist()
    codes = np.array([*(position.get(value, np.nan) for value in distinct), np.nan])
    return codes[found], [value for value in distinct if value not in position]


def numbers(column: pd.Series, name: Any) -> Floats:
    """A column that has to be numeric, as doubles with NaN for what is missing."""
    present = column.dropna()
    kind = pd.api.types.infer_dtype(present.astype(object))
    if len(present) and kind not in {*_NUMBERS, "boolean"}:
        raise ValueError(
            f"Column {name!r} held numbers when the model was fitted, but now holds "
            f"{listed(present, 3)}. Convert it with pd.to_numeric."
        )
    return column.astype(object).to_numpy(dtype=float, na_value=np.nan)


def _refuse_false_factor(levels: list[str], n_rows: int, name: Any) -> None:
    """Text that is no factor would fit without complaint, and predict nonsense."""
    declare = "If it really is a factor, declare it with .astype('category')."
    text = pd.Series(levels, dtype=object)
    parsed = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    n_parsed = parsed.count()
    is_measured = n_parsed > _FEW_NUMERIC_CODES or (parsed % 1 > 0).any()
    if is_measured and n_parsed > len(levels) / 2:
        others = text[parsed.isna()]
        obstacle = f", beside {listed(others, 3)}" if len(others) else ""
        raise ValueError(
            f"Column {name!r} holds numbers stored as text, such as "
            f"{listed(text[parsed.notna()], 3)}{obstacle}. Convert it to numbers. {declare}"
        )
    if len(levels) > max(_MANY_LEVELS, n_rows / 2):
        raise ValueError(
            f"Column {name!r} looks like an identifier: it has {len(levels)} different texts "
            f"in {n_rows} rows. Drop it. {declare}"
        )


def _unreadable(column: pd.Series, name: Any, kind: str) -> Exception:
    examples = {type(value): value for value in column.dropna()}
    if kind.startswith("mixed") and str in examples:
        return ValueError(
            f"Column {name!r} mixes text with other values: {listed(examples.values())}. "
            "Make it all numbers, with NaN for what is missing, or all text."
        )
    found = ", ".join(found_type.__name__ for found_type in examples)
    return TypeError(
        f"Column {name!r} holds {found} values, but each value of the X argument must be a "
        "string, a boolean or a real number. Convert the column, or drop it."
    )
