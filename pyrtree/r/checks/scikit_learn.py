"""scikit-learn's LDA, QDA and decision tree against MASS and rpart, and why they differ."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

from pyrtree.r.checks.check import SOURCES, Check
from pyrtree.r.checks.own import Reference
from pyrtree.r.fingerprint import changed_parameters

FROM_SCIKIT_LEARN = (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
    DecisionTreeClassifier,
)
_NOT_IN_R = {
    *("shrinkage", "covariance_estimator", "reg_param", "ccp_alpha", "class_weight", "splitter"),
    *("max_features", "max_leaf_nodes", "min_impurity_decrease", "min_weight_fraction_leaf"),
    "monotonic_cst",
}


def check_scikit_learn(model: Any, X: Any, y: Any, X_test: Any) -> Check:
    ours = {"posteriors": model.predict_proba(X_test)}
    if isinstance(model, DecisionTreeClassifier):
        ours["leaves"] = model.get_n_leaves()
        package, arguments = "rpart", _rpart_arguments(model, len(y))
        cause = (
            "scikit-learn breaks ties between splits at random, rounds the data to single "
            "precision and has no surrogates. pyrtree.CARTClassifier gives rpart's tree."
        )
    else:
        name = "LDA" if isinstance(model, LinearDiscriminantAnalysis) else "QDA"
        package, arguments = "MASS", {"method": name.lower(), "prior": model.priors_}
        cause = (
            "scikit-learn divides its sums of squares by the number of rows, where MASS divides "
            f"by the degrees of freedom. pyrtree.{name} gives MASS's numbers."
        )
        if name == "LDA" and model.solver != "svd" and model.priors is not None:
            cause = f"Its {model.solver} solver pools the covariances by the priors. Also, {cause}"
    if unmatched := sorted(_NOT_IN_R & changed_parameters(model).keys()):
        cause = f"{package} has nothing like {', '.join(unmatched)}. Also, {cause}"
    script = SOURCES / "scikit_learn.R"
    reference = Reference(script, lambda *_: ours, packages=[package], arguments=arguments)
    check = reference._check(model, np.asarray(X), y, np.asarray(X_test))
    return replace(check, known_cause=cause)


def _rpart_arguments(model: DecisionTreeClassifier, n_rows: int) -> dict[str, Any]:
    def rows(size: float) -> float:
        return math.ceil(size * n_rows) if isinstance(size, float) else size

    return {
        "method": "rpart",
        "split": "gini" if model.criterion == "gini" else "information",
        "minsplit": rows(model.min_samples_split),
        "minbucket": rows(model.min_samples_leaf),
        "maxdepth": min(model.max_depth or 30, 30),
    }
