"""How long `compare_with_r` takes on a small fitted model, live and replayed.

    python validation/comparison_speed.py

Medians after a first call, which starts R. Exits with status 1 if a target is missed.
"""

import statistics
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import pyrtree

TARGETS = {"live": 300, "replayed": 50}  # ms
X, y, GROUPS = pyrtree.datasets.make_grouped(100, group_sizes=[2] * 3, random_state=2027)
MODELS = [
    pyrtree.LDA(),
    pyrtree.QDA(),
    pyrtree.PenalizedLDACV(random_state=0),
    pyrtree.TLDAClassifier(GROUPS, random_state=0),
    pyrtree.TPLDAClassifier(GROUPS, random_state=0),
    pyrtree.CGTreeClassifier(smoothing=0),
    pyrtree.CARTClassifier(random_state=0),
    pyrtree.GroupLassoClassifier(GROUPS),
    pyrtree.GroupLassoClassifierCV(GROUPS, random_state=0),
]


def milliseconds(model, recording):
    compare = partial(pyrtree.compare_with_r, model, X, y, recording=recording, require_r=True)
    if not (report := compare()):
        sys.exit(str(report))
    return 1000 * statistics.median(timeit.repeat(compare, number=1, repeat=5))


if __name__ == "__main__":
    print("| Estimator | Live, ms | Replayed, ms |\n|---|--:|--:|")
    are_met = []
    with tempfile.TemporaryDirectory() as folder:
        for model in MODELS:
            name = type(model.fit(X, y)).__name__
            live, replayed = milliseconds(model, None), milliseconds(model, Path(folder, name))
            print(f"| `{name}` | {live:.0f} | {replayed:.0f} |")
            are_met.append(live < TARGETS["live"] and replayed < TARGETS["replayed"])
    print(f"| Target | {TARGETS['live']} | {TARGETS['replayed']} |")
    sys.exit(not all(are_met))
