"""`export_r`: a fitted model as R source."""

import textwrap
from pathlib import Path
from typing import Any

import pyrtree
from pyrtree.formula.classifier import FormulaClassifier, fitted_model
from pyrtree.formula.syntax import Constant, Name, written
from pyrtree.formula.terms import Term
from pyrtree.r.export.models import export
from pyrtree.r.script import literal

_HEAD = """\
# A fitted {name} from pyrtree {version}. It needs base R only.
#   predict_proba <- source("this_file.R")$value
#   predict_proba(data)  # a matrix with a row for each row, and a column for each class
# Read a CSV file as pyrtree does:
#   read.csv(file, check.names = FALSE, strip.white = TRUE, na.strings = c("", "NA"))
"""
_FUNCTION = """\
function(data) {{
  data <- as.data.frame(data)
  result <- matrix(0, nrow(data), length(classes), dimnames = list(rownames(data), classes))
  if (nrow(data)) result[] <- probabilities({columns})
  if (anyNA(result)) stop("Some rows are impossible in every class", call. = FALSE)
  result
}}
"""


def export_r(model: Any) -> str:
    """Self-contained base-R source whose value is a function from a data frame to probabilities.

    It takes any fitted pyrtree classifier, with or without a formula, and gives what its
    `predict_proba` does. The source holds the model's numbers, names and levels, and no rows.
    """
    inner = fitted_model(model)
    files, numbers = export(inner)
    labels = tuple(str(label) for label in inner.classes_.tolist())
    parts = [f"classes <- {literal(labels)}\n\nmodel <- {literal(numbers)}\n"]
    has_formula = isinstance(model, FormulaClassifier)
    for name in ["columns.R", *files, *["formula.R"] * has_formula]:
        parts.append(Path(__file__).with_name(name).read_text("utf-8"))
    if has_formula:
        terms = textwrap.indent(",\n".join(map(_term, model._terms.terms)), "  ")
        parts.append(f"model_frame <- function(data) c(\n{terms}\n)\n")
    parts.append(_FUNCTION.format(columns="model_frame(data)" if has_formula else "data"))
    head = _HEAD.format(name=type(inner).__name__, version=pyrtree.__version__)
    # Its own environment, so that nothing in the user's workspace can stand in for R's functions.
    body = textwrap.indent("\n".join(parts), "  ")
    return f'{head}local({{\n{body}}}, new.env(parent = asNamespace("stats")))\n'


def _term(term: Term) -> str:
    parts = [written(variable, _leaf) for variable in term.variables]
    name = literal(term.label)
    if term.is_passed_on:
        return f"structure(list({parts[0]}), names = {name})"
    for k, coding in enumerate(term.codings):
        if coding:
            parts[k] = (
                f"coded({parts[k]}, {literal(coding.levels)}, {literal(coding.matrix)}, {name})"
            )
    return f"term({literal(term.columns)}, {', '.join(parts)})"


def _leaf(leaf: Name | Constant) -> str:
    """The user's text appears only inside R's strings."""
    return (
        f"variable(data, {literal(leaf.text)})" if isinstance(leaf, Name) else literal(leaf.value)
    )
