"""The best division of each unordered factor's levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, Segments, divide, row_blocks
from pyrtree.trees.cart.data import TrainingData
from pyrtree.trees.cart.rules import LEFT, RIGHT, STAY, Rules


@dataclass(frozen=True)
class Tally:
    """Some factors on some nodes' rows. Each (factor, node) pair has a padded line of levels."""

    variable: Ints  # by pair
    node: Ints
    n_levels: Ints
    width: int  # the slot after the last level takes the missing values
    cells: Ints  # factors × rows

    def sum(self, weights: NDArray[Any] | None, kind: Ints | None, n_kinds: int = 1) -> Floats:
        """Kinds × pairs × levels: the weights of the rows, added in their order."""
        return self._sum(self.cells, self.width, weights, kind, n_kinds)[..., :-1]

    def total(self, weights: NDArray[Any] | None, kind: Ints | None, n_kinds: int = 1) -> Floats:
        """Kinds × pairs: the same for all the levels at once."""
        pair, level = np.divmod(self.cells, self.width)
        return self._sum(2 * pair + (level == self.width - 1), 2, weights, kind, n_kinds)[..., 0]

    def _sum(self, cells: Ints, width: int, weights: Any, kind: Ints | None, n_kinds: int) -> Floats:
        size = len(self.node) * width
        index = cells if kind is None else cells + kind * size
        weights = None if weights is None else np.tile(weights, len(cells))
        return np.bincount(index.ravel(), weights, n_kinds * size).reshape(n_kinds, -1, width) * 1.0

    def rules(self, pairs: Ints, merit: Floats, directions: NDArray[Any], **more: Any) -> Rules:
        n_levels = self.n_levels[pairs]
        flat = directions[np.arange(self.width - 1) < n_levels[:, None]].astype(np.int8)
        node, variable = self.node[pairs], self.variable[pairs]
        return Rules.of(node, variable, merit, n_levels=n_levels, directions=flat, **more)


