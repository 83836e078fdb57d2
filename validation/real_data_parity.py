"""Every classifier against live R, on real data that ships with R's packages.

    python validation/real_data_parity.py

Needs Rscript, MASS, rpart and mlbench. Prints a Markdown table, and exits with status 1 if a
comparison fails. Why any other did not pass goes to standard error.
"""

import io
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd

import pyrtree

DATA = {  # package, class column
    "iris": ("datasets", "Species"),
    "kyphosis": ("rpart", "Kyphosis"),
    "Pima.tr": ("MASS", "type"),
    "crabs": ("MASS", "sp"),
    "cats": ("MASS", "Sex"),
    "Sonar": ("mlbench", "Class"),
    "Vehicle": ("mlbench", "Class"),
    "Vowel": ("mlbench", "Class"),
}
MODELS = [
    pyrtree.LDA(),
    pyrtree.QDA(),
    pyrtree.PenalizedLDA(0.1),
    pyrtree.PenalizedLDACV(random_state=0),
    pyrtree.TLDAClassifier(random_state=0),
    pyrtree.TPLDAClassifier(random_state=0),
    pyrtree.GroupTreeClassifier(random_state=0),
    pyrtree.CGTreeClassifier(smoothing=0),
    pyrtree.CARTClassifier(random_state=0),
    pyrtree.GroupLassoClassifierCV(alphas=30, alpha_min_ratio=0.05, tol=1e-10, random_state=0),
]


def load(name, package, response):
    code = f"data({name}, package = '{package}'); write.csv({name}, row.names = FALSE)"
    data = pd.read_csv(io.BytesIO(subprocess.check_output(["Rscript", "-e", code])))
    return data.drop(columns=response), data[response]


def sweep(model, data_sets):
    """Neighbouring columns form groups of three."""
    statuses, worst = Counter(), 0.0
    for name, (X, y) in data_sets.items():
        if y.nunique() > 2 and isinstance(model, pyrtree.GroupLassoClassifierCV):
            continue
        if "groups" in model.get_params():
            model.set_params(groups=np.arange(X.shape[1]) // 3)
        report = pyrtree.compare_with_r(model, X, y)
        statuses[report.status] += 1
        worst = np.nanmax(
            [worst, *report.to_frame().query("verdict != 'unstable in R'")["difference"]]
        )
        if not report:
            print(f"{name}: {report}\n", file=sys.stderr)
    return statuses, worst


if __name__ == "__main__":
    data_sets = {name: load(name, *source) for name, source in DATA.items()}
    results = {type(model).__name__: sweep(model, data_sets) for model in MODELS}
    columns = ["passed", "partial", "skipped", "failed"]
    print(f"| Estimator | {' | '.join(columns)} | largest difference |\n|---{'|--:' * 5}|")
    for name, (statuses, worst) in results.items():
        print(f"| `{name}` | {' | '.join(str(statuses[c]) for c in columns)} | {worst:.1e} |")
    sys.exit(any(statuses["failed"] for statuses, _ in results.values()))
