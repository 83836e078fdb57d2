"""The random groups, and columns within them, that each node may look at."""

from dataclasses import dataclass

import numpy as np

from pyrtree.arrays import Ints, Segments, ranges
from pyrtree.trees.nodes import Draw


@dataclass(frozen=True)
class Lottery:
    groups: Segments  # the column after the last group's is constant
    n_groups: int  # drawn in each node
    n_columns: Ints  # drawn from each group

    @property
    def mean_width(self) -> int:
        return int(np.ceil(self.n_groups * self.n_columns.mean()))

    @property
    def has_other_hands(self) -> bool:
        return self.n_groups < len(self.groups) or bool((self.n_columns < self.groups.sizes).any())

    def draw(self, n_nodes: int, random: np.random.Generator) -> Draw:
        drawn = self._deal(n_nodes, random)
        # With each node's groups in order of size, the slots need the least padding.
        drawn = np.take_along_axis(drawn, self.n_columns[drawn].argsort(kind="stable"), axis=1)
        widths = self.n_columns[drawn]
        slots = Segments(widths.max(axis=0))
        columns = np.full((n_nodes, slots.stops[-1]), self.groups.stops[-1])
        columns[slots.places <= slots.spread(widths)] = self._members(drawn.ravel(), random)
        return Draw(columns, slots)

    def _deal(self, n_nodes: int, random: np.random.Generator) -> Ints:
        """Deal hands from shuffled decks, which costs little more than the groups drawn."""
        hands_per_deck = len(self.groups) // self.n_groups
        decks = np.tile(np.arange(len(self.groups)), (-(-n_nodes // hands_per_deck), 1))
        dealt = random.permuted(decks, axis=1)[:, : hands_per_deck * self.n_groups]
        return dealt.reshape(-1, self.n_groups)[:n_nodes]

    def _members(self, drawn: Ints, random: np.random.Generator) -> Ints:
        whole, wanted = Segments(self.groups.sizes[drawn]), self.n_columns[drawn]
        members = ranges(self.groups.starts[drawn], whole.sizes)
        if (wanted == whole.sizes).all():
            return members
        shuffled = np.argsort(whole.spread(np.arange(len(drawn))) + random.random(len(members)))
        return members[shuffled[whole.places <= whole.spread(wanted)]]
