"""`read_groups`: groups from a file of two columns."""

import os
from collections.abc import Collection
from pathlib import Path

from pyrtree.files.delimited import Delimited
from pyrtree.messages import listed


def read_groups(
    path: str | os.PathLike[str], columns: Collection[str], *, encoding: str = "utf-8"
) -> dict[str, list[str]]:
    """Read a text file in which each line has a group and one of the data's `columns`.

    The two may come in either order, with or without a header and R's row names.
    """
    path, known = Path(path), set(map(str, columns))
    rows = [map(str.strip, row) for *_, row in Delimited.read(path, None, 0, encoding).rows()]
    pairs = [[cell for cell in row if cell] for row in rows]
    if not pairs:
        raise ValueError(f"{path.name} is empty.")
    if len(pairs[0]) == 2 and all(len(pair) == 3 for pair in pairs[1:]):
        pairs[1:] = [pair[1:] for pair in pairs[1:]]
    if odd := [pair for pair in pairs if len(pair) != 2]:
        raise ValueError(f"Each line of {path.name} needs a group and a column, unlike {odd[0]}.")

    side = max((1, 0), key=lambda side: len({pair[side] for pair in pairs} & known))
    pairs = [pair if side else pair[::-1] for pair in pairs]
    has_header = pairs[0][1] not in known and all(group != pairs[0][0] for group, _ in pairs[1:])
    groups: dict[str, list[str]] = {}
    for group, column in pairs[has_header:]:
        groups.setdefault(group, []).append(column)
    if unknown := [name for names in groups.values() for name in names if name not in known]:
        raise ValueError(f"{path.name} lists {listed(unknown)}, which the data does not have.")
    if not groups:
        raise ValueError(f"{path.name} lists none of the data's columns.")
    return groups
