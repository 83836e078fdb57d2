"""Runs of CGTreeClassifierCV and its rivals."""

import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import pyrtree
from pyrtree.datasets import make_conditional_gaussian

from .r_data import from_r

SEED, MOST_ROWS = 2027, 1500
LEAST_PROBABILITY = 1e-3  # or each class that gets no vote would cost a random forest 36
# The R expression, and the class. No default was chosen on the fresh data sets.
FRESH = {
    "Sacramento": ("subset(modeldata::Sacramento, select = -c(city, zip))", "type"),
    "ames": ("modeldata::ames[c(2:8, 13:19, 38:41, 44:52, 72)]", "Central_Air"),
    "taxi": ("modeldata::taxi", "tip"),
    "ischemic_stroke": ("modeldata::ischemic_stroke", "stroke"),
    "lung": ("subset(survival::lung, select = -time)", "status"),
    "veteran": ("survival::veteran", "celltype"),
    "mgus2": ("subset(survival::mgus2, select = c(age:mspike, death))", "death"),
    "retinopathy": ("subset(survival::retinopathy, select = -c(id, futime))", "status"),
    "nafld1": ("subset(survival::nafld1, select = -c(id, case.id, futime))", "status"),
    "nwtco": ("subset(survival::nwtco, select = -c(seqno, edrel))", "rel"),
    "nlschools": ("subset(MASS::nlschools, select = -class)", "COMB"),
    "quine": ("MASS::quine", "Eth"),
}
SEEN = {
    "credit_data": ("modeldata::credit_data", "Status"),
    "attrition": ("modeldata::attrition", "Attrition"),
    "mlc_churn": ("modeldata::mlc_churn", "churn"),
    "wa_churn": ("modeldata::wa_churn", "churn"),
    "penguins": ("modeldata::penguins", "sex"),
    "stackoverflow": ("modeldata::stackoverflow", "Remote"),
    "hpc_data": ("modeldata::hpc_data", "class"),
    "ad_data": ("modeldata::ad_data", "Class"),
    "lending_club": ("modeldata::lending_club", "Class"),
    "scat": ("modeldata::scat", "Species"),
    "colon": ("subset(survival::colon, etype == 2, -c(id, study, time, etype))", "status"),
    "pbc": ("subset(survival::pbc, select = -c(id, time))", "status"),
    "gbsg": ("subset(survival::gbsg, select = -c(pid, rfstime))", "status"),
    "flchain": ("subset(survival::flchain, select = -c(futime, chapter))", "death"),
    "rotterdam": ("subset(survival::rotterdam, select = -c(pid, rtime, recur, dtime))", "death"),
}


def simulated_trial(setting, size, run):
    warnings.filterwarnings("ignore", "Edges of infinite weight")
    random = np.random.default_rng([SEED, setting, size, run])
    training = make_conditional_gaussian(size, setting=setting, random_state=random)
    X, y = make_conditional_gaussian(1000, setting=setting, random_state=random)
    # The classes are equally likely. A row that the unsmoothed forest rules out goes to the first.
    published = pyrtree.CGTreeClassifier(smoothing=0).fit(*training).log_densities(X).argmax(axis=1)
    tuned = pyrtree.CGTreeClassifierCV(random_state=run).fit(*training).predict(X)
    errors = {"forest": 100 * (published + 1 != y).mean(), "tuned": 100 * (tuned != y).mean()}
    yield {"setting": setting, "size": size, **errors}


def real_trial(name, run):
    warnings.filterwarnings("ignore", "X has levels that the training rows did not")
    expression, response = (FRESH | SEEN)[name]
    data = from_r(expression).dropna(subset=response)
    data = data.sample(min(len(data), MOST_ROWS), random_state=SEED + run)
    y = np.unique(data.pop(response).astype(str), return_inverse=True)[1]
    training, test = train_test_split(
        np.arange(len(y)), test_size=0.3, stratify=y, random_state=SEED + run
    )
    dummies = pd.get_dummies(data).astype(float)
    methods = {
        "CGTreeClassifierCV": (pyrtree.CGTreeClassifierCV(random_state=run), data),
        "CGTreeClassifier": (pyrtree.CGTreeClassifier(), data),
        "Random forest": (RandomForestClassifier(random_state=run), dummies),
        "GroupForestClassifier": (pyrtree.GroupForestClassifier(random_state=run), data),
    }
    for method, (model, X) in methods.items():
        probabilities = model.fit(X.iloc[training], y[training]).predict_proba(X.iloc[test])
        own = np.maximum(probabilities[np.arange(len(test)), y[test]], LEAST_PROBABILITY)
        error = 100 * (probabilities.argmax(axis=1) != y[test]).mean()
        yield {"data": name, "method": method, "log_loss": -np.log(own).mean(), "error": error}
