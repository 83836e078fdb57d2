"""`read_data`: a data frame from a text file or from one of R's."""

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from pyrtree.files.cells import MISSING, TextColumn, decimal_mark
from pyrtree.files.delimited import Lines, read_lines
from pyrtree.inputs.factors import has_text
from pyrtree.messages import listed

# What R, readr, pandas and Rdatasets put above the row names.
_ROW_NAME_HEADINGS = {"", "...1", "Unnamed: 0", "rownames", "row.names"}


def read_data(
    path: str | os.PathLike[str],
    *,
    name: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    row_names: bool | None = None,
    na: Collection[str] = (),
    factors: Collection[str] = (),
    like: pd.DataFrame | None = None,
    skip: int = 0,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read an ``.rds`` or ``.RData`` file, or text as R's write functions and spreadsheets save it.

    R's factors keep their levels and their order. Row names become the index, never a column.
    Where a file could be read in two ways, a ValueError names the option that settles it.

    Parameters
    ----------
    name : str, optional
        Which data frame, if an ``.RData`` file has several. The other options are for text.
    sep, decimal : one character each, optional
        Default: what the file shows.
    row_names : bool, optional
        Whether the first column holds them. Default: if it has no heading.
    na : list of str
        What marks a missing value, beside an empty cell, NA, NaN and #N/A.
    factors : list of str
        Columns to make factors of, though they may look like numbers or identifiers.
    like : data frame, optional
        The training data. What is text or a factor there is one here, whatever these rows hold.
    skip : int
        The number of lines above the header.
    encoding : str
    """
    path, factors = Path(path), {factors} if isinstance(factors, str) else set(factors)
    if path.suffix.lower() in (".rds", ".rdata", ".rda"):
        from pyrtree.files.from_r import read_r_file  # slow to import

        frame = read_r_file(path, name)
        _check_names(list(frame), factors, path)
        return frame.astype(dict.fromkeys(factors, "category"))
    if path.suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise ValueError(f"{path.name} is a workbook. Save its sheet as CSV in UTF-8.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    lines = read_lines(path, sep, skip, encoding)
    missing = {*MISSING, *([na] if isinstance(na, str) else na)}
    columns = [TextColumn(heading, cells, missing) for heading, cells in _columns(lines, path)]
    index = columns.pop(0) if _has_row_names(columns, row_names) else None
    _check_names([column.name for column in columns], factors, path)
    if like is not None:
        factors |= {name for name, column in like.items() if has_text(column.dropna()[:1])}

    decimal = decimal or decimal_mark(
        [c for c in columns if c.name not in factors], lines.separator
    )
    values = {column.name: column.values(decimal, column.name in factors) for column in columns}
    frame = pd.DataFrame(values)
    return frame if index is None else frame.set_axis(index.text())


def _columns(lines: Lines, path: Path) -> list[tuple[str, tuple[str, ...]]]:
    """Each heading with its cells, but for the empty columns that spreadsheets leave."""
    header, *rows = lines.rows
    if not rows:
        raise ValueError(f"{path.name} has a header, but no rows.")
    ((width, _),) = Counter(map(len, rows)).most_common(1)
    is_title = sum(map(bool, map(str.strip, header))) == 1 < sum(map(bool, rows[-1]))
    if is_title or len(header) < width - 1:
        raise ValueError(
            f"Line {lines.numbers[0]} of {path.name} does not name the {width} columns below it. "
            "Leave out any lines above the header with the option skip."
        )
    if len(header) == width - 1:  # row names, unless each row just ends in a separator
        header = ["", *header] if any(row[-1].strip() for row in rows) else [*header, ""]
    while len(header) > width and not header[-1].strip():
        header.pop()
    for number, row in zip(lines.numbers[1:], rows, strict=True):
        if len(row) != len(header):
            raise ValueError(
                f"Line {number} of {path.name} has {len(row)} cells, but the header has "
                f"{len(header)}. Mend that line, or give the option sep if the separator is not "
                f"{lines.separator!r}, or the option skip if there are lines above the header."
            )
    columns = zip(map(str.strip, header), zip(*rows, strict=True), strict=True)
    return [(name, cells) for name, cells in columns if name or any(map(str.strip, cells))]


def _has_row_names(columns: list[TextColumn], row_names: bool | None) -> bool:
    first = columns[0]
    if row_names is not None or first.name in _ROW_NAME_HEADINGS:
        return row_names is not False
    is_numbering = len(first.texts) == len(first.codes) > 2 and "".join(first.texts).isdecimal()
    if first.name == "X" and is_numbering:
        raise ValueError(
            "The first column, 'X', may be the row names that read.csv took for a column. "
            "Say whether it is with the option row_names."
        )
    return False


def _check_names(names: list[str], factors: set[str], path: Path) -> None:
    if "" in names:
        raise ValueError(f"A column of {path.name} has values but no heading. Name or delete it.")
    headings = TextColumn("", names, ())
    if headings.marks and (len(headings.texts) < len(names) or headings.example(".")):
        raise ValueError(f"The first line of {path.name} holds numbers. Add a header.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{path.name} has several columns named {listed(repeated)}.")
    if unknown := factors - set(names):
        raise ValueError(f"factors lists {listed(sorted(unknown))}, which {path.name} lacks.")
