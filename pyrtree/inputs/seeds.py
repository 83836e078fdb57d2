"""The `random_state` of functions that draw data."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def read_seed(random_state: Any) -> np.random.Generator | np.random.RandomState:
    """As scikit-learn reads it; and a Generator is used as it is."""
    if isinstance(random_state, np.random.Generator):
        return random_state
    return check_random_state(random_state)
