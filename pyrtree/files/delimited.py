"""The header and the cells of a CSV file or its like, still as text."""

import csv
import gzip
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

_SEPARATORS = "\t;,| "  # the rarest in ordinary text first
_LINES_TO_JUDGE = 50


@dataclass(frozen=True)
class Lines:
    """The rows that hold anything."""

    separator: str
    numbers: list[int]  # in the file, from 1
    rows: list[list[str]]


def read_lines(path: Path, sep: str | None, skip: int, encoding: str) -> Lines:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding=encoding) as file:
            text = file.read().removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            f"{path.name} is not {encoding} text. Save it as CSV in UTF-8, or name its encoding "
            "with the option encoding, such as cp1252 or utf-16."
        ) from error
    except LookupError as error:
        raise ValueError(f"There is no encoding {encoding!r}.") from error
    sep = "\t" if sep in ("\\t", "tab") else sep
    if sep is not None and len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}.")
    if skip < 0:
        raise ValueError(f"skip must be a number of lines, not {skip}.")
    text = "".join(islice(io.StringIO(text), skip, None))
    separator = sep or max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))

    reader, lines = _reader(text, separator), Lines(separator, [], [])
    try:
        for row in reader:
            if any(map(str.strip, row)):
                lines.numbers.append(skip + reader.line_num)
                lines.rows.append(row)
    except csv.Error as error:
        first = lines.numbers[-1] + 1 if lines.rows else skip + 1
        raise ValueError(f"{path.name} has a stray quote from line {first} on: {error}.") from error
    if not lines.rows:
        raise ValueError(f"{path.name} is empty.")
    return lines


def _reader(text: str, separator: str) -> Any:
    # write.table puts a backslash before a quote, where write.csv doubles it.
    escape = "\\" if re.search(rf'\\"[^"\n{re.escape(separator)}]', text) else None
    return csv.reader(
        io.StringIO(text),
        delimiter=separator,
        escapechar=escape,
        skipinitialspace=True,
        strict=True,
    )


def _fit(text: str, separator: str) -> float:
    """The share of the first lines that this separator cuts into as many cells as most."""
    start = "".join(islice(io.StringIO(text), _LINES_TO_JUDGE))
    widths: list[int] = []
    with suppress(csv.Error):  # a quote in the middle of a cell, or at the end of this start
        widths.extend(len(row) for row in _reader(start, separator) if any(row))
    if not widths:
        return 0
    ((usual, count),) = Counter(widths).most_common(1)
    count += widths[0] == usual - 1 > 1  # write.table gives the row names no heading
    # Spaces occur in any text, so they count only if nothing else separates anything.
    return (usual > 1) * count / len(widths) / (4 if separator == " " else 1)
