"""Rows that are copies of each other, as after oversampling."""

import numpy as np

from pyrtree.arrays import Floats, Ints, row_blocks

_MEASURED = 20  # different values in some column
_CHANCE_MEETINGS = 1.05  # pairs of values and class, for each set of values


def originals(values: Floats, codes: Ints) -> Ints:
    """A number for each row, which its copies share.

    A tree must see all of a row's copies or none, or the out-of-bag rows would flatter it. Rows
    that are alike by chance, as coarse data and their differing classes show, are no copies.
    """
    multipliers = np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64)
    hashes = np.empty(len(values), dtype=np.uint64)
    for block in row_blocks(values.shape):
        bits = values[block].view(np.uint64)
        hashes[block] = (bits ^ (bits >> np.uint64(32))) @ (2 * multipliers + 1)
    if len(set(hashes.tolist())) < len(values):
        _, first, alike = np.unique(hashes, return_index=True, return_inverse=True)
        is_measured = any(len(np.unique(column)) >= _MEASURED for column in values[first].T)
        n_pairs = len(np.unique(alike * (codes.max() + 1) + codes))
        if is_measured and n_pairs <= _CHANCE_MEETINGS * len(first):
            return first.argsort().argsort()[alike]
    return np.arange(len(values))
