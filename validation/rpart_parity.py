"""CARTClassifier against live rpart, on seeded data that mixes everything rpart can take.

    python validation/rpart_parity.py [--cases 2000] [--first-seed 0]

Prints a Markdown table, and exits with status 1 if a case differs without a known cause.
"""

import argparse
import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import pyrtree

CHANCES = {
    "ties": 0.4,
    "factors": 0.5,
    "ordered": 0.3,
    "missing": 0.5,
    "classes": 0.4,
    "weights": 0.25,
    "real weights": 0.2,
    "zero weights": 0.1,
    "class weights": 0.1,
    "declared classes": 0.2,
    "priors": 0.3,
    "loss": 0.3,
    "costs": 0.15,
    "information": 0.3,
    "cp=0": 0.3,
    "small nodes": 0.2,
    "other surrogates": 0.2,
}


def draw_case(seed):
    """A fitted model, its data, and what the data and the options hold."""
    random = np.random.default_rng(seed)
    has = {name for name, chance in CHANCES.items() if random.random() < chance}
    n_rows, n_classes = random.integers(60, 400), random.integers(3, 5) if "classes" in has else 2
    y = random.permutation(np.arange(n_rows + 50) % (n_classes + 1) % n_classes)

    def column():
        return common + random.normal(size=len(y)) + random.normal(size=n_classes)[y] * 0.7

    common = random.normal(size=len(y)) / 2
    X = pd.DataFrame({f"x{j}": column() for j in range(random.integers(2, 7))})
    if "ties" in has:
        X = X.round(random.integers(2))
    for kind in sorted(has & {"factors", "ordered"}) * 2:
        n_levels = random.integers(2, 8)
        codes = pd.cut(column(), n_levels, labels=False)
        codes = codes if kind == "ordered" else random.permutation(n_levels)[codes]
        X[f"f{X.shape[1]}"] = pd.Categorical.from_codes(codes, range(n_levels), kind == "ordered")
    X = X.sample(frac=1, axis=1, random_state=seed)
    if "missing" in has:
        X = X.mask(random.random(X.shape) < random.choice([0, 0.1, 0.3], X.shape[1]))

    weights = np.ones(n_rows)
    if "weights" in has:
        weights *= random.integers(1, 4, n_rows)
    if "real weights" in has:
        weights *= random.uniform(0.2, 2, n_rows)
    if "class weights" in has:
        weights *= (n_rows / n_classes / np.bincount(y[:n_rows]))[y[:n_rows]]
    if "zero weights" in has:
        weights *= random.random(n_rows) > 0.15
    if "declared classes" in has:
        y = pd.Categorical(y, random.permutation(n_classes))
    loss = random.integers(1, 5, (n_classes,) * 2) * (1 - np.eye(n_classes))
    options = {
        "priors": {"priors": dict(enumerate(random.dirichlet(np.full(n_classes, 5.0))))},
        "loss": {"loss": pd.DataFrame(loss)},
        "costs": {"costs": random.uniform(0.5, 2, X.shape[1])},
        "information": {"criterion": "information"},
        "cp=0": {"cp": 0},
        "small nodes": {"min_samples_split": int(random.integers(2, 10))},
        "other surrogates": {
            "use_surrogates": int(random.integers(3)),
            "surrogate_style": int(random.integers(2)),
            "max_surrogates": int(random.integers(4)),
            "max_competitors": int(random.integers(3)),
        },
    }
    chosen = {key: value for name in has & options.keys() for key, value in options[name].items()}
    model = pyrtree.CARTClassifier(cv=random.permutation(n_rows) % 10, **chosen)
    weights = None if (weights == 1).all() else weights
    return model.fit(X[:n_rows], y[:n_rows], weights), X[:n_rows], y[:n_rows], X[n_rows:], has


IDENTICAL = "Identical: tree, competitors, surrogates, cp table, importance and predictions"
STRANDED = "Identical, but xerror is exempt: R's is faulty for rows that stay in a node"
UNSTABLE_TABLE = (
    "Exempt: the same nodes, but R changes a tied rule or xerror when rows are shuffled"
)
UNSTABLE_TREE = "Exempt: R changes its own nodes when the rows are shuffled"
UNEXPLAINED = "Different"


def outcome_of(report):
    """Only a model that adds fractions along a variable with ties can be unstable in R."""
    verdicts = report.to_frame().set_index("quantity")["verdict"]
    if report:
        return IDENTICAL if "held_out_errors" in verdicts else STRANDED
    if report.status == "partial" and "unstable in R" in verdicts.values:
        return UNSTABLE_TABLE if (verdicts[["nodes", "rows"]] == "agrees").all() else UNSTABLE_TREE
    return UNEXPLAINED


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".* are left out, as in rpart")
    outcomes, worst = Counter(), 0.0
    for seed in range(options.first_seed, options.first_seed + options.cases):
        *case, has = draw_case(seed)
        report = pyrtree.compare_with_r(*case, require_r=True)
        outcomes[outcome := outcome_of(report)] += 1
        if report:
            worst = np.nanmax([worst, *report.to_frame()["difference"]])
        if outcome == UNEXPLAINED:
            print(f"Seed {seed}, with {', '.join(sorted(has))}: {report}\n", file=sys.stderr)
    print("| Outcome | Cases |\n|---|--:|")
    for outcome in (IDENTICAL, STRANDED, UNSTABLE_TABLE, UNSTABLE_TREE, UNEXPLAINED):
        print(f"| {outcome} | {outcomes[outcome]} |")
    print(f"\nThe largest difference in the identical cases is {worst:.1e}.")
    return bool(outcomes[UNEXPLAINED])


if __name__ == "__main__":
    sys.exit(main())
