"""Questions about one variable: primary splits, their competitors and their surrogates."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrtree.arrays import Bools, Floats, Ints, ranges
from pyrtree.trees.structure import NO, STAY, YES, Answers

LEFT, RIGHT = YES, NO


@dataclass(frozen=True)
class Rules:
    """A cut of a number, or a direction for each level of a factor. One entry for each rule."""

    node: Ints
    variable: Ints
    merit: Floats  # a split's improvement, or a surrogate's agreement
    adjusted: Floats  # a surrogate's agreement beyond that of the majority
    count: Ints  # the rows that have a split's variable, or that a surrogate sent
    cut: Floats  # NaN for a factor
    low_goes_left: Bools
    n_levels: Ints  # 0 for a number
    directions: Answers  # the factors' levels, rule after rule; STAY for one that the node lacks

    @classmethod
    def of(cls, node: Ints, variable: Ints, merit: Floats, **given: NDArray[Any]) -> "Rules":
        n_rules = len(node)
        blank: dict[str, Any] = {
            "adjusted": np.zeros(n_rules),
            "count": np.zeros(n_rules, dtype=np.intp),
            "cut": np.full(n_rules, np.nan),
            "low_goes_left": np.zeros(n_rules, dtype=bool),
            "n_levels": np.zeros(n_rules, dtype=np.intp),
            "directions": np.zeros(0, dtype=np.int8),
        }
        return cls(node, variable, merit, **blank | given)

    @classmethod
    def joined(cls, parts: Sequence["Rules"]) -> "Rules":
        parts = [part for part in parts if len(part)] or [NO_RULES]
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in _FIELDS))

    def __len__(self) -> int:
        return len(self.node)

    @cached_property
    def first_direction(self) -> Ints:
        return self.n_levels.cumsum() - self.n_levels

    def take(self, which: Ints) -> "Rules":
        directions = self.directions
        if directions.size:
            directions = directions[ranges(self.first_direction[which], self.n_levels[which])]
        taken = {name: getattr(self, name)[which] for name in _FIELDS[:-1]}
        return Rules(**taken, directions=directions)

    def best(self, n_kept: int) -> tuple["Rules", Ints]:
        """Each node's best rules in order, a tie to the earlier variable; and their ranks."""
        candidates = self._surviving_a_list_of_two() if n_kept == 2 else np.arange(len(self))
        keys = self.variable[candidates], -self.merit[candidates], self.node[candidates]
        order = candidates[np.lexsort(keys)]
        rank = np.arange(len(order)) - self.node[order].searchsorted(self.node[order])
        return self.take(order[rank < n_kept]), rank[rank < n_kept]

    def _surviving_a_list_of_two(self) -> Ints:
        """When rpart has room for just two rules and both are taken, a new best drops them both."""
        kept: dict[int, list[int]] = {}
        for rule in np.lexsort((self.variable, self.node)).tolist():
            earlier = kept.setdefault(self.node[rule], [])
            if len(earlier) >= 2 and self.merit[rule] > self.merit[earlier].max():
                earlier.clear()
            earlier.append(rule)
        return np.array([rule for rules in kept.values() for rule in rules], dtype=np.intp)

    def renumbered(self, new_node: Ints) -> "Rules":
        """With other node numbers, and sorted by them. A node that becomes -1 loses its rules."""
        node = new_node[self.node]
        kept = np.flatnonzero(node >= 0)
        if not kept.size:
            return NO_RULES
        return replace(self, node=node).take(kept[node[kept].argsort(kind="stable")])

    def answer(self, which: Ints, values: Floats) -> Answers:
        """Where each of these rules sends its value; STAY if it cannot say."""
        answers = ((values < self.cut.take(which)) == self.low_goes_left.take(which)).view(np.int8)
        is_missing = np.isnan(values)
        if self.directions.size:
            factors = np.flatnonzero((self.n_levels.take(which) > 0) & ~is_missing)
            level = self.first_direction.take(which[factors]) + values[factors].astype(np.intp)
            answers[factors] = self.directions.take(level)
        if is_missing.any():
            answers[is_missing] = STAY
        return answers


_FIELDS = [field.name for field in fields(Rules)]
NO_RULES = Rules.of(np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp), np.zeros(0))


class Cells:
    """Reads single cells of a matrix, in whichever order it is stored."""

    def __init__(self, values: Floats, variables: Ints, infinity_is_missing: bool) -> None:
        """`variables` are those that the matrix holds."""
        is_by_row = not values.flags.f_contiguous
        self._flat = values.ravel("C" if is_by_row else "F")
        self._row_step: int = values.shape[1] if is_by_row else 1
        step = 1 if is_by_row else len(values)
        self._offset = np.zeros(variables.max(initial=0) + 1, dtype=np.intp)
        self._offset[variables] = np.arange(len(variables)) * step
        self._hides_infinity = infinity_is_missing and bool(np.isinf(values).any())

    def __call__(self, rows: Ints, variables: Ints) -> Floats:
        values = self._flat.take(rows * self._row_step + self._offset.take(variables))
        if self._hides_infinity:
            values[np.isinf(values)] = np.nan
        return values


def ask_surrogates(
    surrogates: Rules, answers: Answers, rows: Ints, nodes: Ints, cells: Cells
) -> Ints:
    """Fill in the answers that are STAY, from each node's first surrogate that can say.

    `surrogates` must be sorted by node. Returns how many rows each of them sent.
    """
    n_sent = np.zeros(len(surrogates), dtype=np.intp)
    waiting = np.flatnonzero(answers == STAY)
    bounds = surrogates.node.searchsorted(np.arange(nodes.max(initial=0) + 2))
    rule, stop = bounds[nodes[waiting]], bounds[nodes[waiting] + 1]
    while (has_rule := np.flatnonzero(rule < stop)).size:
        waiting, rule, stop = waiting[has_rule], rule[has_rule], stop[has_rule]
        found = surrogates.answer(rule, cells(rows[waiting], surrogates.variable[rule]))
        answers[waiting] = found
        n_sent += np.bincount(rule[found != STAY], minlength=len(surrogates))
        rule = np.where(found == STAY, rule + 1, stop)
    return n_sent
