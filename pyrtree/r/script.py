"""Python's values, and whole comparisons, as source that runs in plain R."""

import textwrap
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

_SPECIAL = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}
_WIDTH = 88


def as_script(code: str, entry: str, arguments: dict[str, Any]) -> str:
    return (
        f"{code}\narguments <- {literal(arguments)}\n\n"
        f"result <- do.call({entry}, arguments)\nprint(result)\n"
    )


def literal(value: Any) -> str:
    """As R source. A list or dict is an R list, a tuple is a vector, and an array holds doubles."""
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if isinstance(value, Real):
        return _number(float(value))
    if isinstance(value, dict):
        return _call("list", (f"{_quoted(name)} = {literal(v)}" for name, v in value.items()))
    if isinstance(value, list):
        return _call("list", map(literal, value))
    if isinstance(value, tuple):
        known = (
            v if isinstance(v, Real | np.bool_) else np.nan if v is None else str(v) for v in value
        )
        return _call("c", map(literal, known)) if value else "numeric(0)"
    array = np.asarray(value, dtype=float)
    vector = f"as.double({_call('c', map(_number, array.ravel('F').tolist()))})"
    return f"matrix({vector}, {len(array)}, {array.shape[1]})" if array.ndim == 2 else vector


def _number(number: float) -> str:
    text = repr(number).removesuffix(".0")
    return _SPECIAL.get(text, text)


def _call(function: str, arguments: Iterable[str]) -> str:
    """With as many arguments on a line as fit."""
    lines: list[str] = []
    for argument in arguments:
        if lines and len(lines[-1]) + len(argument) < _WIDTH:
            lines[-1] += f", {argument}"
        else:
            lines.append(argument)
    if len(lines) < 2 and "\n" not in "".join(lines):
        return f"{function}({''.join(lines)})"
    return f"{function}(\n" + textwrap.indent(",\n".join(lines), "  ") + "\n)"


def _quoted(text: str) -> str:
    """In ASCII, so that neither R's syntax nor its locale can change it."""
    safe = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(safe)}"'
