"""R's kinds of vector, and its functions on factors and logicals.

Numbers are float arrays, logicals are pandas' boolean arrays, and text is a Categorical.
"""

import operator
from collections.abc import Callable
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import BooleanArray

from pyrtree.arrays import Floats, Ints, quieted
from pyrtree.inputs import factors
from pyrtree.inputs.factors import find_levels, in_order
from pyrtree.messages import listed


def from_column(column: pd.Series, checks_text: bool) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    levels = find_levels(column.array, column.name, is_declared=False, checks_text=checks_text)
    if levels is None:
        return quieted(factors.numbers(column.array, column.name))
    if levels == (False, True):
        return pd.array(column, dtype="boolean")
    return pd.Categorical(column.astype(object), levels)


def is_factor(value: Any) -> bool:
    return isinstance(value, pd.Categorical | BooleanArray)


def numbers(value: Any) -> Floats:
    if isinstance(value, pd.Categorical | str):
        raise ValueError("it needs numbers, and got text or a factor")
    if isinstance(value, BooleanArray):
        return value.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.asarray(value, dtype=np.float64)


def logical(value: Any, is_missing: Any = False) -> BooleanArray:
    flags = np.atleast_1d(numbers(value))
    return BooleanArray(flags != 0, np.isnan(flags) | is_missing)


def _key(level: Any) -> Any:
    """R compares a factor's levels as text, so that 1 is "1"."""
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return f"{level:.15g}" if isinstance(level, Real) else level


def positions(value: Any, levels: Any) -> Ints:
    """Each entry's position among the levels; -1 if it is missing, and -2 if it is none of them."""
    factor, position = as_factor(value), {_key(level): k for k, level in enumerate(_listed(levels))}
    found = [position.get(_key(level), -2) for level in factor.categories]
    return np.array([*found, -1], dtype=np.intp)[factor.codes]


def _listed(levels: Any) -> list[Any]:
    each = levels if isinstance(levels, tuple | list) else [levels]
    return [int(v) if isinstance(v, float) and v.is_integer() else v for v in each]


def as_factor(x: Any) -> pd.Categorical:
    if isinstance(x, pd.Categorical):
        return x
    codes, found = pd.factorize(x, sort=True)
    return pd.Categorical.from_codes(codes, pd.Index(_listed(found.tolist()), dtype=object))


def factor(
    x: Any, levels: Any = None, labels: Any = None, *, ordered: bool | None = None
) -> pd.Categorical:
    x = as_factor(x)
    levels = _listed(x.remove_unused_categories().categories.tolist() if levels is None else levels)
    names = pd.Index(levels if labels is None else _listed(labels), dtype=object)
    if len(names) != len(levels) or names.has_duplicates:
        raise ValueError("it needs one label for each level, and no two alike")
    is_ordered = x.ordered if ordered is None else bool(ordered)
    return pd.Categorical.from_codes(positions(x, levels).clip(-1), names, is_ordered)


def match(x: Any, table: Any) -> Floats:
    """From 1. An unknown value is an error, so that it never passes for a missing one."""
    places = positions(x, table)
    if (is_unknown := places == -2).any():
        raise ValueError(
            f"the training rows had no level {listed(as_factor(x)[is_unknown].unique())}"
        )
    return np.where(places < 0, np.nan, places + 1.0)


def as_numeric(x: Any) -> Floats:
    if not isinstance(x, pd.Categorical):
        return numbers(x)
    return match(x, x.categories.tolist())


def relevel(x: Any, ref: Any) -> pd.Categorical:
    if not isinstance(x, pd.Categorical) or x.ordered:
        raise ValueError("it needs a factor that is not ordered")
    levels = x.categories.tolist()
    first = (
        levels[int(ref) - 1 : int(ref)]
        if isinstance(ref, float)
        else [v for v in levels if _key(v) == ref]
    )
    if not first:
        raise ValueError(f"{ref!r} is not a level")
    return x.reorder_categories(first + [level for level in levels if level not in first])


def cut(
    x: Any, breaks: Any, labels: Any = None, include_lowest: bool = False, right: bool = True
) -> pd.Categorical:
    if not isinstance(breaks, tuple):
        raise ValueError("give the breaks themselves, as in breaks = c(0, 10, Inf)")
    edges = in_order(breaks)
    shape = "({:g},{:g}]" if right else "[{:g},{:g})"
    names = [shape.format(*pair) for pair in pairwise(edges)] if labels is None else _listed(labels)
    if len(names) != len(edges) - 1:
        raise ValueError("it needs one label for each interval")
    if include_lowest and labels is None:
        end = 0 if right else -1
        names[end] = names[end].replace("(", "[").replace(")", "]")
    x = numbers(x)
    codes = np.searchsorted(edges, x, "left" if right else "right") - 1
    if include_lowest:
        codes[x == edges[0 if right else -1]] = 0 if right else len(edges) - 2
    return pd.Categorical.from_codes(np.where(codes < len(edges) - 1, codes, -1), names)


def comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Any, Any], BooleanArray]:
    def compare(a: Any, b: Any) -> BooleanArray:
        if isinstance(a, tuple) or isinstance(b, tuple):
            raise ValueError("to compare with several values, use %in%")
        if coded := [each for each in (a, b) if isinstance(each, pd.Categorical)]:
            levels = [level for each in coded for level in each.categories]
            if holds in (operator.eq, operator.ne):
                levels += [each for each in (a, b) if np.isscalar(each)]
            elif not coded[0].ordered:
                raise ValueError("only an ordered factor can be compared by size")
            places = [
                positions(np.array([v], object) if np.isscalar(v) else v, levels) for v in (a, b)
            ]
            if any((each == -2).any() for each in places):
                raise ValueError("a factor can be compared only with its levels")
            a, b = (np.where(each < 0, np.nan, each) for each in places)
        a, b = numbers(a), numbers(b)
        return logical(holds(a, b), np.isnan(a) | np.isnan(b))

    return compare


def ifelse(test: Any, yes: Any, no: Any) -> Any:
    flags = numbers(test)
    if isinstance(yes, str) and isinstance(no, str):
        return pd.Categorical(pd.Series(np.where(flags != 0, yes, no)).mask(np.isnan(flags)))
    if isinstance(yes, str) or isinstance(no, str):
        raise ValueError("its two outcomes must both be numbers, or both be quoted text")
    chosen = np.where(np.isnan(flags), np.nan, np.where(flags != 0, numbers(yes), numbers(no)))
    is_logical = all(isinstance(each, bool | BooleanArray) for each in (yes, no))
    return logical(chosen) if is_logical else chosen
