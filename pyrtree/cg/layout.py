"""How a table's columns become the nodes of a graph, and their levels become indicators."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pyrtree.arrays import Bools, Floats, Ints, Segments, membership, ranges
from pyrtree.inputs.columns import Columns


@dataclass(frozen=True)
class Layout:
    """Node 0 is the parent of every root. Then come the discrete nodes, then the continuous ones.

    Node 0 counts as discrete, with one level that every row has. There is an indicator for each
    level of each discrete node, and then one for each continuous node that is sometimes missing,
    which marks the rows that have it.
    """

    columns: Ints  # of nodes 1, 2, ...: their indices in `Columns`
    levels: Segments  # the indicators of each discrete node
    is_incomplete: Bools  # for each continuous node

    @classmethod
    def of(cls, columns: Columns, is_incomplete: Bools) -> "Layout":
        """Every column that has had a value. `is_incomplete` has one entry for each column."""
        discrete = [index for index, levels in sorted(columns.levels.items()) if levels]
        continuous = [index for index in range(len(columns.used)) if index not in columns.levels]
        sizes = np.array([1, *(len(columns.levels[index]) for index in discrete)])
        order = np.array(discrete + continuous, dtype=np.intp)
        return cls(order, Segments(sizes), is_incomplete[continuous])

    @property
    def n_nodes(self) -> int:
        return len(self.columns) + 1

    @property
    def n_discrete(self) -> int:
        return len(self.levels)

    @property
    def n_levels(self) -> int:
        return int(self.levels.stops[-1])

    @property
    def n_indicators(self) -> int:
        return self.n_levels + int(self.is_incomplete.sum())

    @cached_property
    def presence(self) -> Ints:
        """For each continuous node, the indicator of the rows that have it."""
        return (self.n_levels + self.is_incomplete.cumsum() - 1) * self.is_incomplete

    @cached_property
    def level_sums(self) -> sparse.csc_array:
        """The matrix that sums each discrete node's levels. Sparse, since they may be infinite."""
        return membership(self.levels.spread(np.arange(self.n_discrete)), self.n_discrete)

    @property
    def distinct_presence(self) -> Ints:
        """The same for broadcasting: on complete data, one indicator serves all the nodes."""
        return self.presence if self.is_incomplete.any() else self.presence[:1]

    @cached_property
    def cells(self) -> tuple[Ints, Ints]:
        """For each node, the first and the number of the indicators that its rows fall under."""
        firsts = np.concatenate([self.levels.starts, self.presence])
        return firsts, np.concatenate([self.levels.sizes, np.ones_like(self.presence)])

    def subset(self, nodes: Ints) -> tuple["Layout", Ints, Ints]:
        """These nodes, from 0 and discrete first; and their old indicators and continuous nodes."""
        discrete = nodes[nodes < self.n_discrete]
        continuous = nodes[len(discrete) :] - self.n_discrete
        sizes, is_incomplete = self.levels.sizes[discrete], self.is_incomplete[continuous]
        levels = ranges(self.levels.starts[discrete], sizes)
        indicators = np.concatenate([levels, self.presence[continuous][is_incomplete]])
        layout = Layout(self.columns[nodes[1:] - 1], Segments(sizes), is_incomplete)
        return layout, indicators, continuous

    def node_values(self, values: Floats) -> Floats:
        """From rows × columns, as `Columns` encodes them, to nodes × rows."""
        by_node = np.zeros((self.n_nodes, len(values)))
        np.take(values.T, self.columns, axis=0, out=by_node[1:], mode="clip")  # "raise" buffers
        return by_node

    def indicators(self, by_node: Floats) -> Floats:
        """Indicators × rows."""
        indicators = np.empty((self.n_indicators, by_node.shape[1]))
        codes = by_node[: self.n_discrete].repeat(self.levels.sizes, axis=0)
        level = ranges(0 * self.levels.sizes, self.levels.sizes)
        np.equal(codes, level[:, None], out=indicators[: self.n_levels])
        indicators[self.n_levels :] = ~np.isnan(by_node[self.n_discrete :][self.is_incomplete])
        return indicators
