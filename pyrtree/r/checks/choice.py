"""Which check a model gets."""

from typing import Any

from pyrtree.cg.classifier import CGTreeClassifier
from pyrtree.cg.tuned import CGTreeClassifierCV
from pyrtree.discriminant.lda import LDA
from pyrtree.discriminant.penalized_lda import PenalizedDiscriminant
from pyrtree.discriminant.qda import QDA
from pyrtree.lasso.estimator import BaseGroupLasso
from pyrtree.r.checks.cg import check_cg
from pyrtree.r.checks.check import Case, Check
from pyrtree.r.checks.grouped_tree import check_grouped_tree
from pyrtree.r.checks.grpreg import check_group_lasso
from pyrtree.r.checks.mass import check_lda, check_qda
from pyrtree.r.checks.penalized_lda import check_penalized_lda
from pyrtree.r.checks.rpart import check_cart
from pyrtree.r.checks.scikit_learn import FROM_SCIKIT_LEARN, check_scikit_learn
from pyrtree.r.errors import RUnavailableError
from pyrtree.trees.cart.classifier import CARTClassifier
from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.forest.classifier import GroupForestClassifier

_CHECKS: dict[type, Any] = {
    LDA: check_lda,
    QDA: check_qda,
    PenalizedDiscriminant: check_penalized_lda,
    BaseGroupTree: check_grouped_tree,
    CGTreeClassifier: check_cg,
    CARTClassifier: check_cart,
    BaseGroupLasso: check_group_lasso,
}


def built_in_check(model: Any, X: Any, y: Any, X_test: Any) -> Check:
    if prepare := next((check for kind, check in _CHECKS.items() if isinstance(model, kind)), None):
        return prepare(model, Case.of(model, X, y, X_test))
    if isinstance(model, FROM_SCIKIT_LEARN):
        return check_scikit_learn(model, X, y, X_test)
    if isinstance(model, GroupForestClassifier | CGTreeClassifierCV):
        raise RUnavailableError(
            f"R has no counterpart of {type(model).__name__}. To predict in R, use export_r."
        )
    raise TypeError(
        f"pyrtree knows no R counterpart of {type(model).__name__}. Give it one with reference=; "
        "or, from a search, pass its best_estimator_."
    )
