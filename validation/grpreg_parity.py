"""GroupLassoClassifierCV at tol=1e-10 against live grpreg, on Birthwt-sized awkward data.

    python validation/grpreg_parity.py [--cases 200] [--first-seed 0]

Beside `compare_with_r`'s verdict, it takes the plain absolute differences.
 Prints a Markdown table, and exits with status 1 if a target is missed.
"""

import argparse
import sys
from collections import Counter

import numpy as np

import pyrtree
from pyrtree.datasets import make_grouped

TARGETS = {"coefficients": 1e-7, "cv_errors": 1e-8}


def draw_case(seed):
    """Unequal and scattered groups; often p > n, rank-deficient groups and constant columns."""
    random = np.random.default_rng(seed)
    is_wide = random.random() < 0.4
    n_rows = random.integers(40, 70) if is_wide else random.integers(100, 250)
    sizes = random.integers(1, 16 if is_wide else 6, size=14 if is_wide else random.integers(3, 8))
    X, y, groups = make_grouped(
        n_rows, group_sizes=sizes, within_correlation=0.5 * random.random(), random_state=random
    )
    options = {}
    if random.random() < 0.3:
        options["unpenalized"] = [0]
    if random.random() < 0.4:
        last = X[:, groups == groups[-1]]
        X, groups = np.column_stack([X, last.sum(axis=1)]), np.append(groups, groups[-1])
    if random.random() < 0.4:
        X, groups = np.column_stack([X, np.full(n_rows, 0.3)]), np.append(groups, 1)
    if random.random() < 0.3:
        options["l1_ratio"] = random.uniform(0.2, 1)
    if random.random() < 0.3:
        options["group_weights"] = {1: random.uniform(0.5, 3), 2: random.uniform(0.5, 3)}
    order = np.append(0, 1 + random.permutation(len(groups) - 1))
    X = (X[:, order] + 3) * 10 ** random.uniform(0, 1, len(order))
    model = pyrtree.GroupLassoClassifierCV(
        groups[order], alphas=20, alpha_min_ratio=0.3 if is_wide else 0.02, cv=5, tol=1e-10
    )
    return model.set_params(random_state=seed, **options).fit(X, y), X, y


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    statuses, worst = Counter(), dict.fromkeys(TARGETS, 0.0)
    for seed in range(options.first_seed, options.first_seed + options.cases):
        report = pyrtree.compare_with_r(*draw_case(seed), require_r=True)
        statuses[report.status] += 1
        if not report:
            print(f"Seed {seed}: {report}\n", file=sys.stderr)
        for finding in report.findings:
            if finding.quantity in worst:
                worst[finding.quantity] = max(worst[finding.quantity], finding.largest)
                if finding.largest > TARGETS[finding.quantity]:
                    print(f"Seed {seed}: {finding.quantity} {finding.largest:.1e}", file=sys.stderr)
    print(
        "| Passed | Partial | Failed | Coefficients | Cross-validated error |\n" + "|--:" * 5 + "|"
    )
    cells = [statuses[status] for status in ("passed", "partial", "failed")]
    cells += [f"{worst[name]:.1e} (target {target:g})" for name, target in TARGETS.items()]
    print(f"| {' | '.join(map(str, cells))} |")
    return statuses["failed"] or any(worst[name] > target for name, target in TARGETS.items())


if __name__ == "__main__":
    sys.exit(main())
