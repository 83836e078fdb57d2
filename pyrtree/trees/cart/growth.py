"""Growing the main tree and the fold trees together, one level of every tree at a time."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints
from pyrtree.trees.cart.complexity import complexities
from pyrtree.trees.cart.cuts import CutSearch
from pyrtree.trees.cart.data import TrainingData
from pyrtree.trees.cart.rules import LEFT, RIGHT, Cells, Rules, ask_surrogates
from pyrtree.trees.cart.sorting import OpenNodes, SortedVariables
from pyrtree.trees.cart.subsets import Factors, SubsetSearch
from pyrtree.trees.cart.surrogates import Primaries, SurrogateSearch
from pyrtree.trees.cart.tree import CartTree, RiskTree, majority
from pyrtree.trees.structure import STAY, Answers

_OPEN_ENTRIES = 1_200_000  # another tree starts whenever the open nodes leave room for it
_NEGLIGIBLE = 1e-10  # of the largest improvement so far

_NODE = np.dtype(
    [("id", np.intp), ("tree", np.intp), ("number", np.int64), ("n_rows", np.intp),
     ("risk", float), ("bound", float)]
)  # fmt: skip


@dataclass(frozen=True)
class Controls:
    """Those of rpart.control, and a cost for each variable."""

    min_samples_split: int
    min_samples_leaf: int
    max_depth: int
    max_competitors: int
    max_surrogates: int
    use_surrogates: int
    surrogate_style: int
    max_exhaustive_levels: int
    costs: Floats


@dataclass
class _Record:
    """All the nodes and rules so far, of all the trees. Rules name their nodes by id."""

    nodes: list[Any] = field(default_factory=list)
    counts: list[Floats] = field(default_factory=list)
    heavier: list[tuple[Ints, Answers]] = field(default_factory=list)
    rules: list[tuple[Rules, ...]] = field(default_factory=list)
    n_nodes: int = 0


class Grower:
    """Tree 0 is the main tree: only it gets competitors, and surrogates that no row may need."""

    def __init__(self, data: TrainingData, controls: Controls, alphas: Floats) -> None:
        self.data, self.controls, self.alphas = data, controls, alphas
        self.source = SortedVariables(data, len(alphas))
        self.factors = Factors(data)
        self.cells = Cells(data.values, np.arange(len(data.n_levels)), infinity_is_missing=True)
        min_rows = max(controls.min_samples_leaf, 1)
        self.cuts = CutSearch(data, self.source, min_rows, controls.costs)
        self.subsets = SubsetSearch(data, min_rows, controls.max_exhaustive_levels, controls.costs)
        self.surrogates = SurrogateSearch(
            data, self.factors, controls.max_surrogates, controls.surrogate_style == 1
        )
        self.record, self.largest_improvement = _Record(), 0.0

    def grow(self, roots: Sequence[Ints]) -> list[CartTree]:
        """One tree for each set of rows, which must be in ascending order."""
        waiting, sizes = deque(enumerate(roots)), [len(rows) for rows in roots]
        room = max(_OPEN_ENTRIES // len(self.data.n_levels), max(sizes) * 5 // 4)
        self.open = OpenNodes(self.source, min(room, sum(sizes)))
        nodes, counts = np.zeros(0, _NODE), np.zeros((self.data.n_classes, 0))
        while waiting or len(nodes):
            while waiting and self.open.has_room(len(waiting[0][1])):
                tree, rows = waiting.popleft()
                root_counts = self.data.class_counts(rows, np.zeros_like(rows), 1)
                root = self._new_nodes(tree, 1, len(rows), root_counts)
                root["bound"] = root["risk"]
                if self._may_split(root)[0]:
                    self.open.add_root(tree, rows)
                    nodes, counts = np.concatenate([nodes, root]), np.hstack([counts, root_counts])
            if len(nodes):
                nodes, counts = self._split_level(nodes, counts)
        del self.open
        return self._assemble()

    def _new_nodes(self, tree: Any, number: Any, n_rows: Any, counts: Floats) -> Any:
        nodes = np.zeros(counts.shape[1], _NODE)
        nodes["id"] = self.record.n_nodes + np.arange(len(nodes))
        nodes["tree"], nodes["number"], nodes["n_rows"] = tree, number, n_rows
        nodes["risk"] = self.data.objective.risks(counts).min(axis=1)
        self.record.n_nodes += len(nodes)
        self.record.nodes.append(nodes)
        self.record.counts.append(counts)
        return nodes

    def _may_split(self, nodes: Any) -> Bools:
        return (
            (np.minimum(nodes["risk"], nodes["bound"]) > self.alphas[nodes["tree"]])
            & (nodes["n_rows"] >= self.controls.min_samples_split)
            & (nodes["number"] < 2 ** int(self.controls.max_depth))
        )

    def _split_level(self, nodes: Any, counts: Floats) -> tuple[Any, Floats]:
        """Split the open nodes, and return their children that are open in turn."""
        n_nodes, rows = len(nodes), self.open.rows
        node = self.open.segments.spread(np.arange(n_nodes))
        primaries, competitors = self._search(nodes, counts, node)
        if not len(primaries):
            self.open.divide(nodes["tree"], np.zeros(len(rows), np.int8), np.zeros(0, np.intp))
            return nodes[:0], counts[:, :0]
        answers, surrogates = self._send_rows(nodes, primaries, node)
        ids = nodes["id"]
        self.record.rules.append(
            tuple(
                replace(each, node=ids[each.node]) for each in (primaries, competitors, surrogates)
            )
        )

        # Left children, then right children, then a slot for the rows that go nowhere.
        child = np.where(answers == STAY, 2 * n_nodes, node + n_nodes * (answers == RIGHT))
        exists = np.concatenate([primaries.node, n_nodes + primaries.node])
        sizes = np.bincount(child, minlength=2 * n_nodes)[exists]
        parents = nodes[np.tile(primaries.node, 2)]
        numbers = 2 * parents["number"] + (exists >= n_nodes)
        counts = self._child_counts(nodes, child)[:, exists]
        children = self._new_nodes(parents["tree"], numbers, sizes, counts)

        # The right child's true bound is known only after the left subtree; this is never less.
        (left, right), parent = np.split(children, 2), parents[: len(primaries)]
        bound, alpha = np.minimum(parent["risk"], parent["bound"]), self.alphas[parent["tree"]]
        saving = np.maximum(parent["risk"] - left["risk"], parent["risk"] / 2)
        left["bound"], right["bound"] = bound - alpha, np.minimum(bound, saving) - alpha

        is_open = self._may_split(children)
        side = np.zeros(2 * n_nodes + 1, dtype=np.int8)
        side[exists[is_open]] = 1 + (exists[is_open] >= n_nodes)
        self.open.divide(nodes["tree"], side.take(child), sizes[is_open])
        return children[is_open], counts[:, is_open]

    def _in_summing_order(self, variable: Ints, nodes: Any, values: Any) -> tuple[Ints, Any]:
        """The rows and their values. rpart adds fractional weights in the order of a variable."""
        if self.data.weights.dtype.kind == "i":
            return self.open.rows, values
        return self.open.in_order_of(variable, nodes["tree"], values)

    def _child_counts(self, nodes: Any, child: Ints) -> Floats:
        data = self.data
        rows, child = self._in_summing_order(np.zeros(len(nodes), np.intp), nodes, child)
        if data.weights.dtype.kind == "f" and data.has_gaps[0] and not data.n_levels[0]:
            as_zeros = np.nan_to_num(data.values[rows, 0], posinf=0, neginf=0).argsort(
                kind="stable"
            )
            rows, child = rows[as_zeros], child[as_zeros]  # which is where R sorts the missing ones
        return data.class_counts(rows, child, 2 * len(nodes) + 1)

    def _search(self, nodes: Any, counts: Floats, node: Ints) -> tuple[Rules, Rules]:
        """The nodes' primary splits and their competitors."""
        n_wanted = 1 + self.controls.max_competitors * (nodes["tree"] == 0)
        found = [self.cuts(self.open, counts, n_wanted)]
        for tally in self.factors.tallies(self.open.rows, node, np.arange(len(nodes))):
            found += self.subsets(tally, self.open.rows, n_wanted)
        rules = Rules.joined(found)
        self.largest_improvement = rules.merit.max(initial=self.largest_improvement)
        rules = rules.take(np.flatnonzero(rules.merit > _NEGLIGIBLE * self.largest_improvement))
        ranked, rank = replace(rules, merit=rules.merit / self.controls.costs[rules.variable]).best(
            n_wanted.max()
        )
        is_competitor = (rank > 0) & (n_wanted[ranked.node] > 1)
        return ranked.take(np.flatnonzero(rank == 0)), ranked.take(np.flatnonzero(is_competitor))

    def _send_rows(self, nodes: Any, primaries: Rules, node: Ints) -> tuple[Answers, Rules]:
        """Each row's way, by the primary split, else a surrogate, else with the majority."""
        data, rows, n_nodes = self.data, self.open.rows, len(nodes)
        rule = np.full(n_nodes, -1)
        rule[primaries.node] = np.arange(len(primaries))
        variable, spread = primaries.variable[rule], self.open.segments.spread
        values = self.cells(rows, spread(variable))
        answers = primaries.answer(spread(rule), values)
        if len(primaries) < n_nodes:
            answers[spread(rule < 0)] = STAY

        in_order, ways = self._in_summing_order(variable, nodes, answers)
        weights = None if data.is_unweighted else data.weights.take(in_order)
        by_way = np.bincount(3 * node + ways + 1, weights, 3 * n_nodes).reshape(-1, 3)
        sent = by_way.T[1:].astype(float)
        # rpart weighs the two sides only while it looks for surrogates.
        is_weighed = (rule >= 0) & (self.controls.max_surrogates > 0)
        heavier = majority((sent[LEFT] - sent[RIGHT]) * is_weighed)
        self.record.heavier.append((nodes["id"], heavier))

        # A held-out row may lack the variable, or have a level that the node does not.
        has_stay = np.concatenate([[0], (primaries.directions == STAY).cumsum()])
        first = primaries.first_direction
        may_fail = data.has_gaps[primaries.variable] | (
            has_stay[first + primaries.n_levels] > has_stay[first]
        )
        is_wanted = (nodes["tree"][primaries.node] == 0) | may_fail & (
            self.controls.use_surrogates > 0
        )
        view = Primaries(self.open, nodes["tree"], variable, answers, sent)
        surrogates = self.surrogates(view, primaries.node[is_wanted])
        if may_fail.any() and self.controls.use_surrogates:
            # A row of weight 0 can have a level that the node lacks. It is not missing, and stays.
            is_lost = (answers == STAY) & ~np.isnan(values)
            answers[is_lost] = LEFT
            surrogates = replace(
                surrogates, count=ask_surrogates(surrogates, answers, rows, node, self.cells)
            )
            if self.controls.use_surrogates == 2:
                stranded = np.flatnonzero(answers == STAY)
                answers[stranded] = heavier[node[stranded]]
            answers[is_lost] = STAY
        return answers, surrogates

    def _assemble(self) -> list[CartTree]:
        record, objective = self.record, self.data.objective
        nodes, counts = np.concatenate(record.nodes), np.hstack(record.counts).T
        heavier = np.full(len(nodes), STAY, dtype=np.int8)
        for ids, ways in record.heavier:
            heavier[ids] = ways
        rules = [Rules.joined([level[kind] for level in record.rules]) for kind in range(3)]
        is_split = np.isin(nodes["id"], rules[0].node)
        trees = []
        for index, alpha in enumerate(self.alphas.tolist()):
            own = np.flatnonzero(nodes["tree"] == index)
            own = own[nodes["number"][own].argsort()]  # which is breadth first
            position = np.full(len(nodes), -1)
            position[own] = np.arange(len(own))
            shape = RiskTree(is_split[own], counts[own], objective.risk_weights, objective)
            complexity, keeps_split = complexities(shape, alpha)
            per_node = nodes["number"][own], nodes["n_rows"][own], complexity, heavier[own]
            grown = CartTree(shape, *per_node, *(each.renumbered(position) for each in rules))
            trees.append(grown.pruned(keeps_split))
        return trees
