"""The data of the benchmarks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrtree.datasets import make_grouped

SEED = 2027


@dataclass
class Data:
    name: str
    X: object
    y: np.ndarray
    groups: np.ndarray

    @property
    def has_gaps(self):
        return pd.isna(self.X).any(axis=None)

    @property
    def is_wide(self):
        return self.X.shape[1] >= len(self.y)

    def orthonormal(self):
        """The columns in the basis in which the group lasso is defined, and each group's first."""
        frame = pd.DataFrame(self.X)
        blocks = [
            pd.get_dummies(frame.loc[:, self.groups == group], drop_first=True).astype(float)
            for group in np.unique(self.groups)
        ]
        bases = [np.linalg.qr(block - block.mean())[0][:, : len(self.y) - 1] for block in blocks]
        starts = np.cumsum([0, *(basis.shape[1] for basis in bases[:-1])])
        return np.hstack(bases) * np.sqrt(len(self.y)), starts


def simulated(n_rows, sizes, n_classes=2, factors=0, gaps=0.0, seed=SEED):
    """Every other one of the first twelve groups tells the classes apart, whatever its size.

    The columns of a group are correlated. Every `factors`-th column is cut into 2 to 5 levels.
    """
    random, sizes = np.random.default_rng(seed), np.array(sizes)
    groups, y = np.arange(len(sizes)).repeat(sizes), random.integers(n_classes, size=n_rows)
    X = random.standard_normal((n_rows, len(groups)))
    X += 0.6 * random.standard_normal((n_rows, len(sizes)))[:, groups]
    strength = 0.7 / np.sqrt(sizes[groups]) * (groups % 2 == 0) * (groups < 12)
    X += (strength * random.standard_normal((n_classes, len(groups))))[y]
    name = f"{n_rows:,}×{len(groups):,}" + f", {n_classes} classes" * (n_classes > 2)
    if gaps:
        X[random.random(X.shape) < gaps] = np.nan
    if factors:
        X = pd.DataFrame(X).add_prefix("x")
        cut = {
            column: pd.qcut(X[column], 2 + k % 4, labels=False).astype("category")
            for k, column in enumerate(X.columns[::factors])
        }
        X = X.assign(**cut).copy()
    return Data(name + ", factors" * bool(factors) + ", gaps" * bool(gaps), X, y, groups)


def scenario(number, n_rows=None, **options):
    X, y, groups = make_grouped(n_rows, scenario=number, random_state=SEED, **options)
    return Data(f"{len(y):,}×{len(groups):,}", X, y, groups)


def grid():
    yield simulated(170, [3, 1, 2, 3])
    yield simulated(3000, [4, 7, 1, 9, 3, 6], factors=3)
    yield simulated(4000, [5] * 7, factors=4, gaps=0.08)
    yield simulated(6000, [6] * 7, n_classes=10)
    yield simulated(70_000, [3, 5, 2, 4, 6, 3])
    yield simulated(130, [1, 500, 2, 250, 5, 120, 10, 60, 30, 1, 400, 21])
