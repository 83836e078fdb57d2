"""pyrtree against its peers in R and Python: one thread on both sides, in one run.

    python validation/speed.py

Needs Rscript with MASS and rpart; rows that need penalizedLDA say so when it is absent. Each time
is the median of the repeats after a warm-up, and leaves out starting R and loading the data.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

import pyrtree
from pyrtree.datasets import make_grouped

SECONDS_EACH, MIN_REPEATS = 1.0, 3

R_TIMER = """
arguments <- commandArgs(TRUE)
if (!requireNamespace(arguments[2], quietly = TRUE)) quit()
library(arguments[2], character.only = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
values <- matrix(values, ncol = as.integer(arguments[3]), byrow = TRUE)
x <- values[, -1]
y <- values[, 1] + 1
data <- data.frame(y = factor(y), x)
invisible(eval(str2expression(arguments[4])))
run <- eval(str2lang(paste("function()", arguments[5])))
once <- function() {
  start <- Sys.time()
  run()
  as.numeric(Sys.time() - start, units = "secs")
}
sink(nullfile())
times <- once()
while (length(times) <= %d || sum(times[-1]) < %g) times <- c(times, once())
sink()
cat(median(times[-1]))
""" % (MIN_REPEATS, SECONDS_EACH)  # noqa: UP031


def time_python(run):
    run()
    times = []
    while len(times) < MIN_REPEATS or sum(times) < SECONDS_EACH:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@dataclass
class InR:
    package: str
    call: str
    setup: str = "NULL"

    def time(self, X, y):
        with tempfile.TemporaryDirectory() as folder:
            script, data = Path(folder, "timer.R"), Path(folder, "data")
            script.write_text(R_TIMER)
            np.column_stack([y, X]).tofile(data)
            arguments = [data, self.package, str(X.shape[1] + 1), self.setup, self.call]
            printed = subprocess.check_output(["Rscript", script, *arguments], text=True)
        return self.package, float(printed or "nan")


@dataclass
class InScikitLearn:
    """The fastest of these estimators counts."""

    estimators: list
    predicts: bool = False

    def time(self, X, y):
        runs = (work(model, X, y, self.predicts) for model in self.estimators)
        return "scikit-learn", min(map(time_python, runs))


def work(model, X, y, predicts):
    model.fit(X, y)
    return (lambda: model.predict_proba(X)) if predicts else (lambda: model.fit(X, y))


def milliseconds(seconds):
    return f"{seconds * 1e3:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.01 else 2}f}"


def compare(title, model, X, y, *peers, predicts=False):
    """One row for each (peer, target ratio). Returns whether every target was measured and met."""
    ours, met = time_python(work(model, X, y, predicts)), True
    for peer, target in peers:
        name, theirs = peer.time(X, y)
        ratio = f"{theirs / ours:.1f}×" if theirs > 0 else "not installed"
        goal = f"{target}×{'' if theirs / ours >= target else ', missed'}" if target else ""
        met &= not target or theirs / ours >= target
        cells = title, milliseconds(ours), name, milliseconds(theirs), ratio, goal
        print(f"| {' | '.join(cells)} |", flush=True)
    return met


def trees():
    rpart = InR("rpart", "rpart(y ~ ., data)")
    X, y, groups = make_grouped(scenario=3, random_state=2027)
    maximal = pyrtree.TPLDAClassifier(groups, pruning=None, random_state=0)
    yield compare("TPLDA maximal tree, tuned, 500×120", maximal, X, y, (rpart, 2))
    for n_rows in (500, 20_000):
        X, y, groups = make_grouped(n_rows, scenario=6, random_state=2027)
        for name in ("GroupTree", "TLDA", "TPLDA"):
            model = getattr(pyrtree, f"{name}Classifier")(groups, random_state=0)
            yield compare(f"{name} with 5-fold pruning, {n_rows:,}×120", model, X, y, (rpart, None))
    cart = [DecisionTreeClassifier()]
    maximal = pyrtree.GroupTreeClassifier(groups, pruning=None)
    yield compare("GroupTree maximal tree, 20,000×120", maximal, X, y, (InScikitLearn(cart), None))
    predict = InR("rpart", "predict(fit, data)", setup="fit <- rpart(y ~ ., data)")
    peers = (predict, None), (InScikitLearn(cart, predicts=True), None)
    model = pyrtree.GroupTreeClassifier(groups, random_state=0)
    yield compare("GroupTree predict, 20,000×120", model, X, y, *peers, predicts=True)


def gaussian():
    solvers = {
        "lda": [LinearDiscriminantAnalysis(solver=name) for name in ("svd", "lsqr", "eigen")],
        "qda": [QuadraticDiscriminantAnalysis(solver=name) for name in ("svd", "eigen")],
    }
    targets = {"lda": (30, 2), "qda": (15, None)}
    tall = make_grouped(100_000, group_sizes=[10] * 10, random_state=2027)[:2]
    small = make_grouped(500, group_sizes=[1] * 10, random_state=2027)[:2]
    for name, estimators in solvers.items():
        model, title = getattr(pyrtree, name.upper())(), name.upper()
        fit = InR("MASS", f"{name}(x, y)"), InScikitLearn(estimators)
        predict = (
            InR("MASS", "predict(fit, x)", f"fit <- {name}(x, y)"),
            InScikitLearn(estimators, True),
        )
        untargeted = [(peer, None) for peer in fit]
        yield compare(
            f"{title} fit, 100,000×100", model, *tall, *zip(fit, targets[name], strict=True)
        )
        frame = pd.DataFrame(tall[0]).add_prefix("x")
        yield compare(f"{title} fit, the same as a frame", model, frame, tall[1], untargeted[1])
        yield compare(f"{title} fit, 500×10", model, *small, *untargeted)
        peers = [(peer, None) for peer in predict]
        yield compare(f"{title} predict, 100,000×100", model, *tall, *peers, predicts=True)


def penalized():
    def in_r(call):
        return InR("penalizedLDA", call)

    X, y, _ = make_grouped(200, group_sizes=[20] * 500, random_state=2027)
    fit = in_r("PenalizedLDA(x, y, lambda = 0.01, K = 1)")
    yield compare("PenalizedLDA, 200×10,000", pyrtree.PenalizedLDA(0.01), X, y, (fit, 15))
    tuned = pyrtree.PenalizedLDACV(random_state=0).fit(X, y)
    tune = in_r(f"PenalizedLDA.cv(x, y, lambdas = c({', '.join(map(str, tuned.alphas_))}))")
    yield compare("PenalizedLDACV, 200×10,000", tuned, X, y, (tune, 10))
    fuse = in_r("PenalizedLDA(x, y, type = 'ordered', lambda = 0.005, lambda2 = 0.01, K = 1)")
    fused = pyrtree.PenalizedLDA(0.005, fused_alpha=0.01)
    yield compare("PenalizedLDA, fused, 200×10,000", fused, X, y, (fuse, None))
    X, y, _ = make_grouped(100, group_sizes=5, random_state=2027)
    fit = in_r("PenalizedLDA(x, y, lambda = 0.1, K = 1)")
    yield compare("PenalizedLDA, 100×60", pyrtree.PenalizedLDA(0.1), X, y, (fit, None))


if __name__ == "__main__":
    print("| Work | pyrtree, ms | Peer | Peer, ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    sys.exit(not all([*trees(), *gaussian(), *penalized()]))
