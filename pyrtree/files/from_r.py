"""A data frame from an ``.rds`` or ``.RData`` file."""

import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import DEFAULT_CLASS_MAP, SimpleConverter, dataframe_constructor
from rdata.parser import RObjectType, parse_data

from pyrtree.arrays import quieted
from pyrtree.messages import listed


def read_r_file(path: Path, name: str | None) -> pd.DataFrame:
    content = path.read_bytes()
    # rdata warns of each class that it has no type for, such as a tibble, and reads on.
    with warnings.catch_warnings(action="ignore"):
        try:
            objects = dict(_objects(content, name or path.stem))
        except Exception as error:
            raise ValueError(
                f"{path.name} cannot be read ({error!r}). In R, save a data frame of plain columns "
                "with saveRDS."
            ) from error
    frames = {key: each for key, each in objects.items() if isinstance(each, pd.DataFrame)}
    if not frames:
        raise ValueError(f"{path.name} holds no data frame. In R, make one with data.frame().")
    if name not in frames and (name is not None or len(frames) > 1):
        raise ValueError(f"{path.name} holds {listed(frames)}. Choose one with the option name.")
    return frames[name or next(iter(frames))]


def _objects(content: bytes, only_name: str) -> Iterator[tuple[str, Any]]:
    """A workspace may hold functions and models too, which are passed over."""
    parsed = parse_data(content)
    convert = SimpleConverter(_CLASSES, default_encoding=parsed.extra.encoding or "utf_8").convert
    entry: Any = parsed.object
    if entry.info.type is not RObjectType.LIST:
        yield only_name, convert(entry)
    while entry.info.type is RObjectType.LIST:
        value = entry.value[0]
        if value.info.type is RObjectType.VEC and _is_frame(value.attributes, convert):
            yield str(convert(entry.tag)), convert(value)
        entry = entry.value[1]


def _is_frame(attribute: Any, convert: Any) -> bool:
    while attribute is not None and attribute.info.type is RObjectType.LIST:
        if convert(attribute.tag) == "row.names":
            return True
        attribute = attribute.value[1]
    return False


def _frame(columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> pd.DataFrame:
    """A column that is a matrix, as from scale(), is spread out as write.csv does it."""
    if len(columns) < len(attributes["names"]):
        raise ValueError("several columns have the same name")
    plain = {}
    for name, column in columns.items():
        if np.ndim(column) < 2:
            plain[str(name)] = column
            continue
        labels = getattr(column, "indexes", {}).get("dim_1", range(1, column.shape[1] + 1))
        for label, values in zip(labels, np.asarray(column).T, strict=True):
            plain[f"{name}.{label}" if len(labels) > 1 else str(name)] = values
    numbers = {k: quieted(v) for k, v in plain.items() if getattr(v, "dtype", None) == np.float64}
    return dataframe_constructor(plain | numbers, attributes)


def _factor(codes: Any, attributes: Mapping[str, Any], is_ordered: bool) -> pd.Categorical:
    levels = ["<NA>" if level is None else str(level) for level in attributes["levels"]]
    return pd.Categorical.from_codes(np.ma.filled(codes, 0) - 1, levels, is_ordered)


def _times(values: Any, _: Mapping[str, Any], unit: str) -> Any:
    return pd.to_datetime(quieted(np.ma.filled(values.astype(float), np.nan)), unit=unit).array


_CLASSES: Any = {
    **DEFAULT_CLASS_MAP,
    "data.frame": _frame,
    "factor": partial(_factor, is_ordered=False),
    "ordered": partial(_factor, is_ordered=True),
    "Date": partial(_times, unit="D"),
    "POSIXct": partial(_times, unit="s"),
}
