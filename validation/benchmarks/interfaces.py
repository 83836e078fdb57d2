"""Formulas, files, the command line, importance, parallel fits and the comparison with R."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import formulaic
import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression

import pyrtree
from pyrtree.short_names import SHORT_NAMES

from . import shapes
from .timing import InR, against, duration, fastest, seconds

FORMULA = "y ~ poly(x1, 3) + bs(x2, df = 4) + x0 * x4 + x3 + x5 + I(x7^2)"


def formulas():
    for n_rows in (200, 100_000):
        data = shapes.simulated(n_rows, [4, 4], factors=3)
        frame, text = data.X.assign(y=data.y), FORMULA.replace("^", "**")
        setup = "{names(data) <- c('y', names(columns) <- paste0('x', 0:7)); one <- data[1, ]; %s}"
        calls = (
            f"{{library(splines); lda({FORMULA}, data)}}",
            "predict(fit, data)",
            "predict(fit, one)",
        )
        peers = fastest([InR("MASS", *(setup % call for call in calls))], data, 3)
        # formulaic alone, before any model, is the least that scikit-learn's users would need.
        layout = formulaic.model_matrix(text, frame).rhs.model_spec
        peers[0]["formulaic"] = seconds(partial(formulaic.model_matrix, text, frame))
        model = pyrtree.fit(FORMULA, frame, "lda")
        yield f"LDA by formula, {data.name}", seconds(partial(model.fit, frame)), peers[0]
        for title, rows, peer in (("predict", frame, peers[1]), ("one row", frame[:1], peers[2])):
            peer["formulaic"] = seconds(partial(layout.get_model_matrix, rows))
            yield f"The same, {title}", seconds(partial(model.predict_proba, rows)), peer


def commands():
    def command(*words):
        return seconds(partial(subprocess.run, words, check=True, capture_output=True))

    yield "`pyrtree --help`", command(sys.executable, "-m", "pyrtree", "--help"), {}
    for n_rows in (200, 100_000):
        data = shapes.simulated(n_rows, [4] * 5, factors=3)
        frame = data.X.assign(y=data.y).round(4)
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.rename_categories("level {}".format)
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(path := Path(folder, "data.csv"))
            reading = {"pandas": seconds(partial(pd.read_csv, path))}
            yield f"`read_data`, {data.name}", seconds(partial(pyrtree.read_data, path)), reading
            options = "--formula", "y ~ .", "--model", "cart", "--folds", "0"
            code = f"summary(rpart::rpart(factor(y) ~ ., read.csv('{path}', row.names = 1)))"
            ours = command(sys.executable, "-m", "pyrtree", "fit", path, *options)
            yield (
                f"`pyrtree fit` of CART, {data.name}",
                ours,
                {"Rscript": command("Rscript", "-e", code)},
            )


def importances():
    for data in (shapes.simulated(300, [1] * 20), shapes.simulated(30_000, [1] * 20)):
        arguments = LogisticRegression().fit(data.X, data.y), data.X, data.y
        theirs = partial(
            permutation_importance, *arguments, n_repeats=10, scoring="neg_brier_score"
        )
        ours = seconds(partial(pyrtree.group_permutation_importance, *arguments))
        yield f"Permutation importance, {data.name}", ours, {"scikit-learn": seconds(theirs)}
    data = shapes.simulated(2000, [8] * 9)
    forest = pyrtree.GroupForestClassifier(data.groups, oob_importance=True, random_state=0)
    fit = "ranger(y ~ ., data, num.trees = 100, importance = 'permutation', num.threads = 1)"
    ours = seconds(partial(forest.fit, data.X, data.y))
    yield f"Forest with importance, {data.name}", ours, fastest([InR("ranger", fit)], data, 1)[0]


def interfaces():
    yield "Work", "Time"
    for cases in (formulas, commands, importances):
        for title, ours, peers in cases():
            yield title, against(ours, peers)
    for n_rows in (10_000, 30_000):
        yield two_jobs(shapes.scenario(3, n_rows))


def two_jobs(data):
    forests = (pyrtree.GroupForestClassifier(data.groups, n_jobs=n, random_state=0) for n in (1, 2))
    fits = [partial(each.fit(data.X, data.y).fit, data.X, data.y) for each in forests]
    one, two = np.median([[seconds(fit) for fit in fits] for _ in range(5)], axis=0)
    return f"Forest on two jobs, {data.name}", against(two, {"one job": one}, goal=1.6)


def comparisons():
    """The goals are 300 ms live and 50 ms replayed."""
    yield "Model", "Live", "Replayed"
    data = shapes.scenario(3, 100, group_sizes=[2] * 3)
    for short_name in (name for name in SHORT_NAMES if name not in ("forest", "cg-cv")):
        model = getattr(pyrtree, SHORT_NAMES[short_name])()
        options = {"groups": data.groups, "random_state": 0, "smoothing": 0}
        model.set_params(**{name: options[name] for name in options.keys() & model.get_params()})
        compare = partial(pyrtree.compare_with_r, model.fit(data.X, data.y), data.X, data.y)
        with tempfile.TemporaryDirectory() as folder:
            replay = partial(compare, recording=Path(folder, "r.json"))
            if not (report := replay()):
                yield SHORT_NAMES[short_name], f"**{report.status}** ✗", ""
                continue
            times = (seconds(compare), 0.3), (seconds(replay), 0.05)
        cells = (
            duration(time) if time < goal else f"**{duration(time)}** ✗" for time, goal in times
        )
        yield SHORT_NAMES[short_name], *cells
