"""CGTreeClassifierCV, with its defaults, against the report's forest and a random forest.

    python validation/tuned_cg_study.py

Needs Rscript with modeldata and survival. Prints the tables and writes them to
docs/conditional-gaussian.md. Exits with status 1 if a target is missed.
"""

import sys

from studies import tuned_cg_trials as trials
from studies.command import read_options, study_parser
from studies.pages import DOCS, markdown, marked, show, write_page
from studies.runs import replicate

SIMULATED_RUNS, REAL_RUNS, QUICK_RUNS = 200, 30, 2
LEAST_GAIN = {50: 1.2, 100: 0.7, 1000: None}  # in points of test error, by rows per class


def simulated_table(results):
    lines = []
    for (setting, size), own in results.groupby(["setting", "size"]):
        gain, target = own["forest"] - own["tuned"], LEAST_GAIN[size]
        cell = marked(f"{gain.mean():.2f} ± {gain.sem():.2f}", target and gain.mean() < target)
        errors = [f"{own[method].mean():.1f}" for method in ("forest", "tuned")]
        lines.append([setting, size, *errors, cell, target or ""])
    head = ["Setting", "Rows per class", "The report's forest", "`CGTreeClassifierCV`"]
    return markdown([*head, "Gain", "Target"], lines)


def real_table(results):
    methods = results["method"].unique()
    means = results.groupby(["data", "method"], sort=False)[["log_loss", "error"]].mean()
    tables = {name: own.droplevel(0) for name, own in means.groupby("data", sort=False)}
    tables["Mean"] = overall = means.groupby("method").mean()
    lines = [
        [name, *(f"{loss:.3f} ({error:.1f}%)" for loss, error in own.loc[methods].to_numpy())]
        for name, own in tables.items()
    ]
    losses = overall["log_loss"]
    lines[-1][1] = marked(lines[-1][1], losses["CGTreeClassifierCV"] > losses["Random forest"])
    return markdown(["Data", *methods], lines)


def main():
    options = read_options(study_parser(__doc__))
    n_simulated, n_real = (QUICK_RUNS,) * 2 if options.quick else (SIMULATED_RUNS, REAL_RUNS)
    cells = [((setting, size), n_simulated) for setting in (1, 2) for size in LEAST_GAIN]
    simulated = replicate(trials.simulated_trial, cells, options, "Simulated")
    blocks = {"Simulated": simulated_table(simulated)}
    for title, names in (("Fresh", trials.FRESH), ("Seen", trials.SEEN)):
        cells = [((name,), n_real) for name in names]
        blocks[title] = real_table(replicate(trials.real_trial, cells, options, title))
    show(blocks)
    if not options.quick:
        write_page(DOCS / "conditional-gaussian.md", blocks)
    return int(any("✗" in block for block in blocks.values()))


if __name__ == "__main__":
    sys.exit(main())
