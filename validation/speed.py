"""pyrtree against its peers in R and Python: one thread on both sides, in one run.

    python validation/speed.py [trees] [gaussian] [penalized] [cart] [lasso] [cg]

Needs Rscript. A row whose R package is absent says so, and misses its target. Each time
is the median of the repeats after a warm-up, and leaves out starting R and loading the data.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier

import pyrtree
from pyrtree.datasets import make_grouped

SECONDS_EACH, MIN_REPEATS = 1.0, 3
NOTES = []

R_TIMER = """
arguments <- commandArgs(TRUE)
if (!requireNamespace(arguments[2], quietly = TRUE)) quit()
suppressMessages(library(arguments[2], character.only = TRUE))
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
values <- matrix(values, ncol = as.integer(arguments[3]), byrow = TRUE)
x <- values[, -1]
y <- values[, 1] + 1
data <- data.frame(y = factor(y), x)
source(arguments[4])
run <- eval(str2lang(paste("function()", arguments[5])))
once <- function() {
  start <- Sys.time()
  run()
  as.numeric(Sys.time() - start, units = "secs")
}
sink(nullfile())
times <- once()
if (times < 10) { # or the warm-up is as good as any run
  times <- numeric()
  while (length(times) < %d || sum(times) < %g) times <- c(times, once())
}
invisible(eval(str2lang(arguments[6])))
sink()
cat(median(times))
""" % (MIN_REPEATS, SECONDS_EACH)  # noqa: UP031


def time_python(run):
    start = time.perf_counter()
    run()
    if (first := time.perf_counter() - start) > 10:  # the warm-up is as good as any run
        return first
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
    afterwards: str = "NULL"

    def time(self, X, y):
        with tempfile.TemporaryDirectory() as folder:
            script, data, setup = (Path(folder, name) for name in ("timer.R", "data", "setup.R"))
            setup.write_text(self.setup)
            script.write_text(R_TIMER)
            np.column_stack([y, np.asarray(X, dtype=float)]).tofile(data)
            arguments = [data, self.package, str(X.shape[1] + 1), setup, self.call, self.afterwards]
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


def cart():
    model, as_factors = pyrtree.CARTClassifier(random_state=0), "NULL"
    for n_rows, n_columns, target in [
        (500, 120, 2.5),
        (10_000, 50, 5),
        (200_000, 20, 5),
        (10_000, 50, 2),
    ]:
        X, y, _ = make_grouped(n_rows, group_sizes=[n_columns // 10] * 10, random_state=2027)
        X, size = pd.DataFrame(X).add_prefix("x"), f"{n_rows:,}×{n_columns}"
        if target == 2:
            X = X.mask(np.random.default_rng(2027).random(X.shape) < 0.1)
            factors = {
                name: pd.qcut(X[name], 5, labels=False).astype("category")
                for name in X.columns[::3]
            }
            X, size = X.assign(**factors), f"{size}, factors and gaps"
            as_factors = (
                "data[is.na(data)] <- NA; j <- seq(2, 51, 3); data[j] <- lapply(data[j], factor)"
            )
        fit = InR("rpart", "rpart(y ~ ., data)", as_factors)
        yield compare(f"CART with 10 folds, {size}", model, X, y, (fit, target))
        predict = InR(
            "rpart", "predict(fit, data)", f"{as_factors}; fit <- rpart(y ~ ., data, xval = 0)"
        )
        yield compare(f"CART predict, {size}", model, X, y, (predict, 5), predicts=True)
        note_memory(f"CART, {size}", model, X, y)


ADELIE_TIMER = """
import sys, time, numpy as np, adelie
data = np.load(sys.argv[1])
Z, y, starts, alphas = np.asfortranarray(data["Z"]), data["y"], data["starts"], data["alphas"]
options = dict(groups=starts, progress_bar=False, early_exit=False, n_threads=1)
fit = lambda: adelie.grpnet(Z, adelie.glm.binomial(y), lmda_path=alphas, **options)
tune = lambda: adelie.cv_grpnet(
    Z, adelie.glm.binomial(y), n_folds=10, seed=0, min_ratio=alphas[-1] / alphas[0],
    lmda_path_size=len(alphas), **options,
)
run, times = {"path": fit, "cv": tune}[sys.argv[2]], []
while not times or sum(times) < 3:
    start = time.perf_counter()
    result = run()
    times.append(time.perf_counter() - start)
