"""The grouped-tree classifiers, which differ in their split rule and their defaults."""

from typing import Any, ClassVar

from pyrtree.trees.estimator import BaseGroupTree
from pyrtree.trees.on_groups import ALPHA, SPLITTER
from pyrtree.trees.rules import Splitter


class GroupTreeClassifier(BaseGroupTree):
    """A classification tree whose every split is a linear score of one group of columns.

    In each node, each group gets a two-class linear rule, and the group whose predictions lower
    the impurity most makes the split. Tied groups go to the first, and a tied leaf to the first
    class. With more than two classes, each group first divides the classes into two sets, and the
    gain is taken over all the classes. A missing value takes the node's training mean.

    R has no such package; `TLDAClassifier` and `TPLDAClassifier` are the published methods.

    Parameters
    ----------
    groups : one label per column, or dict from group name to columns, optional
        Groups may overlap and leave columns out. Default: each column is a group.
    splitter : {"diagonal", "lda", "penalized"} or an object, default "diagonal"
        Diagonal LDA (variances with divisor n), MASS's LDA (divisor n − 2), penalized LDA, or any
        object whose ``fit(X, y)`` sets ``coef_`` and ``intercept_``.
    alpha : float, optional
        The penalty of ``splitter="penalized"``, R's ``lambda``. Default: tuned in each node.
    criterion : {"gini", "entropy"}, default "gini"
    size_penalty : {None, "size", "sqrt", "log"}, default "sqrt"
        Divide a group's gain by its size p, by √p or by max(ln p, 1), so that a large group does
        not win by overfitting. A factor counts as its number of levels less one.
    min_class_count : int, default 3
        A node is a leaf when fewer than two classes have this many rows.
    purity : float, default 0
        A node is a leaf when the share of rows outside its largest class is below this.
    max_depth : int, optional
        The root has depth 0.
    pruning : {"depth", "cost_complexity", None}, default "depth"
        Keep the smallest subtree with the least held-out error, among the cuts at each depth or
        among those of weakest-link pruning. None keeps the maximal tree.
    cv : int, splitter, iterable of splits, or one fold id per row, default 5
        A number gives stratified random folds. Not used when `fit` gets a validation set.
    class_weight : dict or "balanced", optional
        Weighs the classes in the rules' priors, the impurity, the leaves and the held-out error.
    random_state : int or RandomState, optional
        Seeds the folds.

    Attributes
    ----------
    classes_, class_weights_ : arrays, one entry for each class
    group_names_, group_sizes_ : one entry for each group
    group_importances_, corrected_group_importances_ : Series, by group name
    pruning_path_ : data frame, or None without pruning
        Each candidate subtree with its held-out error rate.

    Read the tree with `pyrtree.export_text`, `nodes`, `split` and `group_gains`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseGroupTree._parameter_constraints,
        "splitter": SPLITTER,
        "alpha": ALPHA,
    }

    def __init__(
        self,
        groups: Any = None,
        *,
        splitter: str | Splitter = "diagonal",
        alpha: float | None = None,
        criterion: str = "gini",
        size_penalty: str | None = "sqrt",
        min_class_count: int = 3,
        purity: float = 0.0,
        max_depth: int | None = None,
        pruning: str | None = "depth",
        cv: Any = 5,
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())


class TLDAClassifier(BaseGroupTree):
    """Poterie, Dupuy, Monbet and Rouvière's tree with a linear discriminant in each split.

    It is `GroupTreeClassifier` with ``splitter="lda"`` and no size penalty; see there for the
    parameters and results. Each group's rule is that of ``MASS::lda`` on the node's rows: pooled
    covariance with divisor n − 2, and a pseudo-inverse where that is singular.
    """

    splitter = "lda"
    alpha = None


class TPLDAClassifier(BaseGroupTree):
    """Poterie, Dupuy, Monbet and Rouvière's tree with a penalized discriminant in each split.

    R's ``lambda`` is `alpha`, ``case_min`` is `min_class_count`, and ``penalty`` is `size_penalty`.

    It is `GroupTreeClassifier` with ``splitter="penalized"`` and no size penalty; see there for the
    other parameters and the results. Each group's rule is that of ``PenalizedLDA`` on the node's
    rows (variances with divisor n). Unlike the authors' R code, it gives tied groups to the first
    and a tied leaf to the first class, and keeps a column that is constant in just one class.

    Parameters
    ----------
    alpha : float, optional
        Default: in each node and for each group, the mean of the values of 1e-4, 1e-3, ..., 10
        whose out-of-fold predictions, in 3 stratified folds, lower the impurity most.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseGroupTree._parameter_constraints,
        "alpha": ALPHA,
    }
    splitter = "penalized"

    def __init__(
        self,
        groups: Any = None,
        *,
        alpha: float | None = None,
        criterion: str = "gini",
        size_penalty: str | None = None,
        min_class_count: int = 3,
        purity: float = 0.0,
        max_depth: int | None = None,
        pruning: str | None = "depth",
        cv: Any = 5,
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
    ) -> None:
        self._store(locals())
