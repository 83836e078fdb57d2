"""The numbers of a model that R should reproduce, and how closely it did."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pyrtree.arrays import Floats

AGREES, DIFFERS, NOT_CHECKED = "agrees", "differs", "not checked"
INCONCLUSIVE = "inconclusive"  # too far off to agree, but the data's own round-off could do that
UNSTABLE = "unstable in R"  # it differs, but so does R from itself when the rows are shuffled
LOOSEST = 1e-6  # however ill-conditioned the data, a larger difference is never agreement


@dataclass(frozen=True)
class Finding:
    """One quantity's comparison, at the entry where it is worst."""

    quantity: str
    verdict: str
    compared: int  # entries
    not_compared: int  # entries for which R has no value
    difference: float
    tolerance: float
    where: str = ""
    ours: float = np.nan
    r: float = np.nan
    largest: float = np.nan  # the largest difference on the quantity's own scale


@dataclass(frozen=True)
class Quantity:
    """One of our results. R's goes by the same name."""

    name: str
    ours: ArrayLike
    tolerance: float = 0.0
    unit: ArrayLike = 1.0  # differences are measured in this, so that no column's scale hides one
    up_to_sign: bool = False  # of each column
    decides_predictions: bool = True  # if R cannot check all of it, the report is only partial
    ceiling: ArrayLike | None = None  # replaces LOOSEST; on the quantity's own scale

    def compare(self, theirs: Any) -> Finding:
        ours = np.atleast_1d(np.asarray(self.ours, dtype=np.float64))
        theirs = np.asarray(theirs, dtype=np.float64)
        if theirs.size == 1 and np.isnan(theirs).all():
            theirs = np.full(ours.shape, np.nan)
        if theirs.squeeze().shape == ours.squeeze().shape:  # R's one-column matrix is a vector
            theirs = theirs.reshape(ours.shape)
        if theirs.shape != ours.shape:
            shapes = f"shape {ours.shape}, and in R {theirs.shape}"
            return Finding(self.name, DIFFERS, ours.size, 0, np.inf, self.tolerance, shapes)
        is_answered = ~np.isnan(theirs)
        n_compared, n_left = int(is_answered.sum()), int((~is_answered).sum())
        if not n_compared:
            return Finding(self.name, NOT_CHECKED, 0, n_left, np.nan, self.tolerance)

        unit = np.asarray(self.unit)
        with np.errstate(all="ignore"):
            if self.up_to_sign:
                theirs = theirs * np.where(np.nansum(ours * theirs / unit**2, axis=0) < 0, -1, 1)
            differences = np.where(is_answered, np.abs(ours - theirs) / unit, -1)
        differences[ours == theirs] = 0  # infinities too
        differences[np.isnan(differences)] = np.inf
        worst = np.unravel_index(differences.argmax(), differences.shape)
        ceiling = LOOSEST if self.ceiling is None else np.divide(self.ceiling, unit)
        verdict = AGREES if (differences <= ceiling).all() else INCONCLUSIVE
        return Finding(
            self.name,
            verdict if differences[worst] <= self.tolerance else DIFFERS,
            n_compared,
            n_left,
            float(differences[worst]),
            min(self.tolerance, LOOSEST) if self.ceiling is None else self.tolerance,
            str([int(index) for index in worst]),
            float(ours[worst]),
            float(theirs[worst]),
            float((differences * unit).max()),
        )


def magnitude(values: Floats, axis: int | None = None) -> Floats:
    """A unit that makes differences absolute for small numbers, and relative for large ones."""
    return np.abs(values).max(axis=axis, initial=1.0, keepdims=True)
