"""An orthonormal basis for each group's columns, in which the penalty is a plain norm."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrtree.arrays import Floats, Ints, Segments, divide, row_blocks
from pyrtree.discriminant.moments import round_off
from pyrtree.discriminant.whitening import whitening

_RANK_TOLERANCE = 1e-10  # on the singular values of the standardised columns


@dataclass(frozen=True)
class Basis:
    """Z = (X − means) · transform, with ZᵀZ = n·I within each group. It is stored transposed."""

    vectors: Floats  # basis vectors × rows, group after group
    spans: Segments  # the vectors of each group that has any
    group: Ints  # which group each span belongs to
    transform: sparse.csc_array  # columns × basis vectors
    means: Floats

    @classmethod
    def of(cls, X: Floats, rows: Ints, members: Ints, groups: Segments) -> "Basis":
        """On these rows. `members` lists the columns of the `groups`, which may share some."""
        n_rows = len(rows)
        standardised, means, scales = _standardised(X, rows)
        vectors = np.empty((np.minimum(groups.sizes, n_rows).sum(), n_rows))
        group, ranks, entries, places, lengths, n_vectors = [], [], [], [], [], 0
        for alike, slots, is_real in groups.stacks():
            for block in row_blocks((len(alike), 2 * slots.shape[1] * n_rows)):
                columns = members[slots[block]]
                stack = standardised.take(columns, axis=0)
                stack[~is_real[block]] = 0
                axes = _orthonormalising(stack)
                is_axis = np.asarray(axes.any(axis=2))
                found = (axes @ stack).reshape(-1, n_rows)
                found = found if is_axis.all() else found[is_axis.ravel()]
                vectors[n_vectors : n_vectors + len(found)] = found
                n_vectors += len(found)

                is_entry = (axes != 0) & is_real[block][:, None]
                entries.append((axes * scales[columns][:, None])[is_entry])
                places.append(
                    np.broadcast_to(columns[:, None].astype(np.int32), axes.shape)[is_entry]
                )
                ranks.append(is_axis.sum(axis=1))
                lengths.append(is_entry.sum(axis=2)[is_axis])
                group.append(alike[block])
        bounds = np.concatenate([[0], *lengths]).cumsum(dtype=np.int32)
        del standardised
        parts = np.concatenate(entries), np.concatenate(places), bounds
        transform = sparse.csc_array(parts, (X.shape[1], n_vectors))
        rank = np.concatenate(ranks)
        spans, owners = Segments(rank[rank > 0]), np.concatenate(group)[rank > 0]
        return cls(vectors[:n_vectors], spans, owners, transform, means)


def _standardised(X: Floats, rows: Ints) -> tuple[Floats, Floats, Floats]:
    """Columns × rows with variance 1 (divisor n); their means; and 1 / sd, or 0 if constant."""
    columns = np.empty((X.shape[1], len(rows)))
    for block in row_blocks((len(rows), X.shape[1]), at_least=16):
        columns[:, block] = X.take(rows[block], axis=0).T
    means, scales = np.empty((2, len(columns)))
    for block in row_blocks(columns.shape):
        values = columns[block]
        means[block] = values.mean(axis=1)
        values -= means[block, None]
        values -= values.mean(axis=1, keepdims=True)  # what round-off left of a large mean
        sd = np.sqrt(np.einsum("ij,ij->i", values, values) / len(rows))
        scales[block] = divide(sd > round_off(means[None, block]), sd)
        values *= scales[block, None]
    return columns, means, scales


def _orthonormalising(stack: Floats) -> Floats:
    """For groups × columns × rows, the axes × columns that give vectors of squared length n."""
    _, n_columns, n_rows = stack.shape
    gram = stack @ stack.swapaxes(1, 2) if n_rows > n_columns else None
    if gram is None:
        # Centred rows are singular, which only a slow SVD can tell. These n − 1 have their Gram.
        stack = stack[..., 1:] - stack[..., :1] / (1 + np.sqrt(n_rows))
    axes = whitening(gram, lambda: stack.swapaxes(1, 2), _RANK_TOLERANCE)
    return np.sqrt(n_rows) * axes.swapaxes(1, 2)
