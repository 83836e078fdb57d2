"""The slides' tables, published beside reproduced."""

import numpy as np
import pandas as pd

from .pages import markdown, marked, widening
from .slides_published import AUC, DEPTH, DEPTH_TOLERANCE, METHODS, auc_tolerance

N_GROUPS = 12
SELECTION_SCENARIOS = (5, 6)


def summarise(results, measure):
    """For each scenario and method: the median with its error and quartiles, and the verdict."""
    cells = []
    by_cell = results.dropna(subset=measure).groupby(["scenario", "method"], sort=False)[measure]
    for (scenario, method), values in by_cell:
        published = (AUC if measure == "auc" else DEPTH)[scenario][METHODS.index(method)]
        tolerance = auc_tolerance(scenario, method) if measure == "auc" else DEPTH_TOLERANCE
        resampled = np.random.default_rng(0).choice(values, (1000, len(values)))
        cells.append(
            {
                "scenario": scenario,
                "method": method,
                "ours": tuple(values.quantile([0.5, 0.25, 0.75])),
                "standard_error": np.median(resampled, axis=1).std(),
                "published": published,
                "is_missed": abs(values.median() - published[0])
                > tolerance * widening(len(values)),
            }
        )
    return pd.DataFrame(cells)


def comparison_table(cells, measure):
    """Two lines for each scenario: ours, and the slides'."""
    ours, theirs = {
        "auc": ("{0:.3f} ± {3:.3f} ({1:.2f}, {2:.2f})", "{:.2f} ({:.2f}, {:.2f})"),
        "depth": ("{0:g} ± {3:.1f} ({1:g}, {2:g})", "{} ({}, {})"),
    }[measure]
    lines = []
    for scenario, group in cells.groupby("scenario"):
        row = list(group.itertuples())
        found = [marked(ours.format(*c.ours, c.standard_error), c.is_missed) for c in row]
        lines.append([f"{scenario}, pyrtree", *found])
        lines.append([f"{scenario}, slides", *(theirs.format(*c.published) for c in row)])
    return markdown(["Scenario", *cells["method"].unique()], lines)


def selection_frequencies(results, scenario):
    """Methods × groups: the percentage of runs whose final model uses the group."""
    runs = results[results["scenario"] == scenario]
    uses = [np.isin(np.arange(N_GROUPS), groups) for groups in runs["groups"]]
    frame = pd.DataFrame(uses, index=runs["method"], columns=range(1, N_GROUPS + 1))
    return 100 * frame.groupby("method", sort=False).mean()


def selection_table(results):
    lines = [
        [f"{scenario}, {method}", *(f"{share:.0f}" for share in shares)]
        for scenario in SELECTION_SCENARIOS
        for method, shares in selection_frequencies(results, scenario).iterrows()
    ]
    return markdown(["Scenario, method", *range(1, N_GROUPS + 1)], lines)


def root_table(results):
    """Scenario 5, by what the pruned tree's root splits on."""
    lines = []
    for method in ("TLDA", "TPLDA"):
        runs = results[(results["scenario"] == 5) & (results["method"] == method)]
        for root, aucs in runs.groupby(runs["groups"].map(_root_kind))["auc"]:
            quartiles = "{:.2f} ({:.2f}, {:.2f})".format(*aucs.quantile([0.5, 0.25, 0.75]))
            lines.append([f"{method}, {root}", f"{len(aucs) / len(runs):.0%}", quartiles])
    return markdown(["Root of the pruned tree", "Runs", "AUC"], lines)


def _root_kind(groups):
    if not groups:
        return "no split"
    return "a noise group" if groups[0] % 2 else "an informative group"


def verdict(auc, depth, results):
    minutes = results["seconds"].sum() / 60
    return (
        f"With {results['run'].nunique()} runs of each scenario, "
        f"{(~auc['is_missed']).sum()} of the {len(auc)} median AUCs and "
        f"{(~depth['is_missed']).sum()} of the {len(depth)} median depths are within tolerance.\n"
        f"Fitting and predicting take {minutes:.1f} minutes of processor time."
    )
