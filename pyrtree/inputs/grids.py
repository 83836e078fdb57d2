"""A user's own grid of penalties."""

from typing import Any

import numpy as np

from pyrtree.arrays import Floats


def read_alphas(given: Any) -> Floats:
    alphas = np.array(given, dtype=float)
    if alphas.ndim != 1 or not alphas.size or not (np.isfinite(alphas) & (alphas >= 0)).all():
        raise ValueError(f"alphas must be a list of non-negative numbers, not {given}.")
    return alphas
