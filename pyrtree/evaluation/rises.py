"""From each row's rise in loss to the importance of groups."""

import numpy as np
import pandas as pd

from pyrtree.arrays import Floats, Ints


def importance_frame(rises: Floats, weights: Floats, sizes: Ints, index: pd.Index) -> pd.DataFrame:
    """From the rise in each row's loss, as groups × rows."""
    shares, n_rows = weights / weights.sum(), np.count_nonzero(weights)
    importance = rises @ shares
    variance = np.square(rises - importance[:, None]) @ np.square(shares)
    se = np.sqrt(variance * n_rows / max(n_rows - 1, 1))
    per_column = {"importance_per_column": importance / sizes, "se_per_column": se / sizes}
    return pd.DataFrame({"size": sizes, "importance": importance, "se": se, **per_column}, index)
