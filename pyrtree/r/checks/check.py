"""What the checks share: their data, their R source and their tolerance."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pyrtree.arrays import Floats, Ints
from pyrtree.base import Classifier
from pyrtree.discriminant.moments import Moments
from pyrtree.inputs.labels import class_codes
from pyrtree.r.quantities import Quantity

TOLERANCE = 1e-10
_ROUNDINGS = 32  # how many roundings of the data either side's arithmetic may amount to

_INSTALLED = Path(__file__).parents[1] / "reference"
_SOURCES = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[3] / "r_reference"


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
        return cls(X, y, X_test, *model._labelled(X, y), model._matrix(X_test))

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

    @property
    def code(self) -> str:
        return (_SOURCES / self.script).read_text(encoding="utf-8")


def spread(X: Floats, codes: Ints) -> tuple[Moments, Floats]:
    """The class moments, and each column's standard deviation within the classes; 1 if none."""
    moments = Moments.of(X, codes, (codes.max() + 1,))
    sd = moments.within_sd()
    return moments, np.where(sd > 0, sd, 1.0)


def tolerance_for(X: Floats, codes: Ints, collinear: float | None = None) -> float:
    """1e-10, or what rounding the data to doubles alone can do to a fit, if that is more.

    That grows with the columns' distance from zero, in standard deviations. For a method that
    inverts the covariance it also grows with the collinearity that remains once singular values
    below `collinear` are dropped. It depends on the data only, so no fault of a model widens it.
    """
    moments, sd = spread(X, codes)
    varying = moments.squares.sum(axis=0) > 0
    magnification = (np.abs(moments.mean) / sd + 1).max(where=varying, initial=1)
    if collinear is not None:
        residuals = (X - moments.mean[codes]) / (sd * np.sqrt(len(X)))
        singular_values = np.linalg.svd(residuals, compute_uv=False)
        magnification /= singular_values.min(where=singular_values > collinear / 2, initial=1)
    return float(max(TOLERANCE, _ROUNDINGS * np.finfo(np.float64).eps * magnification))
