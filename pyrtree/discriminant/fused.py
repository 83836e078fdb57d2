"""The fused lasso's smoothing step, solved exactly as a taut string."""

import numpy as np

from pyrtree.arrays import Floats, Segments


def fuse(values: Floats, penalties: Floats) -> Floats:
    """Minimise ½‖v − values‖² + Σ_j penalties[j]·|v[j] − v[j − 1]|, where penalties[0] is 0.

    The running sum of v is a string pulled taut inside a tube about the running sum of `values`.
    Between two points known to be on the string, it touches the tube where their chord leaves
    the tube by most. So each round pins one more point in every stretch that is not yet straight.
    """
    string = np.concatenate([[0.0], values.cumsum()])
    radius = np.append(penalties, 0.0)
    is_pinned = radius == 0
    free = np.flatnonzero(~is_pinned)
    while free.size:
        knots = np.flatnonzero(is_pinned)
        offset = string[free] - np.interp(free, knots, string[knots])
        excess = np.abs(offset) - radius[free]
        stretches = Segments(np.diff(np.flatnonzero(is_pinned[free + 1]), prepend=-1))
        worst = stretches.spread(np.maximum.reduceat(excess, stretches.starts))
        is_bent = worst > 0
        touches = is_bent & (excess == worst)
        pinned = free[touches]
        string[pinned] -= np.copysign(radius[pinned], offset[touches])
        is_pinned[pinned] = True
        free = free[is_bent & ~touches]
    knots = np.flatnonzero(is_pinned)
    lengths = np.diff(knots)
    return np.repeat(np.diff(string[knots]) / lengths, lengths)
