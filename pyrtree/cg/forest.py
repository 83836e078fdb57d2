"""The heaviest forest in which no path joins two discrete nodes through continuous ones alone."""

import numpy as np

from pyrtree.arrays import Bools, Floats, Ints


def share(weights: Floats, sharing: float) -> Floats:
    """Add to each class's weights `sharing` times those of the other classes."""
    if sharing == 0:
        return weights
    shared = np.broadcast_to(sharing * weights.sum(axis=0), weights.shape)
    return shared if sharing == 1 else shared + (1 - sharing) * weights


def heaviest_forests(weights: Floats, n_discrete: int, in_use: Bools) -> Ints:
    """Each node's parent, as subsets × classes × nodes; -1 for node 0 and for nodes not in use.

    `weights` is classes × nodes × nodes, and `in_use` is subsets × nodes. This is Prim's search
    from node 0, which offers every node an edge of weight 0, so that only positive edges are used.
    It takes all the discrete nodes first, so none can get a continuous parent: that is the whole
    restriction on paths. Each component is rooted at its first node.
    """
    (n_subsets, n_nodes), n_classes = in_use.shape, len(weights)
    is_waiting = in_use.repeat(n_classes, axis=0)
    is_waiting[:, 0] = False
    parent = np.where(is_waiting, 0, -1)
    best_offer = np.where(is_waiting, 0, -np.inf)
    search = np.arange(len(parent))
    search_class = search % n_classes
    for candidates in (slice(0, n_discrete), slice(n_discrete, n_nodes)):
        for _ in range(is_waiting[:, candidates].sum(axis=1).max()):
            node = best_offer[:, candidates].argmax(axis=1) + candidates.start
            offers = weights[search_class, node]
            offers[~is_waiting[search, node]] = -np.inf  # that subset has run out of candidates
            is_waiting[search, node], best_offer[search, node] = False, -np.inf
            is_better = (offers > best_offer) & is_waiting
            np.copyto(best_offer, offers, where=is_better)
            np.copyto(parent, node[:, None], where=is_better)
    return parent.reshape(n_subsets, n_classes, n_nodes)


def as_edges(parents: Ints) -> Floats:
    """... × nodes × nodes: 1 where these forests have an edge. Node 0 has none."""
    is_arc = (parents[..., None] == np.arange(parents.shape[-1])) & (parents[..., None] > 0)
    return (is_arc | is_arc.swapaxes(-1, -2)).astype(np.float64)


def parents_first(parent: Ints) -> list[int]:
    """The nodes of one forest, without node 0, each after its parent."""
    children: list[list[int]] = [[] for _ in parent]
    for node, its_parent in enumerate(parent.tolist()):
        if its_parent >= 0:
            children[its_parent].append(node)
    order = [0]
    for node in order:
        order += children[node]
    return order[1:]
