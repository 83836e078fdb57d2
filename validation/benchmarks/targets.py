"""The shapes on which each estimator was developed, with the ratio that it is held to."""

import tempfile
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier

import pyrtree

from .grid import GRPREG
from .shapes import scenario
from .timing import InAdelie, InR, InScikitLearn, against, fastest, peak_memory, seconds

RPART = InR("rpart", "rpart(y ~ ., data)")
LASSOS = [(500, [10] * 12, 5), (100, [50] * 12, 2.5), (200, [10] * 1000, 2.5)]  # rows, sizes, goal


def discriminants():
    data = scenario(3, 100_000, group_sizes=[10] * 10)
    yield "LDA", pyrtree.LDA(), data, InR("MASS", "lda(x(), y)"), 30
    yield "LDA", pyrtree.LDA(), data, InScikitLearn(LinearDiscriminantAnalysis(solver="lsqr")), 2
    yield "QDA", pyrtree.QDA(), data, InR("MASS", "qda(x(), y)"), 15
    data = scenario(3, 200, group_sizes=[20] * 500)
    fit = InR("penalizedLDA", "PenalizedLDA(x(), y, lambda = 0.01, K = 1)")
    yield "PenalizedLDA", pyrtree.PenalizedLDA(0.01), data, fit, 15
    tuned = pyrtree.PenalizedLDACV(random_state=0).fit(data.X, data.y)
    tune = f"PenalizedLDA.cv(x(), y, lambdas = c({', '.join(map(str, tuned.alphas_))}))"
    yield "PenalizedLDACV", tuned, data, InR("penalizedLDA", tune), 10
    fuse = "PenalizedLDA(x(), y, type = 'ordered', lambda = 0.005, lambda2 = 0.01, K = 1)"
    fused = pyrtree.PenalizedLDA(0.005, fused_alpha=0.01)
    yield "PenalizedLDA, fused", fused, data, InR("penalizedLDA", fuse), 2


def trees():
    data = scenario(3)
    maximal = pyrtree.TPLDAClassifier(data.groups, pruning=None, random_state=0)
    yield "TPLDA, not pruned", maximal, data, RPART, 2
    forest = pyrtree.GroupForestClassifier(data.groups, random_state=0)
    yield "GroupForest", forest, data, InScikitLearn(RandomForestClassifier(random_state=0)), 1
    for n_rows, size, goal in [(500, 12, 2.5), (10_000, 5, 5), (200_000, 2, 5)]:
        data = scenario(3, n_rows, group_sizes=[size] * 10)
        yield "CART", pyrtree.CARTClassifier(random_state=0), data, RPART, goal


def conditional_gaussians():
    def mixed(n_rows, n_columns):
        """A chain of correlated columns, of which 4 in 10 are cut into two or three levels."""
        data = scenario(3, n_rows, group_sizes=[n_columns // 5] * 5, within_correlation=0.5)
        frame = pd.DataFrame(data.X).add_prefix("x")
        factors = {
            name: pd.qcut(frame[name], 2 + j % 2, labels=False).astype("category")
            for j, name in enumerate(frame)
            if j % 5 < 2
        }
        return replace(data, X=frame.assign(**factors))

    for n_rows, n_columns, goal in [(2000, 10, 2), (20_000, 200, 40), (500, 2000, 40)]:
        peer = InR("gRapHD", "fit_cg(columns)")
        yield "CG", pyrtree.CGTreeClassifier(), mixed(n_rows, n_columns), peer, goal
    selecting = pyrtree.CGTreeClassifier(smoothing=0, selection="backward")
    yield "CG, with selection", selecting, mixed(1000, 40), InR("gRapHD", "select(columns)"), 100


def evenly_informative(n_rows, sizes):
    """The six informative groups have the same strength whatever their size."""
    means = [0.8 / np.sqrt(size) * (g < 12 and g % 2 == 0) for g, size in enumerate(sizes)]
    return scenario(3, n_rows, group_sizes=sizes, means=means)


def lassos():
    for n_rows, sizes, goal in LASSOS:
        data = evenly_informative(n_rows, sizes)
        path = pyrtree.GroupLassoClassifierCV(data.groups, selection="bic")
        yield "Group lasso path", path, data, InR("grpreg", "grpreg" + GRPREG.format("")), goal
        yield "Group lasso path", path, data, InAdelie("path", path), 1
        tuned = pyrtree.GroupLassoClassifierCV(data.groups, random_state=0)
        yield "GroupLassoCV", tuned, data, InR("grpreg", "cv.grpreg" + GRPREG.format("")), goal
        yield "GroupLassoCV", tuned, data, InAdelie("cv", tuned), 1


def optimality():
    """The worst KKT residual on the path: a lower bound that needs only the log-odds."""
    yield "Data", "pyrtree", "grpreg", "adelie"
    for n_rows, sizes, _ in LASSOS:
        data = evenly_informative(n_rows, sizes)
        path = pyrtree.GroupLassoClassifierCV(data.groups, selection="bic").fit(data.X, data.y)
        (adelie := InAdelie("path", path)).times(data)
        with tempfile.NamedTemporaryFile() as file:
            keep = f"writeBin(c(cbind(1, x()) %*% fit$beta), '{file.name}')"
            InR("grpreg", "grpreg" + GRPREG.format(""), keep).times(data)
            in_r = np.fromfile(file.name).reshape(-1, n_rows).T[:, : len(path.alphas_)]
        found = data.X @ path.coef_path_ + path.intercept_path_, in_r, adelie.log_odds
        yield data.name, *(_residual(data, sizes, each, path.alphas_) for each in found)


def _residual(data, sizes, log_odds, alphas):
    if log_odds is None or not log_odds.size:
        return "not run"
    Z, starts = data.orthonormal()
    gradient = Z.T @ (expit(log_odds) - data.y[:, None]) / len(data.y)
    norms = np.sqrt(np.add.reduceat(gradient**2, starts))
    return f"{(norms - np.outer(np.sqrt(sizes), alphas[: norms.shape[1]])).max():.0e}"


def targets():
    yield "Model", "Data", "Fit", "Goal", "Peak memory"
    for cases in (discriminants, trees, conditional_gaussians, lassos):
        for name, model, data, peer, goal in cases():
            fit = partial(model.fit, data.X, data.y)
            cell = against(seconds(fit), fastest([peer], data, 1)[0], goal)
            yield (
                name,
                data.name,
                cell,
                f"{goal}×",
                f"{peak_memory(fit) / (8 * data.X.size):.1f}× X",
            )
