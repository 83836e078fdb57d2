"""From columns of text to numbers, booleans and factors."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyrtree.arrays import Floats

MISSING = ("", "NA", "NaN", "#N/A")
_MAYBE_MISSING = re.compile(r"n/?a|nan|null|none|nil|missing|unknown|[-.?*]+|#.*[!?]", re.I)
_TRUTH = {"TRUE": True, "FALSE": False}


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands} \xa0\u202f']\d{{3}})+)"
    finite = rf"(?=.?\d){whole}([{decimal}]\d*)?([eE][-+]?\d+)?"
    return re.compile(rf"[-+−]?({finite}|(?ai:inf(inity)?))")


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
_PLAIN = {
    decimal: str.maketrans({decimal: ".", "−": "-"} | dict.fromkeys(f"{thousands} \xa0\u202f'"))
    for decimal, thousands in (".,", ",.")
}


class Column:
    """Each row's position among some texts, and what those are as numbers, by decimal mark."""

    def __init__(
        self, name: str, cells: NDArray[Any], decimal: str, missing: Collection[str]
    ) -> None:
        self.name = name
        self.texts: list[str] = []
        self._numbers: dict[str, Floats | None]
        if cells.dtype.kind in "iuf":  # already read, with that mark
            numbers = cells.astype(np.float64)
            is_present = ~np.isnan(numbers)
            numbers, self.codes = numbers[is_present], is_present.cumsum() * is_present - 1
            has_mark = (numbers != np.floor(numbers)).any()
            self._numbers = {m: None if has_mark and m != decimal else numbers for m in _NUMBER}
            return
        codes, typed = pd.factorize(cells)
        stripped = [None if (text := str(each).strip()) in missing else text for each in typed]
        recoded, distinct = pd.factorize(np.array([*stripped, None], dtype=object))
        self.codes, self.texts = recoded[codes], distinct.tolist()
        self._numbers = {mark: self._read(mark) for mark in _NUMBER}

    def _read(self, decimal: str) -> Floats | None:
        joined = "".join(self.texts)
        if not joined.strip(f"0123456789+-eE{decimal}"):  # the usual case, without a regex
            try:
                texts = self.texts if decimal == "." else [t.replace(",", ".") for t in self.texts]
                return np.array(texts, dtype=np.float64)
            except ValueError:
                return None
        if not all(map(_NUMBER[decimal].fullmatch, self.texts)):
            return None
        return np.array([text.translate(_PLAIN[decimal]) for text in self.texts], dtype=np.float64)

    @property
    def marks(self) -> set[str]:
        """The decimal marks with which every value is a number."""
        return {decimal for decimal, numbers in self._numbers.items() if numbers is not None}

    def example(self, mark: str) -> str | None:
        return next((text for text in self.texts if mark in text), None)

    def text(self) -> Any:
        return np.array([*self.texts, None], dtype=object)[self.codes]

    def values(self, decimal: str, is_factor: bool) -> Any:
        numbers = self._numbers[decimal]
        if is_factor:
            order = np.argsort(self.texts if numbers is None else numbers)
            return pd.Categorical(self.text(), [self.texts[k] for k in order])
        if not self.marks and not self._is_logical():
            self._refuse_unlisted_missing(decimal)
            return self.text()
        if numbers is None and self.marks:
            raise ValueError(
                f"Column {self.name!r} has the decimal mark {self.marks.pop()!r}, and another "
                f"has {decimal!r}. Use one mark in the whole file."
            )
        if numbers is None:
            truths = np.array([*(_TRUTH[text.upper()] for text in self.texts), None])[self.codes]
            return pd.array(truths, dtype="boolean" if self.codes.min() < 0 else bool)
        is_whole = np.abs(numbers).max(initial=0) < 2**53 and (numbers == np.floor(numbers)).all()
        if is_whole and self.codes.min() >= 0:
            return numbers.astype(np.int64)[self.codes]
        return np.append(numbers, np.nan)[self.codes]

    def _is_logical(self) -> bool:
        return all(text.upper() in _TRUTH for text in self.texts)

    def _refuse_unlisted_missing(self, decimal: str) -> None:
        """Or a column of numbers would quietly become a factor."""
        others = (text for text in self.texts if not _NUMBER[decimal].fullmatch(text))
        markers = []
        for text in others:
            if not _MAYBE_MISSING.fullmatch(text):
                return
            markers.append(text)
        if len(markers) < len(self.texts):
            raise ValueError(
                f"Column {self.name!r} holds numbers, and {markers[0]!r}. If that marks a missing "
                "value, give it as the option na; if not, list the column in the option factors."
            )


def usual_mark(separator: str) -> str:
    return "," if separator == ";" else "."


def decimal_mark(columns: list[Column], separator: str) -> str:
    """The one that the numbers show. In 1,234 or 1.234 the mark might part thousands instead."""
    for column in columns:
        if len(column.marks) == 1:
            return column.marks.pop()
    usual = usual_mark(separator)
    unusual = "." if usual == "," else ","
    for column in columns:
        if column.marks and (example := column.example(unusual)):
            raise ValueError(
                f"Column {column.name!r} holds {example!r}, where {unusual!r} may be the decimal "
                "mark or may part thousands. Give the decimal mark as the option decimal."
            )
    return usual
