"""A comparison as a script that runs in plain R."""

import textwrap
from typing import Any

import numpy as np

_SPECIAL = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}


def as_script(code: str, entry: str, arguments: dict[str, Any]) -> str:
    return (
        f"{code}\narguments <- {_literal(arguments)}\n\n"
        f"result <- do.call({entry}, arguments)\nprint(result)\n"
    )


def _literal(value: Any) -> str:
    """The value that the R worker would receive."""
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, dict):
        items = (f"{_quoted(name)} = {_literal(item)}" for name, item in value.items())
        return "list(\n" + ",\n".join(items) + "\n)"
    if isinstance(value, list):
        return "list(\n" + ",\n".join(map(_literal, value)) + "\n)"
    array = np.asarray(value, dtype=float)
    numbers = ", ".join(_SPECIAL.get(text, text) for text in map(repr, array.ravel("F").tolist()))
    vector = textwrap.fill(f"as.double(c({numbers}))", 100, break_on_hyphens=False)
    return f"matrix({vector}, {len(array)}, {array.shape[1]})" if array.ndim == 2 else vector


def _quoted(text: str) -> str:
    """In ASCII, so that neither R's syntax nor its locale can change it."""
    safe = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(safe)}"'
