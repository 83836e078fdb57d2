"""What LDA and penalized LDA share: classification by the nearest projected class mean."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pyrtree.arrays import Floats
from pyrtree.inputs.design import Design


def centroid_scores(projected: Floats, centroids: Floats) -> Floats:
    """Rows × classes: minus half the squared distance, less the part common to all classes."""
    half_lengths = np.square(centroids).sum(axis=-1, keepdims=True) / 2
    across = projected.swapaxes(-1, -2)  # NumPy is slow along short rows
    products = centroids * across if centroids.shape[-1] == 1 else centroids @ across
    return (products - half_lengths).swapaxes(-1, -2)


def direction_signs(centroids: Floats) -> Floats:
    """Signs that put the first class on the negative side of every direction."""
    return np.where(centroids[0] > 0, -1.0, 1.0)


class Projector(TransformerMixin):
    """A classifier with discriminant directions, which are named LD1, LD2, ... as in R."""

    scalings_: Floats
    design_: Design

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns of `transform`."""
        check_is_fitted(self)
        return np.array([f"LD{k + 1}" for k in range(self.scalings_.shape[1])], dtype=object)

    def coefficients(self) -> pd.DataFrame:
        """`scalings_`, with the names of the columns and directions."""
        directions = self.get_feature_names_out()
        return pd.DataFrame(self.scalings_, index=self.design_.names(), columns=directions)


def check_n_components(n_components: int | None, n_classes: int, n_columns: int) -> int:
    """The number of directions to look for."""
    most = min(n_classes - 1, n_columns)
    if n_components is not None and n_components > most:
        raise ValueError(
            f"n_components={n_components} is too many: {n_classes} classes and {n_columns} "
            f"columns have at most {most} discriminant directions."
        )
    return n_components or most