if sys.argv[2] == "path":
    np.save(sys.argv[3], Z @ result.betas.toarray().T + result.intercepts)
print(np.median(times))
"""


class Orthonormal:
    """The group lasso's data in the basis in which its objective is defined."""

    def __init__(self, X, y, groups):
        self.y, self.sizes = y, np.bincount(groups)
        self.starts = self.sizes.cumsum() - self.sizes
        blocks = np.split(X - X.mean(axis=0), self.starts[1:], axis=1)
        self.Z = np.hstack([np.linalg.qr(block)[0] for block in blocks]) * np.sqrt(len(y))

    def kkt(self, linear, alphas):
        """A lower bound on the KKT residual that needs only the log-odds (rows × alphas)."""
        gradient = self.Z.T @ (expit(linear) - self.y[:, None]) / len(self.y)
        norms = np.sqrt(np.add.reduceat(gradient**2, self.starts))
        return (norms - np.outer(np.sqrt(self.sizes), alphas[: linear.shape[1]])).max()


@dataclass
class InAdelie:
    """It needs NumPy 1, so ADELIE_PYTHON names its own Python. Its data comes orthonormalised."""

    task: str
    data: Orthonormal
    alphas: np.ndarray
    residual: float = np.nan

    def time(self, X, y):
        if "ADELIE_PYTHON" not in os.environ:
            return "adelie", np.nan
        with tempfile.TemporaryDirectory() as folder:
            given, found = Path(folder, "data.npz"), Path(folder, "linear.npy")
            np.savez(given, Z=self.data.Z, y=y * 1.0, starts=self.data.starts, alphas=self.alphas)
            command = [os.environ["ADELIE_PYTHON"], "-c", ADELIE_TIMER, given, self.task, found]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            if self.task == "path":
                self.residual = self.data.kkt(np.load(found), self.alphas)
        return "adelie", float(printed.split()[-1])


def evenly_informative(n_rows, sizes):
    """The six informative groups have the same strength whatever their size."""
    means = [0.8 / np.sqrt(size) * (g < 12 and g % 2 == 0) for g, size in enumerate(sizes)]
    return make_grouped(n_rows, group_sizes=sizes, means=means, random_state=2027)


def group_lasso():
    unequal = [1, 100, 2, 50, 5, 20, 10, 3, 1, 70, 30, 8]
    for title, (X, y, groups), target in [
        ("500; 12 of 10", evenly_informative(500, [10] * 12), 5),
        ("10,000; 100 of 10", evenly_informative(10_000, [10] * 100), 5),
        ("100; 12 of 50", evenly_informative(100, [50] * 12), 2.5),
        ("100; 12 of 50, scenario 4", make_grouped(scenario=4, random_state=2027), 2.5),
        ("200; 1000 of 10", evenly_informative(200, [10] * 1000), 2.5),
        ("500; sizes 1 to 100", evenly_informative(500, unequal), 2.5),
    ]:
        n_rows, sizes = len(y), np.bincount(groups).tolist()
        path = pyrtree.GroupLassoClassifierCV(groups, selection="bic").fit(X, y)
        data, setup = (
            Orthonormal(X, y, groups),
            f"group <- rep(1:{len(sizes)}, c({str(sizes)[1:-1]}))",
        )
        call = "grpreg(x, y - 1, group, family = 'binomial', warn = FALSE)"
        adelie = InAdelie("path", data, path.alphas_)
        with tempfile.NamedTemporaryFile() as found:
            keep = f"writeBin(c(cbind(1, x) %*% fit$beta), '{found.name}')"
            peers = (InR("grpreg", f"fit <<- {call}", setup, keep), target), (adelie, 1)
            yield compare(f"Group lasso path, {title}", path, X, y, *peers)
            in_r = np.fromfile(found.name).reshape(-1, n_rows).T
        tuned = pyrtree.GroupLassoClassifierCV(groups, random_state=0)
        peers = (
            (InR("grpreg", f"cv.{call}", setup), target),
            (InAdelie("cv", data, path.alphas_), 1),
        )
        yield compare(f"Group lasso with 10 folds, {title}", tuned, X, y, *peers)
        ours = data.kkt(X @ path.coef_path_ + path.intercept_path_, path.alphas_)
        theirs = data.kkt(in_r[:, : len(path.alphas_)], path.alphas_) if in_r.size else np.nan
        note_memory(
            f"Group lasso, {title}", tuned, X, y, f"{ours:.0e}, {theirs:.0e}, {adelie.residual:.0e}"
        )


