"""Groups, sets and pairs of columns, in each form that users write them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool, is_list_like

from pyrtree.arrays import Floats, Ints, Segments
from pyrtree.inputs.factors import in_order
from pyrtree.inputs.table import Header
from pyrtree.messages import listed


@dataclass(frozen=True)
class Groups:
    """Named sets of columns. They may overlap, and leave columns out."""

    names: list[Any]
    members: Ints  # positions in the table, group after group
    sizes: Ints

    def without(self, columns: Ints) -> "Groups":
        """Less these columns, and less any group that they leave empty."""
        is_kept = ~np.isin(self.members, columns)
        sizes = Segments(self.sizes).sum(is_kept.astype(np.intp))
        return Groups(list(compress(self.names, sizes)), self.members[is_kept], sizes[sizes > 0])


def read_groups(groups: Any, header: Header, name: str = "groups") -> Groups:
    """Accept None, one label per column, a mapping from name to columns, or a list of lists."""
    if groups is None:
        return Groups(header.names, np.arange(header.n_columns), np.ones(header.n_columns, np.intp))
    if isinstance(groups, Mapping):
        return _from_members(groups, header, name)
    if not is_list_like(groups, allow_sets=False) or isinstance(groups, pd.DataFrame):
        raise TypeError(
            f"{name} must be one label per column, or a dict from each group's name to its "
            f"columns; it is a {type(groups).__name__}. From a two-column table, use "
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
    members = {group: _as_list(columns, header) for group, columns in groups.items()}
    locate = _locator(header, (column for columns in members.values() for column in columns))
    positions = []
    for group, columns in members.items():
        if not columns:
            raise ValueError(f"Group {group!r} has no columns.")
        positions.append(sorted(set(locate(columns, f"Group {group!r}"))))
    return Groups(list(members), np.concatenate(positions), np.array(list(map(len, positions))))


def read_columns(columns: Any, header: Header, name: str) -> set[int]:
    """The positions of some columns, given by name, by position or as a boolean mask."""
    if not (columns := _as_list(columns, header)):
        return set()
    if len(columns) == header.n_columns and all(map(is_bool, columns)):
        return set(np.flatnonzero(columns).tolist())
    return set(_locator(header, columns)(columns, name))


def read_pairs(pairs: Any, header: Header, name: str) -> Ints:
    """Pairs × 2 positions, from None or a list of pairs of columns."""
    pairs = [] if pairs is None else list(pairs) if is_list_like(pairs) else [pairs]
    if not all(is_list_like(pair) and len(pair) == 2 for pair in pairs):
        raise ValueError(f"{name} must be a list of pairs of columns, such as [('a', 'b')].")
    columns = [column for pair in pairs for column in pair]
    return np.array(_locator(header, columns)(columns, name), dtype=np.intp).reshape(-1, 2)


def read_costs(costs: Any, header: Header) -> Floats:
    """One positive number for each column, from None, a list, or a mapping that defaults to 1."""
    values = np.ones(header.n_columns)
    if isinstance(costs, Mapping | pd.Series):
        by_column = dict(costs)
        values[_locator(header, by_column)(list(by_column), "costs")] = list(by_column.values())
    elif costs is not None:
        values = np.asarray(costs, dtype=float)
    if values.shape != (header.n_columns,) or not (np.isfinite(values) & (values > 0)).all():
        raise ValueError(f"costs needs a positive number for each of {header.n_columns} columns.")
    return values


def read_group_weights(weights: Any, groups: Groups, default: Floats) -> Floats:
    """One weight for each group, from None, a mapping by name, or a list."""
    if weights is None:
        return default
    if isinstance(weights, Mapping | pd.Series):
        by_name = dict(weights)
        if unknown := by_name.keys() - set(groups.names):
            raise ValueError(f"group_weights names {listed(unknown)}, which is no penalized group.")
        given = np.array(list(by_name.values()), dtype=float)
        values = np.array(
            [by_name.get(*pair) for pair in zip(groups.names, default, strict=True)], float
        )
    else:
        given = values = np.asarray(weights, dtype=float)
        if values.shape != default.shape:
            raise ValueError(
                f"group_weights needs a number for each of {len(default)} penalized groups."
            )
        if np.ptp(values) and groups.names != in_order(groups.names):
            raise ValueError(
                f"A list of group_weights is ambiguous: the groups come as {listed(groups.names)}, "
                "and R would take them in sorted order. Give a dict by group."
            )
    if not (np.isfinite(given) & (given > 0)).all():
        raise ValueError("group_weights must be positive. For no penalty, use unpenalized=.")
    return values


def _as_list(columns: Any, header: Header) -> list[Any]:
    if isinstance(columns, slice):
        return header.names[columns]
    return list(columns) if is_list_like(columns) else [columns]


def _locator(header: Header, mentioned: Iterable[Any]) -> Callable[[list[Any], str], list[int]]:
    """A function from columns to their positions, for a parameter that mentions these columns."""
    by_name = {column: position for position, column in enumerate(header.names)}
    # Integers are names only if a frame has them all as labels; mixing the two would mislead.
    if not {column for column in mentioned if isinstance(column, Integral)} <= by_name.keys():
        by_name |= {position: position for position in range(header.n_columns)}

    def locate(columns: list[Any], owner: str) -> list[int]:
        if any(map(is_bool, columns)):
            raise TypeError(f"{owner} is not a usable mask. List its columns by name or position.")
        if unknown := [column for column in columns if column not in by_name]:
            lost_names = header.labels is None and isinstance(unknown[0], str)
            raise ValueError(
                f"{owner} lists {listed(unknown)}, which X does not have. X has columns "
                f"{listed(header.names)}, at positions 0 to {header.n_columns - 1}."
                + lost_names
                * " In a pipeline, set_output(transform='pandas') keeps the names."
            )
        return [by_name[column] for column in columns]

    return locate
