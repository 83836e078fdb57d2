"""Tree-structured classifiers and discriminant analysis, checked against R."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyrtree import datasets, testing
    from pyrtree import plot as plot  # not in __all__, since it needs matplotlib
    from pyrtree.cg.classifier import CGTreeClassifier
    from pyrtree.cg.tuned import CGTreeClassifierCV
    from pyrtree.discriminant.lda import LDA
    from pyrtree.discriminant.penalized_cv import PenalizedLDACV
    from pyrtree.discriminant.penalized_lda import PenalizedLDA
    from pyrtree.discriminant.qda import QDA
    from pyrtree.display.summary import Summary, summary
    from pyrtree.display.text import export_text
    from pyrtree.evaluation.importance import group_permutation_importance
    from pyrtree.evaluation.splits import evaluate
    from pyrtree.files.data import read_data
    from pyrtree.files.groups import read_groups
    from pyrtree.formula.classifier import FormulaClassifier, fit
    from pyrtree.inputs.r_random import RRandom
    from pyrtree.lasso.estimator import GroupLassoClassifier
    from pyrtree.lasso.tuned import GroupLassoClassifierCV
    from pyrtree.r.checks.own import Reference
    from pyrtree.r.compare import compare_with_r
    from pyrtree.r.errors import RecordingError, RUnavailableError
    from pyrtree.r.export.source import export_r
    from pyrtree.r.report import Report
    from pyrtree.trees.cart.classifier import CARTClassifier
    from pyrtree.trees.classifiers import GroupTreeClassifier, TLDAClassifier, TPLDAClassifier
    from pyrtree.trees.forest.classifier import GroupForestClassifier
    from pyrtree.trees.rules import Splitter

    __version__: str

__all__ = [
    "LDA",
    "QDA",
    "CARTClassifier",
    "CGTreeClassifier",
    "CGTreeClassifierCV",
    "FormulaClassifier",
    "GroupForestClassifier",
    "GroupLassoClassifier",
    "GroupLassoClassifierCV",
    "GroupTreeClassifier",
    "PenalizedLDA",
    "PenalizedLDACV",
    "RRandom",
    "RUnavailableError",
    "RecordingError",
    "Reference",
    "Report",
    "Splitter",
    "Summary",
    "TLDAClassifier",
    "TPLDAClassifier",
    "compare_with_r",
    "datasets",
    "evaluate",
    "export_r",
    "export_text",
    "fit",
    "group_permutation_importance",
    "read_data",
    "read_groups",
    "summary",
    "testing",
]

# Imported on first use, so that the command line starts without scikit-learn and pandas.
_HOMES = {
    "LDA": "discriminant.lda",
    "QDA": "discriminant.qda",
    "PenalizedLDA": "discriminant.penalized_lda",
    "PenalizedLDACV": "discriminant.penalized_cv",
    "GroupTreeClassifier": "trees.classifiers",
    "TLDAClassifier": "trees.classifiers",
    "TPLDAClassifier": "trees.classifiers",
    "GroupForestClassifier": "trees.forest.classifier",
    "group_permutation_importance": "evaluation.importance",
    "CGTreeClassifier": "cg.classifier",
    "CGTreeClassifierCV": "cg.tuned",
    "read_data": "files.data",
    "read_groups": "files.groups",
    "FormulaClassifier": "formula.classifier",
    "fit": "formula.classifier",
    "export_r": "r.export.source",
    "Summary": "display.summary",
    "summary": "display.summary",
    "Splitter": "trees.rules",
    "CARTClassifier": "trees.cart.classifier",
    "GroupLassoClassifier": "lasso.estimator",
    "GroupLassoClassifierCV": "lasso.tuned",
    "evaluate": "evaluation.splits",
    "export_text": "display.text",
    "compare_with_r": "r.compare",
    "RRandom": "inputs.r_random",
    "Reference": "r.checks.own",
    "RecordingError": "r.errors",
    "Report": "r.report",
    "RUnavailableError": "r.errors",
}

if not TYPE_CHECKING:  # hidden, or a checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("pyrtree")
        if name in ("datasets", "plot", "testing"):
            return import_module(f"pyrtree.{name}")
        if name in _HOMES:
            return getattr(import_module(f"pyrtree.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'pyrtree' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
