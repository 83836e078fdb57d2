"""The design of Poterie, Dupuy, Monbet and Rouvière's (2017) simulation study."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrtree.arrays import Floats, Ints
from pyrtree.inputs.seeds import read_seed

_MEANS = (0.5, 0, 0.45, 0, 0.4, 0, 0.35, 0, 0.3, 0, 0.25, 0)


class _Scenario(NamedTuple):
    n_samples: int
    group_sizes: int | Sequence[int]
    within_correlation: float = 0.0
    between_correlation: float = 0.0


_SCENARIOS = {
    1: _Scenario(500, 1),
    2: _Scenario(500, 5),
    3: _Scenario(500, 10),
    4: _Scenario(100, 50),
    5: _Scenario(100, (10, 50) * 6),
    6: _Scenario(500, 10, 0.8, 0.7),
    7: _Scenario(100, 50, 0.8, 0.7),
}


def make_grouped(
    n_samples: int | None = None,
    *,
    scenario: int = 3,
    group_sizes: int | Sequence[int] | None = None,
    means: Sequence[float] | None = None,
    within_correlation: float | None = None,
    between_correlation: float | None = None,
    random_state: Any = None,
) -> tuple[Floats, Ints, Ints]:
    """Two equally likely classes of normal columns in groups. Returns X, y and `groups`.

    Every column has variance 1. Its mean is 0 in class 0, and its group's entry of `means` in
    class 1. Columns k places apart have correlation ``within_correlation**k`` in the same group,
    and ``between_correlation**k`` otherwise.

    Parameters
    ----------
    scenario : int from 1 to 7, default 3
        The study's scenario, which supplies whatever is not given.
    group_sizes : int, or one for each group
    means : one number for each group
        Default: 0.5, 0, 0.45, 0, 0.4, 0, 0.35, 0, 0.3, 0, 0.25, 0, cut or padded with zeros to
        the length of `group_sizes`.
    random_state : int, RandomState or Generator, optional
    """
    if scenario not in _SCENARIOS:
        raise ValueError(f"scenario must be a number from 1 to 7, not {scenario!r}.")
    given = n_samples, group_sizes, within_correlation, between_correlation
    n_rows, sizes, within, between = (
        np.asarray(preset if value is None else value)
        for value, preset in zip(given, _SCENARIOS[scenario], strict=True)
    )
    if means is None:
        means = (*_MEANS, *[0] * sizes.size)[: sizes.size] if sizes.ndim else _MEANS
    if sizes.ndim and len(sizes) != len(means):
        raise ValueError(f"There are {len(sizes)} group_sizes, but {len(means)} means.")
    if any(count.dtype.kind not in "iu" or (count < 1).any() for count in (n_rows, sizes)):
        raise ValueError("n_samples and group_sizes must be positive whole numbers.")

    groups = np.repeat(np.arange(len(means)), sizes)
    random = read_seed(random_state)
    y = random.binomial(1, 0.5, int(n_rows))
    X = random.standard_normal((int(n_rows), len(groups)))
    if within or between:
        X = X @ _correlation_factor(groups, float(within), float(between)).T
    X[y == 1] += np.asarray(means, dtype=float)[groups]
    return X, y, groups


def _correlation_factor(groups: Ints, within: float, between: float) -> Floats:
    position = np.arange(len(groups))
    if not (abs(within) <= 1 and abs(between) <= 1):
        raise ValueError("A correlation must lie between -1 and 1 to be positive definite.")
    base = np.where(groups[:, None] == groups, within, between)
    correlation = base ** np.abs(position[:, None] - position)
    try:
        return np.linalg.cholesky(correlation)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"within_correlation={within} and between_correlation={between} give a correlation "
            "matrix that is not positive definite for these group sizes (smallest eigenvalue "
            f"{np.linalg.eigvalsh(correlation)[0]:.3g}). Lower one of them."
        ) from None
