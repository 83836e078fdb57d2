import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyrtree import export_r
from pyrtree.r.process import R
from pyrtree.r.script import literal
from pyrtree.short_names import model_named

ROOT = Path(__file__).parents[1]


def recorded(pattern):
    """Parametrise a test over the `inputs` and `outputs` of recorded R results."""
    paths = sorted((ROOT / "tests" / "recorded").glob(pattern))
    assert paths
    cases = [json.loads(path.read_text()) for path in paths]
    pairs = [(case["inputs"], case["outputs"]) for case in cases]
    return pytest.mark.parametrize(("given", "expected"), pairs, ids=[path.stem for path in paths])


def assert_close(actual, expected, tolerance=1e-10):
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def signs_towards(ours, theirs):
    return np.where((np.asarray(ours) * theirs).sum(axis=0) < 0, -1, 1)


def in_r(body, *packages, **arguments):
    """The named list that this R code gives, with the arguments as its variables."""
    code = f"run <- function({', '.join(arguments)}) {{\n{body}\n}}"
    return R.call(code, "run", arguments, packages).values


def gaussian_classes(n_rows=150, n_columns=5, n_classes=3, seed=0):
    """Correlated columns, and overlapping classes of unequal size."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n_rows) % (n_classes + 1) % n_classes)
    X = random.normal(size=(n_rows, n_columns)) + random.normal(size=(n_rows, 1)) / 2
    return X + 0.6 * random.normal(size=(n_classes, n_columns))[y], y


def mixed_frame(n_rows=200, n_classes=2, seed=0):
    """Three numbers, a text, a categorical and a boolean column; and labels that are text."""
    random = np.random.default_rng(seed)
    X, y = gaussian_classes(n_rows, 3, n_classes, seed)
    frame = pd.DataFrame(X, columns=["age", "body mass", "größe"])
    leaning = (random.integers(3, size=n_rows) * (random.random(n_rows) < 0.7) + y) % 3
    frame["town"] = np.array(["Oslo", "Rennes", "Lyngby"])[leaning]
    frame["dose"] = pd.Categorical.from_codes(random.integers(3, size=n_rows), ["low", "mid", "hi"])
    frame["smokes"] = random.random(n_rows) < 0.3 + 0.1 * y
    return frame, np.array(["ill", "well", "worse", "worst"])[y]


def run_script(report, folder):
    """The numeric results of the report's script in plain R, each as a vector."""
    path = folder / "script.R"
    report.write_script(path)
    dump = (
        "invisible(capture.output(source(commandArgs(TRUE))));"
        "for (name in names(Filter(is.numeric, result)))"
        " cat(name, sprintf('%.17g', as.double(result[[name]])), '\\n')"
    )
    printed = subprocess.check_output(["Rscript", "-e", dump, path], text=True)
    lines = [line.replace(" NA", " nan").split() for line in printed.splitlines()]
    return {name: np.array(numbers, dtype=float) for name, *numbers in lines}


def r_frame(data):
    """R source for a data frame with the same types and levels."""
    columns = []
    for _, column in data.items():
        source = literal(tuple(column.astype(object).where(column.notna(), None)))
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels, ordered = literal(tuple(column.cat.categories)), literal(column.cat.ordered)
            source = f"factor({source}, {levels}, ordered = {ordered})"
        columns.append(f"as.integer({source})" if column.dtype.kind == "i" else source)
    return f"stats::setNames(data.frame({', '.join(columns)}), {literal(tuple(map(str, data)))})"


def exported_probabilities(model, data):
    code = f"predict_proba <- {export_r(model)}\nlist(p = predict_proba({r_frame(data)}))"
    return np.reshape(in_r(code)["p"], (len(data), -1))


def quick_model(short_name, **options):
    """With those of the options that it has."""
    model, options = model_named(short_name), {"n_estimators": 10, **options}
    if short_name == "lasso-cv":
        options |= {"alphas": 10, "cv": 3}
    return model.set_params(**{name: options[name] for name in options.keys() & model.get_params()})
