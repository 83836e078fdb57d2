"""`read_data`: a data frame from a text file or from one of R's."""

import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from pyrtree.files.cells import MISSING, Column, decimal_mark, usual_mark
from pyrtree.files.delimited import Delimited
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
    known = {} if like is None else like
    texts = {name for name, column in known.items() if has_text(column.dropna()[:1])}
    missing = {*MISSING, *([na] if isinstance(na, str) else na)}
    file = Delimited.read(path, sep, skip, encoding)
    columns = _columns(file, decimal, missing, factors | texts)
    index = columns.pop(0) if _has_row_names(columns[0], row_names) else None
    _check_names([column.name for column in columns], factors, path)

    factors |= texts
    decimal = decimal or decimal_mark([c for c in columns if c.name not in factors], file.separator)
    values = {column.name: column.values(decimal, column.name in factors) for column in columns}
    frame = pd.DataFrame(values)
    return frame if index is None else frame.set_axis(index.text())


def _columns(
    file: Delimited, decimal: str | None, missing: set[str], factors: set[str]
) -> list[Column]:
    """But for the empty ones that spreadsheets leave. pandas reads the plainly numeric ones."""
    header, first_rows = file.header()
    decimal = decimal or usual_mark(file.separator)
    plain = re.compile(rf"[-+\d{decimal}eE]+")
    numeric = {
        k
        for k, name in enumerate(header)
        if k and name and name not in factors
        if all(
            cell in missing or plain.fullmatch(cell)
            for row in first_rows
            for cell in row[k : k + 1]
        )
    }
    body = file.body(len(header), numeric, decimal, missing)
    columns = [Column(name, body[k].to_numpy(), decimal, missing) for k, name in enumerate(header)]
    return [column for column in columns if column.name or column.texts]


def _has_row_names(first: Column, row_names: bool | None) -> bool:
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
    headings = Column("", np.array(names, dtype=object), ".", ())
    if headings.marks and (len(headings.texts) < len(names) or headings.example(".")):
        raise ValueError(f"The first line of {path.name} holds numbers. Add a header.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{path.name} has several columns named {listed(repeated)}.")
    if unknown := factors - set(names):
        raise ValueError(f"factors lists {listed(sorted(unknown))}, which {path.name} lacks.")
