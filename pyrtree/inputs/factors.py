"""Which columns are factors, and their levels."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.arrays import Floats
from pyrtree.inputs.table import Coded
from pyrtree.messages import listed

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


def has_text(levels: Iterable[Any]) -> bool:
    return any(isinstance(level, str) for level in levels)


def find_levels(
    column: Any, name: Any, is_declared: bool, checks_text: bool = True
) -> tuple[Any, ...] | None:
    """The levels that occur in a categorical, text, boolean or declared column; else None."""
    if isinstance(column, Coded):
        counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.values) + 1)
        return tuple(compress(column.values, counts[1:]))
    if pd.api.types.is_any_real_numeric_dtype(column.dtype) and not is_declared:
        return None
    coded = _coded(column)
    values = coded.values
    kind = pd.api.types.infer_dtype(values)
    if kind == "boolean":
        return (False, True)
    if is_declared:
        return tuple(in_order(values))
    if kind in _NUMBERS:
        return None
    if kind != "string":
        raise _unreadable(values, name)
    if checks_text:
        refuse_false_factor(values, int((coded.codes >= 0).sum()), name)
    return tuple(sorted(values))


def level_codes(column: Any, levels: Sequence[Any]) -> tuple[Floats, list[Any]]:
    """Each row's position in `levels`, NaN if it has none; and the values that are no level."""
    coded, position = _coded(column), {level: code for code, level in enumerate(levels)}
    values = (float(v) if isinstance(v, Decimal) and v not in position else v for v in coded.values)
    known = [position.get(value) for value in values]
    codes = np.array([*known, None], dtype=float).take(coded.codes)
    if None not in known:
        return codes, []
    return codes, [coded.values[i] for i in np.unique(coded.codes[np.isnan(codes)]) if i >= 0]


def _coded(column: Any) -> Coded:
    if isinstance(column, Coded):
        return column
    if type(column) is pd.arrays.NumpyExtensionArray:  # pandas 2 warns at its own wrapper
        column = np.asarray(column)
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists and dicts cannot be told apart, and are no levels
        return Coded(np.arange(len(column)), list(column))
    return Coded(codes, pd.Index(values, dtype=object, tupleize_cols=False).tolist())


def numbers(column: Any, name: Any) -> Floats:
    """A column that has to be numeric, as doubles with NaN for what is missing."""
    if isinstance(column, Coded):
        column = np.array([*column.values, None], dtype=object)[column.codes]
    if not pd.api.types.is_any_real_numeric_dtype(column.dtype):
        column = np.asarray(column, dtype=object)
        present = column[~pd.isna(column)]
        if len(present) and pd.api.types.infer_dtype(present) not in {*_NUMBERS, "boolean"}:
            raise ValueError(
                f"Column {name!r} held numbers when the model was fitted, but now holds "
                f"{listed(present, 3)}. Convert it with pd.to_numeric."
            )
        return np.where(pd.isna(column), np.nan, column).astype(float)
    return column.to_numpy(dtype=float, na_value=np.nan)


def refuse_false_factor(levels: Sequence[str], n_rows: int, name: Any) -> None:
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


def _unreadable(values: list[Any], name: Any) -> Exception:
    examples = {type(value): value for value in values}
    if str in examples:
        return ValueError(
            f"Column {name!r} mixes text with other values: {listed(examples.values())}. "
            "Make it all numbers, with NaN for what is missing, or all text."
        )
    found = ", ".join(found_type.__name__ for found_type in examples)
    return TypeError(
        f"Column {name!r} holds {found} values, but each value of the X argument must be a "
        "string, a boolean or a real number. Convert the column, or drop it."
    )
