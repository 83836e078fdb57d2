"""A batch of nodes that are searched for splits together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pyrtree.arrays import (
    Bools,
    Floats,
    Ints,
    Segments,
    cell_blocks,
    divide,
    membership,
    row_blocks,
)
from pyrtree.discriminant.moments import Moments, round_off

# A row goes to the "yes" side when its score is above this. A score that is 0 on paper, which is
# common with whole-number data, then goes to the "no" side however it was rounded.
CUT = 1e-10
_EQUAL_MEANS = 1e-12  # in standard deviations
_TIE = 1e-9  # between the distances of classes, so that round-off does not pick their sides


@dataclass(frozen=True)
class GroupedData:
    """The training rows. Each group's columns stand together, so a shared column is repeated."""

    values: Floats
    codes: Ints
    class_weights: Floats
    groups: Segments  # of the columns of `values`
    variables: Segments  # the same columns by input column: one number, or a factor's dummies
    has_gaps: bool


@dataclass(frozen=True)
class Draw:
    """Each node's own groups, side by side in slots. A slot is as wide as its widest group."""

    columns: Ints  # nodes × the slots' columns; a constant column pads them
    slots: Segments
    is_folded: bool = False  # absolute values: a difference in spread becomes one in means

    def values(self, data: GroupedData, rows: Ints, node: Ints) -> Floats:
        """These rows, each in its node's columns."""
        values = np.empty((len(rows), self.columns.shape[1]))
        for block in row_blocks((len(rows), 4 * values.shape[1])):
            places = self.columns.take(node[block], axis=0)
            places += rows[block, None] * data.values.shape[1]
            data.values.take(places, out=values[block], mode="clip")  # "raise" buffers
        return np.abs(values, out=values) if self.is_folded else values


@dataclass(frozen=True)
class Contrast:
    """How the "yes" classes differ from the "no" classes. The last axis runs over the columns."""

    moments: Moments  # the first axis is "no", "yes"
    difference: Floats  # of the means; 0 for a dropped column: constant, or with equal means
    sd: Floats  # within the two sides, divisor n
    midpoint: Floats  # of the means, less the node's own mean
    log_prior_odds: Floats  # by group


