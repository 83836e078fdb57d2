"""The models' short names, for `pyrtree.fit` and the command line."""

from typing import Any

import pyrtree

SHORT_NAMES = {
    "lda": "LDA",
    "qda": "QDA",
    "plda": "PenalizedLDA",
    "plda-cv": "PenalizedLDACV",
    "tree": "GroupTreeClassifier",
    "tlda": "TLDAClassifier",
    "tplda": "TPLDAClassifier",
    "forest": "GroupForestClassifier",
    "cart": "CARTClassifier",
    "lasso": "GroupLassoClassifier",
    "lasso-cv": "GroupLassoClassifierCV",
    "cg": "CGTreeClassifier",
    "cg-cv": "CGTreeClassifierCV",
}


def model_named(name: str, seed: int = 0) -> Any:
    """With its defaults, and a fixed seed if it takes one."""
    if name not in SHORT_NAMES:
        raise ValueError(f"There is no model {name!r}. Choose from {', '.join(SHORT_NAMES)}.")
    model = getattr(pyrtree, SHORT_NAMES[name])()
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model
