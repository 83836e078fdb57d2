"""From the options that `fit` and `compare` share to data and a model."""

import ast
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from pyrtree.files.data import read_data
from pyrtree.files.groups import read_groups
from pyrtree.formula.classifier import FormulaClassifier
from pyrtree.formula.expansion import expand, sides
from pyrtree.formula.syntax import names_in
from pyrtree.messages import warn
from pyrtree.short_names import model_named

_READING = ("name", "sep", "decimal", "row_names", "na", "skip", "encoding")
_R_WORDS = {"TRUE": True, "FALSE": False, "NULL": None}


def training_data(options: Namespace) -> pd.DataFrame:
    data = read_data(options.data, factors=options.factors, **_reading(options))
    if not options.na_omit:
        return data
    response, _ = sides(options.formula)
    found = expand(options.formula, dict.fromkeys(data.columns))
    used = [response, *(found.variables[k] for term in found.terms for k in term)]
    names = [name for variable in used if variable for name in names_in(variable)]
    complete = data.dropna(subset=data.columns.intersection(names))
    warn(f"--na-omit leaves out {len(data) - len(complete)} of {len(data)} rows.")
    return complete


def new_data(path: Path, training: pd.DataFrame, options: Namespace) -> pd.DataFrame:
    return read_data(path, like=training, **_reading(options))


def _reading(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in _READING}


def unfitted_model(options: Namespace, data: pd.DataFrame) -> FormulaClassifier:
    if not 0 <= options.seed < 2**32:
        raise ValueError("--seed must be a whole number from 0 to 4294967295.")
    model = model_named(options.model, options.seed)
    known = model.get_params()
    if options.groups:
        if "groups" not in known:
            raise ValueError(f"--model {options.model} takes no groups.")
        model.set_params(
            groups=read_groups(options.groups, data.columns, encoding=options.encoding)
        )
    for setting in options.set:
        name, equals, text = map(str.strip, setting.partition("="))
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, not {setting!r}.")
        if name not in known:
            raise ValueError(
                f"{options.model} has no parameter {name!r}. It has {', '.join(known)}."
            )
        model.set_params(**{name: _value(text)})
    return FormulaClassifier(options.formula, model)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _R_WORDS.get(text, text)
