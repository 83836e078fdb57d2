"""The layout of a CSV file or its like: its separator, its header and its rows."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_SEPARATORS = "\t;,| "  # the rarest in ordinary text first
_LINES_TO_JUDGE = 50
# Until pandas 3.1, a number may lose its last bit, which would void a recording.
_EXACT = {} if pd.__version__ >= "3.1" else {"float_precision": "round_trip"}


@dataclass(frozen=True)
class Delimited:
    name: str
    content: bytes  # in UTF-8, without the lines that were skipped
    n_skipped: int
    separator: str

    @classmethod
    def read(cls, path: Path, sep: str | None, skip: int, encoding: str) -> "Delimited":
        sep = "\t" if sep in ("\\t", "tab") else sep
        if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'):
            raise ValueError(f"sep must be one ASCII character, and no quote; not {sep!r}.")
        if skip < 0:
            raise ValueError(f"skip must be a number of lines, not {skip}.")
        try:
            with (gzip.open if path.suffix == ".gz" else open)(
                path, "rt", encoding=encoding
            ) as file:
                start = "".join(islice(file, skip, skip + _LINES_TO_JUDGE)).removeprefix("\ufeff")
                text = start + file.read()
        except UnicodeError as error:
            raise ValueError(
                f"{path.name} is not {encoding} text. Save it as CSV in UTF-8, or name its "
                "encoding with the option encoding, such as cp1252 or utf-16."
            ) from error
        except LookupError as error:
            raise ValueError(f"There is no encoding {encoding!r}.") from error
        separator = sep or max(_SEPARATORS, key=partial(_fit, start.encode()))
        return cls(path.name, text.encode(), skip, separator)

    def rows(self) -> Iterator[tuple[int, int, list[str]]]:
        """Those that hold anything, each with its position and its line in the file."""
        reader, line = _reader(self.content, self.separator), self.n_skipped
        try:
            for position, row in enumerate(reader):
                line = self.n_skipped + reader.line_num
                if any(map(str.strip, row)):
                    yield position, line, row
        except csv.Error as error:
            message = f"{self.name} has a stray quote from line {line + 1} on: {error}."
            raise ValueError(message) from error

    def header(self) -> tuple[list[str], list[list[str]]]:
        """A heading for each column, which may be empty; and the first rows."""
        start = list(islice(self.rows(), _LINES_TO_JUDGE))
        if len(start) < 2:
            raise ValueError(f"{self.name} {'has a header, but no rows' if start else 'is empty'}.")
        header, *rows = ([cell.strip() for cell in row] for *_, row in start)
        ((width, _),) = Counter(map(len, rows)).most_common(1)
        is_title = sum(map(bool, header)) == 1 < sum(map(bool, rows[-1]))
        if is_title or len(header) < width - 1:
            raise ValueError(
                f"Line {start[0][1]} of {self.name} does not name the {width} columns below it. "
                "Leave out any lines above the header with the option skip."
            )
        if len(header) == width - 1:  # row names, unless each row just ends in a separator
            header = ["", *header] if any(row[-1] for row in rows) else [*header, ""]
        while len(header) > width and not header[-1]:
            header.pop()
        return header, rows

    def body(
        self, width: int, numeric: Collection[int], decimal: str, missing: Collection[str]
    ) -> pd.DataFrame:
        """The `numeric` columns as numbers, if all their cells are; the others as text."""
        positions = []  # pandas alone would pad a short row without a word
        for position, line, row in islice(self.rows(), 1, None):
            if len(row) != width:
                raise ValueError(
                    f"Line {line} of {self.name} has {len(row)} cells, but the header has {width}. "
                    f"Mend that line, or give the option sep if the separator is not "
                    f"{self.separator!r}, or the option skip if there are lines above the header."
                )
            positions.append(position)
        is_wanted = np.zeros(positions[-1] + 1, dtype=bool)
        is_wanted[positions] = True
        return pd.read_csv(
            io.BytesIO(self.content),
            sep=self.separator,
            escapechar=_escape(self.content, self.separator),
            skipinitialspace=True,
            header=None,
            skiprows=set(np.flatnonzero(~is_wanted).tolist()),
            nrows=len(positions),
            dtype={column: object for column in range(width) if column not in numeric},
            na_values={column: list(missing) for column in numeric},
            keep_default_na=False,
            decimal=decimal,
            low_memory=False,
            **_EXACT,
        )


def _escape(content: bytes, separator: str) -> str | None:
    """write.table puts a backslash before a quote, where write.csv doubles it."""
    escaped_quote = rf'\\"[^"\n{re.escape(separator)}]'.encode()
    return "\\" if b"\\" in content and re.search(escaped_quote, content) else None


def _reader(content: bytes, separator: str) -> Any:
    options: Any = {"delimiter": separator, "escapechar": _escape(content, separator)}
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    return csv.reader(lines, skipinitialspace=True, strict=True, **options)


def _fit(start: bytes, separator: str) -> float:
    """The share of the first lines that this separator cuts into as many cells as most."""
    widths: list[int] = []
    with suppress(csv.Error):  # a quote in the middle of a cell, or at the end of this start
        widths.extend(len(row) for row in _reader(start, separator) if any(row))
    if not widths:
        return 0
    ((usual, count),) = Counter(widths).most_common(1)
    count += widths[0] == usual - 1 > 1  # write.table gives the row names no heading
    # Spaces occur in any text, so they count only if nothing else separates anything.
    return (usual > 1) * count / len(widths) / (4 if separator == " " else 1)