def note_memory(title, model, X, y, residuals=""):
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    NOTES.append(f"| {title} | {peak / 1e6:.1f} | {peak / (8 * X.size):.1f}× | {residuals} |")


CG_IN_R = """
data <- data[-1]
data[] <- lapply(data, function(column) if (length(unique(column)) <= 3) factor(column) else column)
fit_class <- function(rows) {
  edges <- minForest(rows, homog = FALSE, stat = "BIC")@edges
  neighbours <- split(c(edges[, 2:1]), factor(c(edges), seq_along(rows)))
  parent <- rep(NA, ncol(rows))
  for (root in order(!vapply(rows, is.factor, logical(1)))) {
    waiting <- if (is.na(parent[root])) root
    parent[waiting] <- 0
    while (length(waiting)) {
      children <- neighbours[[waiting[1]]][is.na(parent[neighbours[[waiting[1]]]])]
      parent[children] <- waiting[1]
      waiting <- c(waiting[-1], children)
    }
  }
  graph <- bnlearn::empty.graph(names(rows))
  arcs <- cbind(names(rows)[parent[parent > 0]], names(rows)[parent > 0])
  bnlearn::arcs(graph, check.cycles = FALSE) <- arcs
  bnlearn::bn.fit(graph, rows)
}
fit_cg <- function(data) lapply(split(data, y), fit_class)
posterior <- function(fits, data) {
  joint <- sweep(sapply(fits, logLik, data, by.sample = TRUE), 2, log(tabulate(y)), `+`)
  proportions(exp(joint - joint[cbind(seq_along(y), max.col(joint))]), 1)
}
select <- function(data) {
  loss <- function(data) -mean(log(posterior(fit_cg(data), data)[cbind(seq_along(y), y)]))
  best <- loss(data)
  while (ncol(data) > 2) {
    losses <- vapply(seq_along(data), function(j) loss(data[-j]), numeric(1))
    if (min(losses) >= best - 1e-12) break
    best <- min(losses)
    data <- data[-which.min(losses)]
  }
  fit_cg(data)
}
"""


def mixed_data(n_rows, n_columns):
    """A chain of correlated columns, of which 4 in 10 are cut into two or three levels."""
    X, y, _ = make_grouped(
        n_rows, group_sizes=[n_columns // 5] * 5, within_correlation=0.5, random_state=2027
    )
    frame = pd.DataFrame(X).add_prefix("x")
    factors = {
        name: pd.qcut(frame[name], 2 + j % 2, labels=False).astype("category")
        for j, name in enumerate(frame)
        if j % 5 < 2
    }
    return frame.assign(**factors), y


def conditional_gaussian():
    def in_r(call, setup=""):
        return InR("gRapHD", call, CG_IN_R + setup)

    model = pyrtree.CGTreeClassifier()
    for n_rows, n_columns, target in [(2000, 10, 2), (20_000, 200, 40), (500, 2000, 40)]:
        X, y = mixed_data(n_rows, n_columns)
        yield compare(
            f"CG fit, {n_rows:,}×{n_columns:,}", model, X, y, (in_r("fit_cg(data)"), target)
        )
    predict = in_r("posterior(fits, data)", "fits <- fit_cg(data)")
    X, y = mixed_data(20_000, 200)
    yield compare("CG predict, 20,000×200", model, X, y, (predict, 2), predicts=True)
    array = np.asarray(X, dtype=float)
    yield compare(
        "CG predict, the same as an array", model, array, y, (predict, None), predicts=True
    )
    selecting = pyrtree.CGTreeClassifier(smoothing=0, selection="backward")
    X, y = mixed_data(1000, 40)
    yield compare("CG backward selection, 1,000×40", selecting, X, y, (in_r("select(data)"), 100))


SECTIONS = {
    "trees": trees,
    "gaussian": gaussian,
    "penalized": penalized,
    "cart": cart,
    "lasso": group_lasso,
    "cg": conditional_gaussian,
}

if __name__ == "__main__":
    print("| Work | pyrtree, ms | Peer | Peer, ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|")
    are_met = [met for name in sys.argv[1:] or SECTIONS for met in SECTIONS[name]()]
    if NOTES:
        print("\n| Fit | Peak memory, MB | Of the input | KKT residual: pyrtree, grpreg, adelie |")
        print("|---|--:|--:|---|", *NOTES, sep="\n")
    sys.exit(not all(are_met))
