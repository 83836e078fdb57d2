"""`pyrtree demo`: TLDA and TPLDA on the Wisconsin diagnostic breast cancer data."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from pyrtree import (
    Report,
    RUnavailableError,
    TLDAClassifier,
    TPLDAClassifier,
    compare_with_r,
    export_text,
)
from pyrtree.r.compare import r_is_required


def run(_: Namespace) -> int:
    """Exit status: 1 if R disagrees, or is required and missing; else 0."""
    data = load_breast_cancer(as_frame=True)
    X, y = data.data, data.target_names[data.target]
    groups = [
        name.removeprefix("mean ").removeprefix("worst ").removesuffix(" error") for name in X
    ]
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.3, stratify=y, random_state=0
    )
    print(
        "Wisconsin diagnostic breast cancer data (Wolberg, Street and Mangasarian).\n"
        f"{len(set(groups))} measurements of cell nuclei, each a group of 3 columns: its mean, "
        f"its standard error and\nits worst value. {len(X_train)} tumours to train on, and "
        f"{len(X_test)} to test."
    )

    has_failed = False
    for kind in (TLDAClassifier, TPLDAClassifier):
        model = kind(groups, random_state=0).fit(X_train, y_train)
        auc = roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
        importances = model.group_importances_.sort_values(ascending=False).rename_axis(None)
        print(f"\n{'=' * 100}\n{export_text(model)}\n\nTest AUC: {auc:.3f}\n")
        print(f"Group importance:\n{importances.round(1).to_string()}\n", flush=True)
        try:
            report = _live_or_replayed(model, X_train, y_train, X_test)
        except RUnavailableError as error:
            print(f"pyrtree: {error}", file=sys.stderr)
            return 1
        print(report)
        has_failed |= report.status == "failed"
    return int(has_failed)


def _live_or_replayed(model: Any, *data: Any) -> Report:
    recording = Path(__file__).with_name("recordings") / f"{type(model).__name__}.json"
    try:
        to_make = None if recording.exists() else recording
        return compare_with_r(model, *data, recording=to_make, require_r=True)
    except RUnavailableError as error:
        if r_is_required():
            raise
        print(f"{error}\nSo this replays R's recorded answers.\n")
    return compare_with_r(model, *data, recording=recording)