class Factors:
    """The unordered factors, in stacks with about the same number of levels."""

    def __init__(self, data: TrainingData) -> None:
        self.n_levels, self.stacks = data.n_levels, []
        variables = np.flatnonzero(data.n_levels)
        for members, places, _ in Segments(data.n_levels[variables]).stacks():
            missing = places.shape[1]
            codes = [np.nan_to_num(data.values[:, v], nan=missing) for v in variables[members]]
            stack = np.array(codes, dtype=np.min_scalar_type(missing))
            self.stacks.append((variables[members], stack, missing + 1))

    def tallies(self, rows: Ints, node: Ints, nodes: Ints) -> Iterator[Tally]:
        """`node` gives each row's position in `nodes`."""
        for variables, codes, width in self.stacks:
            for block in row_blocks((len(variables), (len(rows) + len(nodes) * width) // 4)):
                some = variables[block]
                cells = np.arange(len(some))[:, None] * (len(nodes) * width) + node * width
                cells += codes[block].take(rows, axis=1)
                variable = some.repeat(len(nodes))
                yield Tally(variable, np.tile(nodes, len(some)), self.n_levels[variable], width, cells)


@dataclass(frozen=True)
class SubsetSearch:
    """Levels move across one at a time, and the first best division on the way wins."""

    data: TrainingData
    min_rows: int
    max_exhaustive_levels: int

    def __call__(self, tally: Tally, rows: Ints) -> Iterator[Rules]:
        data, n_classes = self.data, self.data.n_classes
        by_class = None if data.is_unweighted else data.weights[rows], data.codes[rows], n_classes
        counts = tally.sum(*by_class)
        if data.is_unweighted:
            n_rows = counts.sum(axis=0, keepdims=True)
        else:
            n_rows = tally.sum(data.weights[rows] > 0, None)
        if data.split_weights.dtype.kind == "i":
            sums = np.concatenate([n_rows, counts.sum(axis=0, keepdims=True), counts])
            totals = sums.sum(axis=-1)
        else:  # the order of the additions shows in the last bit
            overall = data.split_weights[rows], None
            sums = np.concatenate([n_rows, tally.sum(*overall), counts])
            totals = np.vstack([n_rows.sum(axis=-1), tally.total(*overall), tally.total(*by_class)])

        for pairs, moves, signs in self._tours(tally, sums):
            for block in row_blocks(moves.shape):
                yield self._best_stop(tally, pairs[block], moves[block], signs, sums, totals)

    def _tours(self, tally: Tally, sums: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Pairs; the level that each moves at each step; and whether that is across or back."""
        is_present, weights, counts = sums[0] > 0, sums[1], sums[2:]
        n_present = is_present.sum(axis=1)
        is_exhaustive = (n_present <= self.max_exhaustive_levels) & (len(counts) > 2)
        if (pairs := np.flatnonzero((n_present > 1) & ~is_exhaustive)).size:
            score = _ordering_score(counts[:, pairs], weights[pairs])
            order = np.where(is_present[pairs], score, np.inf).argsort(axis=1, kind="stable")
            n_moves = n_present[pairs].max() - 1
            yield pairs, order[:, :n_moves], np.ones(n_moves)

        # The last declared level stays put, so that no division is visited twice.
        can_move = is_present & (np.arange(tally.width - 1) < tally.n_levels[:, None] - 1)
        n_moving = can_move.sum(axis=1) * (is_exhaustive & (n_present > 1))
        for n_levels in np.unique(n_moving[n_moving > 0]).tolist():
            steps, signs = _gray_code(n_levels)
            alike = np.flatnonzero(n_moving == n_levels)
            for block in row_blocks((len(alike), len(steps))):
                levels = np.nonzero(can_move[alike[block]])[1].reshape(-1, n_levels)
                yield alike[block], levels[:, steps], signs

    def _best_stop(
        self, tally: Tally, pairs: Ints, moves: Ints, signs: Floats, sums: Floats, totals: Floats
    ) -> Rules:
        objective, each = self.data.objective, np.arange(len(pairs))
        steps = sums[:, pairs[:, None], moves] * signs
        low = steps.cumsum(axis=-1)
        steps[..., 0] -= totals[:, pairs]
        high = -steps.cumsum(axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):  # a side may be empty
            children = objective.impurity((low[2:], low[1]), (high[2:], high[1]))
            is_allowed = (np.minimum(low[0], high[0]) >= self.min_rows) & np.isfinite(children)
            children[~is_allowed] = np.inf
            stop = children.argmin(axis=1)
            improve = objective.impurity((totals[2:, pairs], totals[1, pairs])) - children[each, stop]
            low, high = low[:, each, stop], high[:, each, stop]
            low_goes_left = objective.low_goes_left((low[2:], low[1]), (high[2:], high[1]))

        n_levels = tally.width - 1
        made = (each[:, None] * n_levels + moves)[np.arange(moves.shape[1]) <= stop[:, None]]
        is_low = np.bincount(made, minlength=len(pairs) * n_levels).reshape(-1, n_levels) % 2 == 1
        directions = np.where(is_low == low_goes_left[:, None], LEFT, RIGHT)
        directions[sums[0, pairs] == 0] = STAY
        gains: Bools = improve > 0
        count = totals[0, pairs[gains]].astype(np.intp)
        return tally.rules(pairs[gains], improve[gains], directions[gains], count=count)


def _ordering_score(counts: Floats, weights: Floats) -> Floats:
    """With two classes, the best division is a cut in the order of this score.

    With more, it is Coppersmith, Hong and Hosking's (1999) heuristic: the levels' class shares
    along their first principal component.
    """
    if len(counts) == 2:
        return divide(counts[0], weights)
    sizes = counts.sum(axis=0)
    shares = divide(counts, sizes) - (counts.sum(axis=2) / sizes.sum(axis=1))[..., None]
    _, axes = np.linalg.eigh(np.einsum("jpl,kpl->pjk", shares * sizes, shares))
    return np.einsum("kpl,pk->pl", shares, axes[..., -1])


@cache
def _gray_code(n_bits: int) -> tuple[Ints, Floats]:
    """The bit that each step of the reflected Gray code changes, and +1 if it sets it, else -1."""
    index = np.arange(2**n_bits)
    change = np.diff(index ^ (index >> 1))
    return np.log2(np.abs(change)).astype(np.intp), np.sign(change) * 1.0