class Nodes:
    """The rows of several nodes, centred within each node, and their class moments.

    With a `draw`, its slots stand for the groups, and they all divide the classes alike.
    """

    def __init__(
        self, data: GroupedData, rows: Ints, sizes: Ints, draw: Draw | None = None
    ) -> None:
        self.data, self.groups, self.rows = data, draw.slots if draw else data.groups, rows
        self.spans = Segments(sizes)
        self.node = self.spans.spread(np.arange(len(sizes)))
        self.codes = data.codes[rows]
        self.shape = (len(data.class_weights), len(sizes))
        self.cell = self.codes * len(sizes) + self.node

        self.values = draw.values(data, rows, self.node) if draw else data.values.take(rows, axis=0)
        gaps = self._fill_missing() if data.has_gaps else rows[:0]
        self.by_class = Moments.of(self.values, self.cell, self.shape)
        self.counts = self.by_class.count  # classes × nodes × 1
        self.has_two_classes = (self.counts > 0).sum(axis=0) == 2  # nodes × 1
        self.centres = (self.counts * self.by_class.mean).sum(axis=0) / sizes[:, None]
        self.noise = round_off(self.by_class.mean)
        for block in row_blocks(self.values.shape):
            self.values[block] -= self.centres.take(self.node[block], axis=0)
        self.values.put(gaps, 0)  # exactly, as when predicting
        self.is_yes_class = self._divide_classes(jointly=draw is not None)
        self.contrast = self.contrast_of(self.by_class, self.centres)

    def __len__(self) -> int:
        return len(self.spans)

    def _fill_missing(self) -> Ints:
        """A missing value takes the node's mean, or 0 if it has none. Returns where they were."""
        gaps = np.flatnonzero(np.isnan(self.values))
        row, column = np.divmod(gaps, self.values.shape[1])
        means = np.zeros((len(self), self.values.shape[1]))
        own_mean = self.node.take(row) * means.shape[1] + column
        n_missing = np.bincount(own_mean, minlength=means.size).reshape(means.shape)
        n_present, members = self.spans.sizes[:, None] - n_missing, membership(self.node, len(self))
        self.values.put(gaps, 0)
        means += divide(members @ self.values, n_present)
        # A second pass takes out the round-off, so that a constant column stays exactly constant.
        self.values.put(gaps, means.take(own_mean))
        left_over = np.zeros_like(means)
        for block, own in cell_blocks(members, means.shape[1]):
            residuals = means.take(self.node[block], axis=0)
            left_over += own @ np.subtract(self.values[block], residuals, out=residuals)
        self.values.put(gaps, (means + divide(left_over, n_present)).take(own_mean))
        return gaps

    def _divide_classes(self, jointly: bool) -> Bools:
        """Classes × nodes × groups: the set of classes that each group's split calls "yes".

        Each group cuts its standardised class means at their centre, across the direction of the
        class that stands out most. The node's first class is always a "no".
        """
        is_present = self.counts > 0
        first_class = is_present.argmax(axis=0)[None]
        is_later = is_present & (np.arange(self.shape[0])[:, None, None] != first_class)
        shape = *self.shape, len(self.groups)
        if self.has_two_classes.all():
            return np.broadcast_to(is_later, shape)
        groups = Segments(self.groups.stops[-1:]) if jointly else self.groups
        weights = self.counts * self.data.class_weights[:, None, None]
        centre = (weights * self.by_class.mean).sum(axis=0) / weights.sum(axis=0)
        between = np.sqrt(weights) * divide(self.by_class.mean - centre, self.by_class.within_sd())
        distance = groups.sum(np.square(between))
        farthest = (distance >= (1 - _TIE) * distance.max(axis=0)).argmax(axis=0)
        axis = np.take_along_axis(between, groups.spread(farthest)[None], axis=0)
        position = groups.sum(between * axis)
        is_above = position > _TIE * np.abs(position).max(axis=0, initial=_TIE)
        is_apart = is_above != np.take_along_axis(is_above, first_class, axis=0)
        return np.broadcast_to(is_later & (is_apart | self.has_two_classes), shape)

    def contrast_of(self, by_class: Moments, centres: Floats | float) -> Contrast:
        """Compare the two sets of classes. The moments are classes × ... × nodes × columns."""
        is_yes = np.expand_dims(self.is_yes_class, tuple(range(1, by_class.mean.ndim - 2)))
        sides = np.stack([~is_yes, is_yes])
        if self.shape[0] == 2:
            moments = by_class
        else:
            moments = by_class[None].pooled(axis=1, where=self.groups.spread(sides))
        # A side's prior is that of its largest class: summed, the side with more classes would
        # take every row unless the signal were strong, and the tree would stop early.
        weights = ((by_class.count.T * self.data.class_weights).T * sides).max(axis=1)
        log_weights = np.log(np.maximum(weights, np.finfo(float).tiny))

        sd = moments.within_sd()
        difference = moments.mean[1] - moments.mean[0]
        differs = np.abs(difference) > 2 * self.noise + _EQUAL_MEANS * sd
        difference *= differs & moments.count.all(axis=0) & (sd > 0)
        midpoint = (moments.mean - centres).mean(axis=0)
        return Contrast(moments, difference, sd, midpoint, log_weights[1] - log_weights[0])

    def says_yes(self, coefficients: Floats, intercepts: Floats, owner: Ints) -> Bools:
        """Rows × groups × rules: each row's side under the rules of its `owner`, such as its node.

        `coefficients` is owners × columns × rules, and `intercepts` is owners × groups × rules.
        """
        says_yes = np.empty((len(self.rows), *intercepts.shape[1:]), dtype=bool)
        limits = CUT - intercepts
        n_owners, _, n_rules = coefficients.shape
        stacked = coefficients.reshape(-1, n_rules)
        for block in row_blocks(self.values.shape):
            scores = self.by_group(self.values[block], owner[block], n_owners) @ stacked
            own_limits = limits.take(owner[block], axis=0)
            np.greater(scores.reshape(own_limits.shape), own_limits, out=says_yes[block])
        return says_yes

    def by_group(self, values: Floats, owner: Ints, n_owners: int) -> sparse.csr_array:
        """A line for each row and group, holding that group's values in its owner's columns.

        One product with all the owners' coefficients then scores groups of any sizes.
        """
        n_rows, n_columns = values.shape
        columns = np.arange(n_columns, dtype=np.int32)
        places = (owner * n_columns).astype(np.int32)[:, None] + columns
        line_stops = np.arange(0, values.size, n_columns)[:, None] + self.groups.stops
        bounds = np.concatenate([[0], line_stops.ravel()], dtype=np.int32)
        shape = n_rows * len(self.groups), n_owners * n_columns
        return sparse.csr_array((values.ravel(), places.ravel(), bounds), shape)

    def count(self, says_yes: Bools) -> Floats:
        """Classes × nodes × ...: how many rows say yes."""
        flat = says_yes.reshape(len(says_yes), -1)
        n_cells = self.shape[0] * self.shape[1]
        counts = np.zeros((n_cells, flat.shape[1]))
        for block in row_blocks(flat.shape, at_least=8 * n_cells):
            counts += membership(self.cell[block], n_cells) @ flat[block].astype(np.float64)
        return counts.reshape(*self.shape, *says_yes.shape[1:])
