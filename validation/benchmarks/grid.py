"""Every estimator on every shape of data, against the fastest peer that takes that data."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import pyrtree

from . import shapes
from .timing import InAdelie, InR, InScikitLearn, against, fastest, in_python

PREDICT = "predict(fit, columns)", "predict(fit, one)"
RPART = InR("rpart", "rpart(y ~ ., data)", *PREDICT)
GRPREG = "(x(), y - 1, group, family = 'binomial', warn = FALSE{})"


def discriminants(data):
    predict = "predict(fit, x())", "predict(fit, x(one))"
    solvers = ["svd"] if data.is_wide else ["svd", "lsqr", "eigen"]
    peers = [InScikitLearn(LinearDiscriminantAnalysis(solver=solver)) for solver in solvers]
    yield "LDA", pyrtree.LDA(), [InR("MASS", "lda(x(), y)", *predict), *peers]
    if not data.is_wide:
        peers = [InScikitLearn(QuadraticDiscriminantAnalysis(solver=s)) for s in ("svd", "eigen")]
        yield "QDA", pyrtree.QDA(), [InR("MASS", "qda(x(), y)", *predict), *peers]
    fit = f"PenalizedLDA(x(), y, lambda = 0.02, K = {data.y.max()})"
    yield "PenalizedLDA", pyrtree.PenalizedLDA(0.02), [InR("penalizedLDA", fit, *predict)]
    tune = f"PenalizedLDA.cv(x(), y, lambdas = 0:9 / 200, K = {data.y.max()})"
    model = pyrtree.PenalizedLDACV([k / 200 for k in range(10)], n_components=data.y.max())
    yield "PenalizedLDACV", model, [InR("penalizedLDA", tune)]


def lassos(data):
    predict = "predict(fit, x(), lambda = 0.02)", "predict(fit, x(one), lambda = 0.02)"
    fit = InR("grpreg", "grpreg" + GRPREG.format(", lambda = c(0.08, 0.04, 0.02)"), *predict)
    model = pyrtree.GroupLassoClassifier(data.groups, alpha=0.02)
    yield "GroupLasso", model, [fit, InAdelie("path", model)]
    tune = InR(
        "grpreg", "cv.grpreg" + GRPREG.format(""), "predict(fit, x())", "predict(fit, x(one))"
    )
    model = pyrtree.GroupLassoClassifierCV(data.groups)
    yield "GroupLassoCV", model, [tune, InAdelie("cv", model)]


def trees(data):
    yield "CART", pyrtree.CARTClassifier(), [RPART]
    bare = "rpart(y ~ ., data, cp = 0, xval = 0, maxsurrogate = 0, maxcompete = 0)"
    single = InScikitLearn(DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7))
    model = pyrtree.CARTClassifier(0, cv=0, max_surrogates=0, max_competitors=0)
    yield "CART, bare", model, [InR("rpart", bare, *PREDICT), single]
    for name in ("GroupTree", "TLDA", "TPLDA"):
        yield name, getattr(pyrtree, f"{name}Classifier")(data.groups), [RPART]
    n_trees = 100 if len(data.y) < 10_000 else 10
    peers = [InScikitLearn(RandomForestClassifier(n_trees))]
    if not data.has_gaps:
        options = f"num.trees = {n_trees}, probability = TRUE, num.threads = 1"
        fit = f"ranger(x = columns, y = data$y, {options})"
        peers.append(InR("ranger", fit, *(f"{call[:-1]}, num.threads = 1)" for call in PREDICT)))
    yield (
        f"GroupForest, {n_trees} trees",
        pyrtree.GroupForestClassifier(data.groups, n_estimators=n_trees),
        peers,
    )


def conditional_gaussians(data):
    calls = "fit_cg(columns)", "posterior(fit, columns)", "posterior(fit, one)"
    yield "CG", pyrtree.CGTreeClassifier(), [] if data.has_gaps else [InR("gRapHD", *calls)]
    yield "CG CV", pyrtree.CGTreeClassifierCV(), []


def contests(data):
    if not data.has_gaps:
        yield from discriminants(data)
        if data.y.max() == 1:
            yield from lassos(data)
    yield from trees(data)
    yield from conditional_gaussians(data)


def estimators():
    yield "Data", "Model", "Fit", "Predict", "Predict one row"
    for data in shapes.grid():
        for name, model, peers in contests(data):
            if "random_state" in model.get_params():
                model.set_params(random_state=0)
            ours = in_python(model, data)
            yield data.name, name, *map(against, ours, fastest(peers, data, 3))
