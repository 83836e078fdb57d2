"""Every estimator against live R, on seeded random data sets that are awkward on purpose.

    python validation/parity.py [--cases 200] [--first-seed 0] [--only LDA ...]

Prints a Markdown table, and exits with status 1 if any comparison failed.
"""

import argparse
import sys
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import pyrtree


def pick(random, *options):
    return options[random.integers(len(options))]


def draw_data(random, n_rows, n_columns, n_classes, factors=0, missing=0.0, whole_numbers=False):
    """Training and test rows, with correlated columns in very different units."""
    shares = random.dirichlet(np.full(n_classes, 8.0))
    y = random.choice(n_classes, n_rows + 30, p=shares)
    y[: 3 * n_classes] = np.arange(3 * n_classes) % n_classes
    means = random.normal(size=(n_classes, n_columns)) * (random.random(n_columns) < 0.6) * 0.7
    X = random.normal(size=(len(y), n_columns)) + random.normal(size=(len(y), 1)) / 2 + means[y]
    if whole_numbers:
        X = X.round()
    else:
        X = (X + pick(random, 0, 0, 10, 1e4)) * 10 ** random.uniform(-2, 3, n_columns)
    X = pd.DataFrame(X).add_prefix("x")
    for k in range(factors):
        n_levels = random.integers(2, 5)
        level = random.integers(n_levels, size=len(y)) + y * (random.random(len(y)) < 0.5)
        X[f"f{k}"] = pd.Categorical.from_codes(level % n_levels, list("abcd")[:n_levels])
    X = X.mask(random.random(X.shape) < missing)
    return X[:n_rows], y[:n_rows], X[n_rows:]


def gaussian_options(random, n_classes):
    priors = pick(random, None, random.dirichlet(np.full(n_classes, 3.0)))
    return {"priors": priors, "method": pick(random, "moment", "mle")}


def lda_case(random):
    n_classes, n_columns = random.integers(2, 6), pick(random, 1, 4, 12, 60)
    X, y, X_test = draw_data(
        random, pick(random, 40, 300), n_columns, n_classes, pick(random, 0, 1)
    )
    if n_columns > 1 and random.random() < 0.3:
        X, X_test = (rows.assign(total=rows["x0"] + rows["x1"]) for rows in (X, X_test))
    n_components = pick(random, None, 1)
    return (
        pyrtree.LDA(n_components=n_components, **gaussian_options(random, n_classes)),
        X,
        y,
        X_test,
    )


def qda_case(random):
    n_classes = random.integers(2, 5)
    data = draw_data(random, 150 * n_classes, pick(random, 1, 4, 12), n_classes, pick(random, 0, 1))
    return pyrtree.QDA(**gaussian_options(random, n_classes)), *data


def penalized_data(random):
    n_classes, n_columns = random.integers(2, 6), pick(random, 8, 30, 200)
    options = {"n_components": pick(random, None, 1)}
    if random.random() < 0.3:
        blocks = pick(
            random, None, np.arange(n_columns) // (n_columns // 2), np.arange(n_columns) % 2
        )
        options |= {"fused_alpha": random.random() / np.sqrt(n_columns), "blocks": blocks}
    return options, draw_data(random, pick(random, 40, 120), n_columns, n_classes)


def penalized_case(random):
    options, data = penalized_data(random)
    alpha = pick(random, None, 0, 3 * random.random() / np.sqrt(data[0].shape[1]))
    return pyrtree.PenalizedLDA(alpha, **options), *data


def penalized_cv_case(random):
    options, data = penalized_data(random)
    return pyrtree.PenalizedLDACV(cv=pick(random, 3, 6), random_state=0, **options), *data


def tree_case(kind, *variants):
    def case(random):
        X, y, X_test = draw_data(
            random,
            n_rows=pick(random, 40, 120),
            n_columns=pick(random, 6, 15, 40),
            n_classes=pick(random, 2, 2, 3, 5),
            factors=pick(random, 0, 0, 2),
            missing=pick(random, 0, 0, 0.1),
            whole_numbers=random.random() < 0.25,
        )
        sizes = random.integers(1, X.shape[1], size=random.integers(1, 5))
        model = kind(
            {
                f"g{k}": random.choice(X.columns, size, replace=False)
                for k, size in enumerate(sizes)
            },
            criterion=pick(random, "gini", "entropy"),
            size_penalty=pick(random, None, "size", "sqrt", "log"),
            min_class_count=pick(random, 3, 6),
            purity=pick(random, 0, 0.1),
            max_depth=pick(random, None, None, 2),
            pruning=pick(random, None, None, "depth", "cost_complexity"),
            class_weight=pick(random, None, None, "balanced"),
            random_state=0,
            **pick(random, *variants),
        )
        return model, X, y, X_test

    return case


def cg_case(random):
    n_classes, n_columns = random.integers(2, 5), pick(random, 0, 3, 12)
    factors = pick(random, 0, 1, 4) if n_columns else 6
    n_rows = pick(random, 60, 400) * n_classes
    X, y, _ = draw_data(random, n_rows, n_columns, n_classes, factors)
    if n_columns and random.random() < 0.2:
        X["near"] = X["x0"] + X["x0"].std() * random.normal(size=n_rows) / 30
    model = pyrtree.CGTreeClassifier(
        pick(random, "forest", "forest", "tree", "tree", "empty"),
        criterion=pick(random, "bic", "aic"),
        homogeneous=pick(random, False, False, True),
        smoothing=0,
        selection=pick(random, None, None, "backward"),
        forbidden_edges=pick(random, None, [(0, 1), (0, X.shape[1] - 1)]),
        priors=gaussian_options(random, n_classes)["priors"],
    )
    return model, X, y


CASES = {
    "LDA": lda_case,
    "QDA": qda_case,
    "PenalizedLDA": penalized_case,
    "PenalizedLDACV": penalized_cv_case,
    "TLDAClassifier": tree_case(pyrtree.TLDAClassifier, {}),
    "TPLDAClassifier": tree_case(pyrtree.TPLDAClassifier, {}, {"alpha": 0.2}),
    "GroupTreeClassifier": tree_case(pyrtree.GroupTreeClassifier, {}),
    "CGTreeClassifier": cg_case,
}


def sweep(name, seeds):
    statuses, worst = Counter(), 0.0
    for seed in seeds:
        try:
            report = pyrtree.compare_with_r(*CASES[name](np.random.default_rng(seed)))
        except ValueError as error:
            statuses["refused"] += 1
            print(f"{name}, seed {seed}, refused by pyrtree: {error}", file=sys.stderr)
            continue
        statuses[report.status] += 1
        worst = np.nanmax([worst, *report.to_frame()["difference"]])
        if report.status == "failed":
            print(f"\nSeed {seed}: {report}\n", file=sys.stderr)
        elif not report:
            cause = report.unchecked[-1] if report.status == "partial" else report.reason
            print(f"{name}, seed {seed}, {report.status}: {cause}", file=sys.stderr)
    return statuses, worst


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The columns are collinear|Edges of infinite weight")

    seeds = range(options.first_seed, options.first_seed + options.cases)
    results = {name: sweep(name, seeds) for name in options.only}
    columns = ["passed", "partial", "skipped", "refused", "failed"]
    print(f"| Estimator | {' | '.join(columns)} | largest difference |\n|---{'|--:' * 6}|")
    for name, (statuses, worst) in results.items():
        print(f"| `{name}` | {' | '.join(str(statuses[c]) for c in columns)} | {worst:.1e} |")
    return any(statuses["failed"] for statuses, _ in results.values())


if __name__ == "__main__":
    sys.exit(main())
