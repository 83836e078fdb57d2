"""A fitted CART tree."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints
from pyrtree.trees.cart.data import Objective
from pyrtree.trees.cart.rules import LEFT, RIGHT, Cells, Rules, ask_surrogates
from pyrtree.trees.structure import STAY, Answers, Tree


@dataclass(frozen=True)
class RiskTree(Tree):
    """A tree whose nodes take the class of least expected loss. The "yes" child is the left."""

    objective: Objective

    @cached_property
    def risk(self) -> Floats:
        return self.objective.risks(self.counts.T).min(axis=1)

    @cached_property
    def label(self) -> Ints:
        return self.objective.risks(self.counts.T).argmin(axis=1)

    @property
    def losses(self) -> Floats:
        return self.objective.loss.T[self.label] * self.class_weights


@dataclass(frozen=True)
class CartTree:
    """A tree's shape and rules. The rules are sorted by node, best first."""

    shape: RiskTree
    number: Ints  # rpart's: node i has the children 2i and 2i + 1
    n_rows: Ints
    complexity: Floats  # the penalty per leaf from which the node is a leaf
    heavier: Answers  # the way in which the primary split sent more weight; STAY on a tie
    primaries: Rules  # one for each split
    competitors: Rules
    surrogates: Rules

    def pruned(self, keeps_split: Bools) -> "CartTree":
        shape, kept = self.shape.subtree(keeps_split)
        new_node = np.full(len(self.shape), -1)
        new_node[kept[shape.is_split]] = np.flatnonzero(shape.is_split)
        return CartTree(
            shape,
            self.number[kept],
            self.n_rows[kept],
            self.complexity[kept],
            self.heavier[kept],
            self.primaries.renumbered(new_node),
            self.competitors.renumbered(new_node),
            self.surrogates.renumbered(new_node),
        )

    def with_cuts_between_levels(self, ordered: Collection[int]) -> "CartTree":
        """A cut of an ordered factor can fall on a level that the node lacks. R predicts it low."""

        def moved(rules: Rules) -> Rules:
            is_ordered = np.isin(rules.variable, list(ordered))
            return replace(rules, cut=np.where(is_ordered, np.floor(rules.cut) + 0.5, rules.cut))

        return replace(
            self,
            primaries=moved(self.primaries),
            competitors=moved(self.competitors),
            surrogates=moved(self.surrogates),
        )

    @cached_property
    def larger_child(self) -> Answers:
        """The way to the child with more rows; STAY on a tie."""
        excess = self.n_rows[self.shape.yes_child] - self.n_rows.take(
            self.shape.yes_child + 1, mode="clip"
        )
        return majority(excess)

    def apply(
        self,
        rows: Ints,
        cells: Cells,
        surrogate_cells: Callable[[], Cells] | None,
        last_resort: Answers | None,
    ) -> Ints:
        """The node in which each row ends: a leaf, unless nothing could send it further."""
        rule_of = self.shape.is_split.cumsum() - 1

        def answer(some: Ints, nodes: Ints) -> Answers:
            rule, own_rows = rule_of.take(nodes), rows.take(some)
            answers = self.primaries.answer(
                rule, cells(own_rows, self.primaries.variable.take(rule))
            )
            if answers.min() == STAY:
                if surrogate_cells is not None:
                    ask_surrogates(self.surrogates, answers, own_rows, nodes, surrogate_cells())
                if last_resort is not None:
                    answers = np.where(answers == STAY, last_resort.take(nodes), answers)
            return answers

        return self.shape.descend(len(rows), answer)

    def importances(self, n_variables: int) -> Floats:
        """Each variable's improvements as a primary split, and its share as a surrogate."""
        primaries, surrogates = self.primaries, self.surrogates
        imitated = primaries.merit[primaries.node.searchsorted(surrogates.node)]
        own = np.bincount(primaries.variable, primaries.merit, n_variables)
        return (
            own
            + np.bincount(surrogates.variable, surrogates.adjusted * imitated, n_variables) * 1.0
        )


def majority(left_less_right: Floats | Ints) -> Answers:
    return np.array([RIGHT, STAY, LEFT], dtype=np.int8)[
        np.sign(left_less_right).astype(np.intp) + 1
    ]
