"""A formula's columns against those of R's model.matrix, on the training rows and on new ones."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import pyrtree
from tests.helpers import assert_close, exported_probabilities, in_r, r_frame

FORMULAS = [
    "y ~ .",
    "y ~ . - k - `body mass`",
    "y ~ (. - race - dose)^2",
    "y ~ I(k^2) + k^2 + I(k**3) + I(-k^2) + I(2^-k) + I(k %/% 2) + I(3 * k %% 2) + I(k / 2)",
    "y ~ factor(k) + as.factor(smoke) + ordered(k > 1)",
    "y ~ sqrt(age) + log(Sepal.Length) + log(age, 2) + log(age, base = 3) + exp(k) + abs(k - 2)",
    "y ~ poly(age, 3) + poly(k, degree = 2, raw = TRUE) + poly(Sepal.Length, 2, raw = T)",
    "y ~ bs(age, df = 4) + bs(Sepal.Length, degree = 2, knots = c(5, 6), intercept = TRUE)",
    "y ~ bs(age) + splines::bs(`body mass`, 6) + bs(k, df = 2, degree = 1)",
    "y ~ ns(age, df = 4) + ns(Sepal.Length, knots = 5.5, Boundary.knots = c(5, 7)) + ns(k)",
    "y ~ ns(age, 3, intercept = TRUE)",
    "y ~ scale(age) + scale(k, center = FALSE) + scale(Sepal.Length, scale = FALSE)",
    "y ~ race * dose * age",
    "y ~ age:race + dose:smoke",
    "y ~ smoke:race + race + age:smoke:race",
    "y ~ (age + k) / race + age %in% dose",
    "y ~ (race + age + smoke)^2 - age:smoke + poly(age, 2):race",
    "y ~ I(smoke == TRUE) + I(age > 30 & !smoke | k == 1) + I(race == 'black') + I(dose >= 'mid')",
    "y ~ I(race %in% c('black', 'other')) + I(k %in% 1:2) + I(factor(k) == 1) + I(smoke * 2)",
    "y ~ ifelse(smoke, age, 0) + ifelse(k > 1, 'many', 'few') + pmin(age, 30) + round(age)",
    "y ~ relevel(race, ref = 'other') + relevel(factor(k), 2):age + as.numeric(dose)",
    "y ~ factor(k, levels = c(3, 2, 1, 0)) + factor(smoke, labels = c('no', 'yes'))",
    "y ~ cut(age, c(-Inf, 25, 30, Inf)) + cut(k, c(0, 2, 3), right = FALSE, include.lowest = TRUE)",
    "I(age > 30) ~ . + 1",
]
MODEL_MATRIX = """
library(splines)
scope <- list2env(list(formula = formula, data = data, new_data = new_data), parent = globalenv())
local({
frame <- model.frame(as.formula(formula), data, na.action = na.pass)
layout <- terms(frame)
new <- suppressWarnings(model.frame(
  layout, new_data, na.action = na.pass, xlev = .getXlevels(layout, frame)))
matrix <- model.matrix(layout, frame)
list(old = matrix[, -1], new = model.matrix(layout, new)[, -1], term = attr(matrix, "assign")[-1])
}, scope)
"""


def people(n_rows, seed, spread=1):
    random = np.random.default_rng(seed)
    doses = random.permutation(np.arange(n_rows) % 3)
    return pd.DataFrame(
        {
            "age": 30 + spread * random.uniform(-10, 10, n_rows),
            "y": random.choice(["a", "b"], n_rows),
            "Sepal.Length": 6 + spread * random.uniform(-2, 2, n_rows),
            "body mass": random.normal(size=n_rows),
            "k": random.permutation(np.arange(n_rows) % 4),
            "race": pd.Categorical(
                random.choice(["white", "black", "other"], n_rows), ["white", "black", "other"]
            ),
            "dose": pd.Categorical.from_codes(doses, ["low", "mid", "high"], ordered=True),
            "smoke": random.random(n_rows) < 0.4,
        }
    )


def new_people():
    """Beyond the training range, and with missing values."""
    data = people(20, 1, spread=2).astype({"smoke": "boolean"})
    data.loc[0, "age"], data.loc[1, "race"], data.loc[2, "smoke"] = np.nan, None, None
    return data


@pytest.mark.live_r
@pytest.mark.parametrize("formula", FORMULAS)
def test_columns_and_groups_are_those_of_r(formula):
    data, new = people(80, 0), new_people()
    model = pyrtree.fit(formula, data, DummyClassifier())
    frames = f"data <- {r_frame(data)}\nnew_data <- {r_frame(new)}\n"
    expected = in_r(frames + MODEL_MATRIX, formula=formula)
    for rows, theirs in ((data, expected["old"]), (new, expected["new"])):
        np.testing.assert_allclose(model.model_frame(rows), theirs, rtol=1e-11, atol=1e-11)
    assert [*map(len, model.groups_.values())] == np.bincount(np.int_(expected["term"]))[
        1:
    ].tolist()


@pytest.mark.live_r
@pytest.mark.parametrize("formula", FORMULAS)
def test_the_exported_formula_gives_the_same_probabilities(formula):
    model = pyrtree.fit(
        formula,
        people(80, 0),
        pyrtree.GroupForestClassifier(n_estimators=5, shrinkage=0, calibrate=False, random_state=0),
    )
    for rows in (new_people(), new_people()[:1]):
        assert_close(exported_probabilities(model, rows), model.predict_proba(rows))


@pytest.mark.parametrize("formula", FORMULAS)
def test_one_row_of_plain_text_gets_what_it_does_among_the_others(formula):
    data = people(80, 0)
    model = pyrtree.fit(formula, data, DummyClassifier())
    alone = model.model_frame(data[3:4].astype({"race": str, "dose": str}).iloc[:, ::-1])
    assert_close(alone, model.model_frame(data)[3:4], 1e-12)
