"""The protocol of the report's Table 5, on MASS::birthwt or on a file."""

import io
import subprocess
import warnings

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

import pyrtree

from .pages import markdown
from .report_plan import planned
from .runs import fingerprint

# The birth weight itself would give the class away. The counts are mostly 0.
BIRTHWT = """
data <- with(MASS::birthwt, data.frame(
  low = ifelse(low == 1, "low", "normal"), age, lwt = log(lwt),
  black = race == 2, other = race == 3, smoke, ht, ui, ptl = ptl > 0, ftv = ftv > 0))
write.csv(data, row.names = FALSE)
"""


def read_birthwt():
    """X and y, or None without R and MASS."""
    try:
        printed = subprocess.run(["Rscript", "-e", BIRTHWT], capture_output=True, check=True).stdout
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None
    return read_data(io.BytesIO(printed), "low")


def read_data(file, target):
    """X and y. The report's methods take binary and continuous columns, so text becomes dummies."""
    data = pd.read_csv(file)
    if target not in data:
        raise ValueError(f"--target must name one of the file's columns: {', '.join(data)}.")
    if data.isna().any(axis=None):
        raise ValueError(f"Values are missing in {', '.join(data.columns[data.isna().any()])}.")
    y = data.pop(target)
    if y.nunique() != 2:
        raise ValueError(f"The study compares two classes, and {target} has {y.nunique()}.")
    return pd.get_dummies(data, drop_first=True).astype(float), y


def protocol_table(methods, X, y, options):
    """Error rates in %. A method with fewer splits has the first of the others' splits."""
    head = [
        f"{part}, {scope}"
        for part in ("Training", "Test")
        for scope in ("overall", *sorted(y.unique()))
    ]
    lines, refusals = [], []
    for name, published_model in methods.items():
        model, n_splits = planned(name, published_model, None, options)
        if not n_splits:
            continue
        try:
            lines.append([name, n_splits, *_cells(name, model, X, y, n_splits, options)])
        except ValueError as refusal:  # QDA's of a singular class, say; the others still compare
            refusals.append(str(refusal))
    return "\n\n".join([markdown(["Method", "Splits", *head], lines), *refusals])


def _cells(name, model, X, y, n_splits, options):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The columns are collinear")  # products of indicators
        errors = pyrtree.evaluate(
            {name: model},
            X,
            y,
            n_splits=n_splits,
            n_jobs=options.jobs,
            progress=options.progress,
            cache=options.cache and options.cache / fingerprint(model),
        )
    return [
        f"{100 * row.error:.1f} ± {100 * row.standard_error:.1f}" for row in errors.itertuples()
    ]
