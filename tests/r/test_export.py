import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

import pyrtree
from pyrtree.short_names import SHORT_NAMES, model_named
from tests.helpers import (
    assert_close,
    exported_probabilities,
    gaussian_classes,
    in_r,
    mixed_frame,
    r_frame,
)

GROUPS = {"body": ["age", "body mass", "größe"], "life": ["town", "smokes", "age"], "d": ["dose"]}
MODELS = [
    *map(model_named, SHORT_NAMES),
    pyrtree.LDA(n_components=1, priors={"ill": 0.2, "well": 0.5, "worse": 0.3}),
    pyrtree.TPLDAClassifier(GROUPS, pruning=None, random_state=0),
    pyrtree.GroupTreeClassifier(max_depth=0),
    pyrtree.GroupForestClassifier(GROUPS, n_estimators=10, class_weight="balanced", random_state=0),
    pyrtree.GroupForestClassifier(max_depth=0, n_estimators=2, random_state=0),
    pyrtree.GroupLassoClassifier(GROUPS, alpha=0.01),
    *(pyrtree.CARTClassifier(0, use_surrogates=use, cv=0) for use in (0, 1, 2)),
    pyrtree.CARTClassifier(1),
    pyrtree.CGTreeClassifier("tree"),
    pyrtree.CGTreeClassifier("tree", smoothing=0, selection="backward"),
]


def data_for(model, n_rows, seed):
    X, y = mixed_frame(n_rows, 2 if "Lasso" in type(model).__name__ else 3, seed)
    X = X.astype({"smokes": "boolean"}).assign(dose=X["dose"].cat.as_ordered())
    X["age"] = np.exp(X["age"])  # skewed
    if model.takes_missing_values:
        X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.1 + 0.2 * seed)
    return X, pd.Categorical(y, sorted(set(y), reverse=True))


@pytest.mark.live_r
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_r_gives_the_same_probabilities(model):
    model, (X_new, _) = clone(model).fit(*data_for(model, 400, 0)), data_for(model, 200, 1)
    for rows in (X_new, X_new[:1], X_new.iloc[5:9, ::-1]):
        assert_close(exported_probabilities(model, rows), model.predict_proba(rows))


@pytest.mark.live_r
@pytest.mark.parametrize("name", ["lda", "cart", "cg", "forest"])
def test_an_array_goes_by_position(name):
    X, y = gaussian_classes()
    X[:, 0] = X[:, 0] > 0
    model = model_named(name).fit(X, y)
    assert_close(exported_probabilities(model, pd.DataFrame(X)), model.predict_proba(X))


@pytest.mark.live_r
def test_names_stay_text_in_plain_r(tmp_path):
    names = ['a"); stop("x', "b`c\\", "<b>&\n}"]
    levels = np.array(['"); q("no', "é\\", "# `"])
    X, y = gaussian_classes(n_columns=3)
    data = pd.DataFrame(X, columns=names).assign(f=levels[np.arange(150) % 3], y=levels[y])
    model = pyrtree.fit(r"y ~ . + f:`b\`c\\` + I(f == 'é\\'):`a\"); stop(\"x`", data, "plda")
    (tmp_path / "model.R").write_text(pyrtree.export_r(model), "ascii")
    (tmp_path / "use.R").write_text(
        f"""
        sweep <- function(...) stop("the workspace was used")
        predict_proba <- source("model.R")$value
        data <- {r_frame(data)}
        stopifnot(nrow(predict_proba(data[0, ])) == 0)
        stopifnot(identical(colnames(predict_proba(data)), sort(unique(data$y), method = "radix")))
        stopifnot(grepl("has a level", try(predict_proba(transform(data, f = "?")), TRUE)))
        cat(sprintf("%.17g", t(predict_proba(data))))
        """
    )
    printed = subprocess.check_output(["Rscript", "--vanilla", "use.R"], cwd=tmp_path, text=True)
    assert_close(printed.split(), model.predict_proba(data).ravel())


@pytest.mark.live_r
def test_what_read_csv_makes_of_names_and_levels(tmp_path):
    X, y = gaussian_classes(n_columns=2)
    data = pd.DataFrame(X, columns=["CD4+", "dose (mg)"])
    data["code"] = np.array(["01", "02", "03"])[(y + (X[:, 0] > 1)) % 3]
    data["sex"], data["town"] = np.where(X[:, 1] + y > 1, "F", "T"), np.array([" a", "b", None])[y]
    data.to_csv(tmp_path / "data.csv", index=False)
    data["town"] = data["town"].str.strip()
    model = pyrtree.CGTreeClassifier().fit(data, y)
    code = f"f <- {pyrtree.export_r(model)}\nlist(p = f(utils::read.csv(path)))"
    assert_close(in_r(code, path=str(tmp_path / "data.csv"))["p"], model.predict_proba(data))
    data.assign(**{"CD4-": 0}).to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(pyrtree.RUnavailableError, match="Several columns could be CD4"):
        in_r(code, path=str(tmp_path / "data.csv"))


def test_only_a_fitted_pyrtree_model_is_exported():
    with pytest.raises(NotFittedError):
        pyrtree.export_r(pyrtree.LDA())
    with pytest.raises(TypeError, match="SVC is none"):
        pyrtree.export_r(SVC().fit(*gaussian_classes()))
