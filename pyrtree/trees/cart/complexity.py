"""rpart's complexity parameter: its approximation to weakest-link pruning, and the cp table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrtree.arrays import Bools, Floats
from pyrtree.trees.cart.tree import CartTree, RiskTree
from pyrtree.trees.pruning import total_above


def complexities(tree: RiskTree, alpha: float) -> tuple[Floats, Bools]:
    """Each node's complexity, and the splits that rpart keeps at the penalty `alpha`.

    It looks only at a node's children, so it is not the exact weakest-link sequence. And it never
    grows a node whose bound, which depends on its left sibling's subtree, is used up.
    """
    risks, left_child = tree.risk.tolist(), tree.yes_child.tolist()
    complexity = [alpha] * len(tree)

    def visit(node: int, bound: float) -> tuple[float, int]:
        """The risk and the number of splits that the subtree counts for in its parent."""
        risk, left = risks[node], left_child[node]
        if left < 0 or min(risk, bound) <= alpha:
            return risk, 0
        right, own_left = left + 1, risks[left]
        left_risk, left_splits = visit(left, min(risk, bound) - alpha)
        saving = max((risk - left_risk) / (left_splits + 1), risk - own_left)
        right_risk, right_splits = visit(right, min(bound, saving) - alpha)

        # A child that would be cut before this node counts as a leaf; the weaker is tested first.
        for child in (left, right) if complexity[left] < complexity[right] else (right, left):
            total, n_splits = left_risk + right_risk, left_splits + right_splits + 1
            if (risk - total) / n_splits <= complexity[child]:
                break
            if child == left:
                left_risk, left_splits = own_left, 0
            else:
                right_risk, right_splits = risks[right], 0
        total, n_splits = left_risk + right_risk, left_splits + right_splits + 1
        complexity[node] = (risk - total) / n_splits
        return (risk, 0) if complexity[node] <= alpha else (total, n_splits)

    visit(0, risks[0])
    capped = np.array(complexity)
    for depth in range(1, len(tree.levels)):
        level = tree.levels[depth]
        capped[level] = np.minimum(capped[level], capped[tree.parent[level]])
    return capped, tree.is_split & (capped > alpha)


@dataclass(frozen=True)
class HeldOut:
    """A tree, and the weights of the rows that it did not see, as nodes × classes."""

    tree: CartTree
    counts: Floats
    weight_ratio: float | None  # its training weight over the previous tree's; None: the main tree


def cp_table(tree: CartTree, alpha: float, trials: Sequence[HeldOut]) -> pd.DataFrame:
    """One row for each distinct complexity, with rpart's five columns."""
    shape = tree.shape
    strength = np.where(shape.is_split, tree.complexity, -np.inf)
    values = (
        np.unique([alpha, *strength[shape.is_split]])[::-1]
        if shape.is_split[0]
        else tree.complexity
    )
    scale = relative_scale(tree)
    errors = np.full((2, len(values)), np.nan)
    if trials:
        errors = scale * np.array(_held_out_errors(values, trials, shape.counts[0].sum()))
    columns = {
        "CP": values * scale,
        "nsplit": total_above(strength, np.ones(len(shape)), values).astype(int),
        "rel error": (shape.risk[0] - total_above(strength, shape.decrease(shape.risk), values))
        * scale,
        "xerror": errors[0],
        "xstd": errors[1],
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(values) + 1))


def relative_scale(tree: CartTree) -> float:
    """What makes risks and complexities relative to the root's risk."""
    return 1 / (tree.shape.risk[0] or 1)


def _held_out_errors(
    values: Floats, trials: Sequence[HeldOut], weight: float
) -> tuple[Floats, Floats]:
    """The total loss of each row of the table, and its standard error, for this much weight."""
    thresholds = np.concatenate([10 * values[:1], np.sqrt(values[:-1] * values[1:])])
    sums = np.zeros((2, len(values)))
    for trial in trials:
        shape = trial.tree.shape
        thresholds = values if trial.weight_ratio is None else thresholds * trial.weight_ratio
        strength = np.where(shape.is_split, trial.tree.complexity, -np.inf)
        for total, losses in zip(sums, (shape.losses, shape.losses**2), strict=True):
            at_root, saved = shape.held_out_losses(trial.counts, losses)
            total += at_root - total_above(strength, saved, thresholds)
    held_out = sum(trial.counts[0].sum() for trial in trials)
    spread = np.sqrt(np.maximum(sums[1] - sums[0] ** 2 / held_out, 0))
    return np.maximum(sums[0], 0) * (weight / held_out), spread * (weight / held_out)
