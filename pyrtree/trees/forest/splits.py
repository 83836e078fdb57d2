"""A forest's kinds of split. Each makes one score for a node from all the groups that it drew."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from pyrtree.arrays import Bools, Floats, divide, row_blocks
from pyrtree.trees.impurity import is_best
from pyrtree.trees.nodes import CUT, Nodes
from pyrtree.trees.rules import Rule

_SIGNIFICANCE = 0.05  # for a difference in means, over all the groups drawn
_POWER_STEPS = 5
_CLEAR_COMPONENT = 1.5  # times the largest eigenvalue of independent columns


@dataclass(frozen=True)
class Proposal:
    """score = intercept + Σ coefficient · (value − the node's mean), over the drawn columns."""

    coefficients: Floats  # nodes × columns
    intercepts: Floats  # by node
    credit: Floats  # nodes × columns: each one's share in the split
    is_convincing: Bools  # by node
    says_yes: Bools  # by row


def discriminant(nodes: Nodes, rule: Rule, combine: bool, random: np.random.Generator) -> Proposal:
    """Add up the groups' scores, each shrunk by the share of its distance that noise explains.

    The cut falls at random between the two sides' mean scores, so that trees differ, and their
    average is smooth.
    """
    contrast, groups = nodes.contrast, nodes.groups
    distance = groups.sum(np.square(divide(contrast.difference, contrast.sd)))
    n_columns = np.maximum(groups.sum((contrast.sd > 0).astype(np.float64)), 1)
    # Between equal means, each column adds this much to the squared distance on average.
    noise = divide(np.ones(1), contrast.moments.count[..., :1]).sum(axis=0)
    chi_square = divide(distance, noise)

    coefficients = rule(nodes).coefficients
    gap = np.maximum(groups.sum(coefficients * contrast.difference), 0)
    excess = np.where(gap > 0, (chi_square - n_columns) / np.sqrt(n_columns), -np.inf)
    weights = divide(np.maximum(chi_square - n_columns, 0), chi_square) * (gap > 0) * combine
    is_alone = ~weights.any(axis=1)
    weights[is_alone, excess[is_alone].argmax(axis=1)] = 1

    total = (weights * gap).sum(axis=1, keepdims=True)
    coefficients = coefficients * groups.spread(divide(weights, total))  # the means are 1 apart
    intercepts = random.uniform(-0.5, 0.5, len(nodes))
    intercepts -= np.einsum("ij,ij->i", coefficients, contrast.midpoint)
    scores = np.einsum("ij,ij->i", nodes.values, coefficients.repeat(nodes.spans.sizes, axis=0))
    strongest = np.arange(len(nodes)), excess.argmax(axis=1)
    chance = chdtrc(n_columns[strongest], chi_square[strongest]) * len(groups)
    says_yes = scores + intercepts[nodes.node] > CUT
    credit = coefficients * contrast.difference
    return Proposal(coefficients, intercepts, credit, chance < _SIGNIFICANCE, says_yes)


def principal_component(nodes: Nodes) -> Proposal:
    """Ignore the labels, and halve the group whose leading component stands out most from noise.

    That parts the clusters of a group whose effect shows only within them, as in XOR.
    """
    groups, n_rows = nodes.groups, nodes.spans.sizes[:, None]
    sd = np.sqrt(nodes.by_class.pooled().squares / n_rows)
    scale = divide(sd > nodes.noise, sd)
    image = nodes.values[nodes.spans.starts] * scale  # any row leans towards the component
    parts = [
        nodes.by_group(nodes.values[block], nodes.node[block], len(nodes))
        for block in row_blocks(nodes.values.shape)
    ]
    transposed = [part.T for part in parts]
    for _ in range(_POWER_STEPS):
        direction = divide(image, groups.spread(np.sqrt(groups.sum(np.square(image)))))
        coefficients = direction * scale
        scores = [part @ coefficients.ravel() for part in parts]
        images = [part @ own for part, own in zip(transposed, scores, strict=True)]
        image = np.sum(images, axis=0).reshape(scale.shape) * scale
    eigenvalues = groups.sum(image * direction) / n_rows
    prominence = eigenvalues / np.square(1 + np.sqrt(groups.sum(np.sign(scale)) / n_rows))

    best = is_best(prominence).argmax(axis=1)
    is_chosen = groups.spread(np.arange(len(groups)) == best[:, None])
    by_row = np.concatenate(scores).reshape(-1, len(groups))
    return Proposal(
        coefficients * is_chosen,
        np.zeros(len(nodes)),
        np.square(direction) * is_chosen,
        prominence.max(axis=1) > _CLEAR_COMPONENT,
        by_row[np.arange(len(by_row)), best[nodes.node]] > CUT,
    )
