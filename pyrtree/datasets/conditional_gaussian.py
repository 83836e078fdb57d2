"""The two simulation settings of Eslava-Gómez and Pérez de la Cruz (2024).

In each class, four binary columns and then six continuous ones form a Markov chain.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.seeds import read_seed

_BINARY = ["i1", "i2", "i3", "i4"]
_CONTINUOUS = ["y1", "y2", "y3", "y4", "y5", "y6"]


class _Chain(NamedTuple):
    p1: float  # that a binary column is 1
    p11: float  # that two neighbours both are
    rho: float  # the slope of each continuous column on the one before
    a: tuple[float, float]  # sets the variance of y1, by the level of i4
    m: tuple[float, float]  # the mean of y1, by the level of i4

    def chance_of_one(self, previous: Ints | None) -> Any:
        if previous is None:
            return self.p1
        return np.where(previous, self.p11 / self.p1, (self.p1 - self.p11) / (1 - self.p1))

    def mean_and_sd(self, previous: Any, is_first: bool) -> tuple[Any, Any]:
        residual = 1 - self.rho**2
        if is_first:
            variance = residual / (np.take(self.a, previous) - self.rho**2)
            return np.take(self.m, previous), np.sqrt(variance)
        return self.rho * previous, np.sqrt(residual)

    def draw(self, n_rows: int, random: Any) -> pd.DataFrame:
        columns, previous = {}, None
        for name in _BINARY:
            columns[name] = previous = random.binomial(1, self.chance_of_one(previous), n_rows)
        for name in _CONTINUOUS:
            columns[name] = previous = random.normal(*self.mean_and_sd(previous, name == "y1"))
        return pd.DataFrame(columns)

    def log_density(self, X: pd.DataFrame) -> Floats:
        total, previous = np.zeros(len(X)), None
        for name in _BINARY:
            total += stats.bernoulli.logpmf(X[name], self.chance_of_one(previous))
            previous = X[name].to_numpy(dtype=np.intp)
        for name in _CONTINUOUS:
            total += stats.norm.logpdf(X[name], *self.mean_and_sd(previous, name == "y1"))
            previous = X[name].to_numpy()
        return total


_SETTINGS = {
    1: (
        _Chain(0.5, 0.3, 0.2, (2.5, 1), (-0.5, 0.5)),
        _Chain(0.5, 0.2, -0.2, (1, 2.5), (0.5, -0.5)),
    ),
    2: (_Chain(0.5, 0.3, 0.2, (2, 1), (1, 0)), _Chain(0.4, 0.112, -0.2, (1, 2), (0, -1))),
}


def make_conditional_gaussian(
    n_per_class: int = 100, *, setting: int = 1, random_state: Any = None
) -> tuple[pd.DataFrame, Ints]:
    """Rows of classes 1 and 2, in random order: binary columns i1 to i4, continuous y1 to y6.

    In setting 1 the classes have the same marginal means, so no linear rule beats chance; in
    setting 2 the means differ. The Bayes errors are about 20%.
    """
    random = read_seed(random_state)
    X = pd.concat([chain.draw(n_per_class, random) for chain in _chains(setting)])
    order = random.permutation(2 * n_per_class)
    return X.iloc[order].reset_index(drop=True), np.repeat([1, 2], n_per_class)[order]


def conditional_gaussian_log_densities(X: Any, *, setting: int = 1) -> Floats:
    """Rows × classes: the true log densities behind `make_conditional_gaussian`."""
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=_BINARY + _CONTINUOUS)
    return np.column_stack([chain.log_density(frame) for chain in _chains(setting)])


def _chains(setting: int) -> tuple[_Chain, _Chain]:
    if setting not in _SETTINGS:
        raise ValueError(f"setting must be 1 or 2, not {setting!r}.")
    return _SETTINGS[setting]
