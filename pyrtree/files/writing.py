"""Tables as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=@+\-]|[\t\r]")
_NUMBER = re.compile(r"[-+]\d*\.?\d+")


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    texts = frame.select_dtypes(exclude="number")
    safe = frame.assign(**{name: texts[name].map(_as_text) for name in texts})
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    # Where the list separator is a semicolon, a new cell starts after each one.
    cell = re.sub(r'([;\t\r\n])(?=[\s"]*[=@+\-])', r"\1'", cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell
