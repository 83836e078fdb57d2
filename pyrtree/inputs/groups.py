"""Groups of columns, in each form that users write them."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from pyrtree.arrays import Ints
from pyrtree.inputs.table import Header, listed


@dataclass(frozen=True)
class Groups:
    """Named sets of columns. They may overlap, and leave columns out."""

    names: list[Any]
    members: Ints  # positions in the table, group after group
    sizes: Ints


def read_groups(groups: Any, header: Header, name: str = "groups") -> Groups:
    """Accept None, one label per column, a mapping from name to columns, or a list of lists."""
    if groups is None:
        return Groups(header.names, np.arange(header.n_columns), np.ones(header.n_columns, np.intp))
    if isinstance(groups, Mapping):
        return _from_members(groups, header, name)
    if not is_list_like(groups, allow_sets=False) or isinstance(groups, pd.DataFrame):
        raise TypeError(
            f"{name} must be one label per column, or a dict from each group's name to its "
            f"columns, not a {type(groups).__name__}. From a two-column table, make the dict with "
            "table.groupby('group')['column'].agg(list).to_dict()."
        )
    entries = list(groups)
    if any(map(is_list_like, entries)):
        keys = groups.index if isinstance(groups, pd.Series) else range(len(entries))
        return _from_members(dict(zip(keys, entries, strict=True)), header, name)
    if isinstance(groups, pd.Series) and not isinstance(groups.index, pd.RangeIndex):
        entries = _aligned(groups, header, name)
    return _from_labels(entries, header, name)


def _aligned(labels: pd.Series, header: Header, name: str) -> list[Any]:
    """A Series that is indexed by column name follows its index, not its order."""
    if header.labels is None or not labels.index.isin(header.labels).any():
        return labels.tolist()
    if absent := [column for column in header.names if column not in labels.index]:
        raise ValueError(f"{name} is indexed by column name, but lacks {listed(absent)}.")
    return labels.loc[header.labels].tolist()


def _from_labels(labels: list[Any], header: Header, name: str) -> Groups:
    if len(labels) != header.n_columns:
        raise ValueError(
            f"{name} has {len(labels)} labels, but X has {header.n_columns} columns. Give one "
            "label per column, or a dict from each group's name to its columns."
        )
    group, names = pd.factorize(np.array(labels, dtype=object))
    if (unlabelled := np.flatnonzero(group < 0)).size:
        raise ValueError(
            f"{name} has no label for column {listed(header.names[i] for i in unlabelled)}. "
            "To leave columns out, give a dict from each group's name to its columns."
        )
    return Groups(
        pd.Index(names.tolist()).tolist(), group.argsort(kind="stable"), np.bincount(group)
    )


def _from_members(groups: Mapping[Any, Any], header: Header, name: str) -> Groups:
    if not groups:
        raise ValueError(f"{name} is empty: give at least one group.")
    members = {
        group: list(columns) if is_list_like(columns) else [columns]
        for group, columns in groups.items()
    }
    by_name = {column: position for position, column in enumerate(header.names)}
    # Integers are names only if a frame has them all as labels; mixing the two would mislead.
    integers = {c for columns in members.values() for c in columns if isinstance(c, Integral)}
    if not integers <= by_name.keys():
        by_name |= {position: position for position in range(header.n_columns)}

    positions = []
    for group, columns in members.items():
        if not columns:
            raise ValueError(f"Group {group!r} has no columns.")
        if any(isinstance(column, bool | np.bool_) for column in columns):
            raise TypeError(f"Group {group!r} is a mask. List its columns by name or position.")
        if unknown := [column for column in columns if column not in by_name]:
            raise ValueError(
                f"Group {group!r} lists {listed(unknown)}, which X does not have. X has columns "
                f"{listed(header.names)}, at positions 0 to {header.n_columns - 1}."
            )
        positions.append(sorted({by_name[column] for column in columns}))
    return Groups(list(members), np.concatenate(positions), np.array(list(map(len, positions))))
