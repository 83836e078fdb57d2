"""Helpers for errors and warnings."""

import inspect
import warnings
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np


def listed(items: Iterable[Any], at_most: int = 5) -> str:
    """The first few items, quoted."""
    first = list(islice(items, at_most + 1))
    plain = (item.item() if isinstance(item, np.generic) else item for item in first[:at_most])
    return ", ".join(map(repr, plain)) + (", ..." if len(first) > at_most else "")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("pyrtree.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
