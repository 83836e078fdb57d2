"""What the checks share: their data, their R source and their tolerance."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.arrays import Floats, Ints, divide
from pyrtree.base import Classifier
from pyrtree.discriminant.moments import Moments
from pyrtree.discriminant.whitening import whitening
from pyrtree.inputs.labels import class_codes, read_labels
from pyrtree.r.quantities import Quantity

TOLERANCE = 1e-10
ROUND_OFF = 32 * float(np.finfo(np.float64).eps)  # what either side's arithmetic may amount to

_INSTALLED = Path(__file__).parents[1] / "reference"
SOURCES = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "r_reference"


@dataclass(frozen=True)
class Case:
    """The data of a comparison: as the user gave it, and as the numbers that R gets."""

    X: Any
    y: Any
    X_test: Any
    matrix: Floats
    codes: Ints
    test_matrix: Floats

    @classmethod
    def of(cls, model: Classifier, X: Any, y: Any, X_test: Any) -> "Case":
        matrix = model._matrix(X)
        labels = read_labels(y, len(matrix), complete=False)
        codes = np.full(len(labels), -1)  # for a row without a label
        codes[~pd.isna(labels)] = class_codes(labels[~pd.isna(labels)], model.classes_)
        return cls(X, y, X_test, matrix, codes, model._matrix(X_test))

    def arguments(self, columns: Ints | slice = slice(None)) -> dict[str, Any]:
        return {
            "x": self.matrix[:, columns],
            "y": self.codes + 1,
            "x_new": self.test_matrix[:, columns],
        }

    def labels(self, model: Classifier) -> Quantity:
        """The predicted classes. R leaves out those that it would draw lots for."""
        predicted = class_codes(model.predict(self.X_test), model.classes_)
        return Quantity("labels", predicted + 1, decides_predictions=False)


@dataclass(frozen=True)
class Check:
    script: str
    entry: str  # the function in the script that computes R's quantities
    packages: list[str]
    arguments: dict[str, Any]
    quantities: list[Quantity]
    unchecked: list[str] = field(default_factory=list)
    shortfall: str | None = None  # why R cannot check the model's own predictions at all
    # If R's own answer may hang on round-off: the function that marks what R cannot repeat.
    self_test: str | None = None
    own_code: str = ""  # goes before the script
    known_cause: str | None = None  # of a difference, if there is one

    @property
    def code(self) -> str:
        return self.own_code + (SOURCES / self.script).read_text(encoding="utf-8")


def spread(X: Floats, codes: Ints) -> Floats:
    """Each column's standard deviation within the classes; 1 if none."""
    sd = Moments.of(X, codes, (codes.max() + 1,)).within_sd()
    return np.where(sd > 0, sd, 1.0)


def tolerance_for(X: Floats, codes: Ints, collinear: float | None = None) -> float:
    """1e-10, or what rounding the data to doubles alone can do to a fit, if that is more.

    That grows with the columns' distance from zero, in standard deviations. A method that inverts
    the covariance magnifies it along nearly collinear combinations, other than those with singular
    values below `collinear`, which it drops. No fault of a model can widen it.
    """
    moments = Moments.of(X, codes, (codes.max() + 1,))
    sd = moments.within_sd()
    offsets = divide(np.abs(moments.mean).max(axis=0), sd) + 1
    if collinear is not None:
        residuals = divide(X - moments.mean[codes], sd * np.sqrt(len(X)))
        axes = whitening(None, lambda: residuals, collinear / 2)
        offsets *= np.linalg.norm(axes, axis=1).clip(min=1)
    return float(max(TOLERANCE, ROUND_OFF * offsets.max()))
