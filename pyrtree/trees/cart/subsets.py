"""The best division of each unordered factor's levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, Segments, divide, row_blocks
from pyrtree.trees.cart.data import TrainingData
from pyrtree.trees.cart.rules import LEFT, RIGHT, Rules
from pyrtree.trees.cart.screening import SLACK, Margins, contenders, rough_gains
from pyrtree.trees.structure import STAY


@dataclass(frozen=True)
class Tally:
    """Some factors on some nodes' rows. Each (factor, node) pair has a padded line of levels."""

    variable: Ints  # by pair
    node: Ints
    n_levels: Ints
    width: int  # the slot after the last level takes the missing values
    codes: NDArray[Any]  # factors × rows
    place: Ints  # of each row's node among the nodes

    def sum(self, weights: NDArray[Any] | None, kind: Any = 0, n_kinds: int = 1) -> Floats:
        """Kinds × pairs × levels: the weights of the rows, added in their order."""
        return self._sum(self.codes, self.width, weights, kind, n_kinds)[..., :-1]

    def total(self, weights: NDArray[Any] | None, kind: Any = 0, n_kinds: int = 1) -> Floats:
        """Kinds × pairs: the same for all the levels at once."""
        return self._sum(self.codes == self.width - 1, 2, weights, kind, n_kinds)[..., 0]

    def _sum(self, codes: Any, width: int, weights: Any, kind: Any, n_kinds: int) -> Floats:
        n_nodes = len(self.node) // len(codes)
        first_cell = (kind * n_nodes + self.place) * width
        sums = [
            np.bincount(first_cell + each, weights, n_kinds * n_nodes * width) for each in codes
        ]
        by_factor = np.array(sums, dtype=float).reshape(len(codes), n_kinds, n_nodes, width)
        return by_factor.swapaxes(0, 1).reshape(n_kinds, -1, width)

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
            for block in row_blocks((len(variables), len(rows) // 16 + len(nodes) * width)):
                variable = variables[block].repeat(len(nodes))
                pairs = variable, np.resize(nodes, len(variable)), self.n_levels[variable]
                yield Tally(*pairs, width, codes[block].take(rows, axis=1), node)


@dataclass(frozen=True)
class SubsetSearch:
    """Levels move across one at a time, and the first best division on the way wins."""

    data: TrainingData
    min_rows: int
    max_exhaustive_levels: int
    costs: Floats

    def __call__(self, tally: Tally, rows: Ints, n_wanted: Ints) -> Iterator[Rules]:
        data, n_classes = self.data, self.data.n_classes
        by_class = None if data.is_unweighted else data.weights[rows], data.codes[rows], n_classes
        counts = tally.sum(*by_class)
        if data.is_unweighted:
            n_rows = counts.sum(axis=0, keepdims=True)
        else:
            n_rows = tally.sum(data.weights[rows] > 0)
        if data.split_weights.dtype.kind == "i":
            sums = np.concatenate([n_rows, counts.sum(axis=0, keepdims=True), counts])
            totals = sums.sum(axis=-1)
        else:  # the order of the additions shows in the last bit
            overall = data.split_weights[rows]
            sums = np.concatenate([n_rows, tally.sum(overall), counts])
            totals = np.vstack([n_rows.sum(axis=-1), tally.total(overall), tally.total(*by_class)])

        is_present = sums[0] > 0
        n_present = is_present.sum(axis=1)
        is_exhaustive = (n_present <= self.max_exhaustive_levels) & (n_classes > 2)
        if (pairs := np.flatnonzero((n_present > 1) & ~is_exhaustive)).size:
            score = _ordering_score(counts[:, pairs], sums[1, pairs])
            order = np.where(is_present[pairs], score, np.inf).argsort(axis=1, kind="stable")
            moves = order[:, : n_present[pairs].max() - 1]
            yield self._best_stop(tally, pairs, moves, np.ones(moves.shape[1]), sums, totals)

        # The last declared level stays put, so that no division is visited twice.
        can_move = is_present & (np.arange(tally.width - 1) < tally.n_levels[:, None] - 1)
        can_move[~is_exhaustive | (n_present < 2)] = False
        if can_move.any():
            can_move[~self._contenders(tally, can_move, sums, totals, n_wanted)] = False
            for pairs, levels in _alike(can_move):
                steps, signs, _ = _gray_code(levels.shape[1])
                yield self._best_stop(tally, pairs, levels[:, steps], signs, sums, totals)

    def _contenders(
        self, tally: Tally, can_move: Bools, sums: Floats, totals: Floats, n_wanted: Ints
    ) -> Bools:
        """The pairs that may be among their node's best, from a rough look at every subset."""
        objective, gains = self.data.objective, np.zeros(len(can_move))
        unit = totals[1] + (totals[1] == 0)
        weighted = np.concatenate([sums[:1], sums[1:2] / unit[:, None], sums[3:] / unit[:, None]])
        weighted[2:] *= objective.split_weights[1:, None, None]
        shares = weighted[2:].sum(axis=2, keepdims=True).astype(np.float32)
        for pairs, levels in _alike(can_move):
            is_low = _gray_code(levels.shape[1])[2]
            n_rows, low, *below = weighted[:, pairs[:, None], levels].astype(np.float32) @ is_low
            is_allowed = np.minimum(n_rows, totals[0, pairs, None] - n_rows) >= self.min_rows
            margins = Margins(is_allowed, low, np.ones(1, np.float32), list(shares[:, pairs]))
            gains[pairs] = rough_gains(objective.criterion, below, margins).max(axis=1)
        by_pair = (
            gains * unit,
            self.data.n_classes * SLACK[objective.criterion] * unit,
            self.costs[tally.variable],
        )
        gains, slack, costs = np.reshape(by_pair, (3, -1, len(n_wanted)))
        return contenders(gains, slack, costs, n_wanted).ravel()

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
            improve = (
                objective.impurity((totals[2:, pairs], totals[1, pairs])) - children[each, stop]
            )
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


def _alike(can_move: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Batches of pairs with the same number of levels to move, and those levels."""
    n_moving = can_move.sum(axis=1)
    for n_levels in np.unique(n_moving[n_moving > 0]).tolist():
        pairs = np.flatnonzero(n_moving == n_levels)
        for block in row_blocks((len(pairs), 2 ** (n_levels + 1))):
            yield pairs[block], np.nonzero(can_move[pairs[block]])[1].reshape(-1, n_levels)


@lru_cache(maxsize=16)
def _gray_code(n_bits: int) -> tuple[Ints, Floats, NDArray[np.float32]]:
    """Each step of the reflected Gray code: the bit it changes, by +1 or -1, and all the bits."""
    index = np.arange(2**n_bits)
    code = index ^ (index >> 1)
    change, bits = np.diff(code), code[1:] >> np.arange(n_bits)[:, None] & 1
    return np.log2(np.abs(change)).astype(np.intp), np.sign(change) * 1.0, bits.astype(np.float32)
