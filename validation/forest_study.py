"""GroupForestClassifier, with its defaults, against the group lasso, random forests and boosting.

    python validation/forest_study.py [--genes FOLDER]

Prints the tables and writes them to docs/forests.md. Exits with status 1 if a target is missed.
studies/gene_data.py describes FOLDER; without it, the page keeps its table of gene data.
"""

import sys
from pathlib import Path

from studies import grouped_forest_trials as trials
from studies.command import read_options, study_parser
from studies.gene_data import NAMES
from studies.pages import DOCS, markdown, marked, show, write_page
from studies.runs import replicate

RUNS, IMPORTANCE_RUNS, QUICK_RUNS = 30, 100, 2
LEAST_LEAD = {**dict.fromkeys("123456", -0.005), "7": 0.04}  # over the best rival
LEAST_AUC = {"XOR 0.5": 0.9}


def auc_table(results):
    lines, names = [], results["method"].unique()
    for case, own in results.groupby("case", sort=False):
        aucs = own.pivot(index="run", columns="method", values="auc")[names]
        lead = aucs["Grouped forest"] - aucs[aucs[list(trials.RIVALS)].mean().idxmax()]
        is_missed = lead.mean() < LEAST_LEAD.get(case, -1)
        is_missed |= aucs["Grouped forest"].mean() < LEAST_AUC.get(case, 0)
        target = f"lead ≥ {LEAST_LEAD[case]:+}" if case in LEAST_LEAD else ""
        target += f"AUC ≥ {LEAST_AUC[case]}" if case in LEAST_AUC else ""
        means = [f"{mean:.3f}" for mean in aucs.mean()]
        lead_cell = marked(f"{lead.mean():+.3f} ± {lead.sem():.3f}", is_missed)
        lines.append([case, *means, lead_cell, target])
    return markdown(["Case", *names, "Lead over the best rival", "Target"], lines)


def importance_table(results):
    lines = []
    for scenario, own in results.groupby("scenario"):
        noise, signal = own[own["is_noise"]], own[~own["is_noise"]]
        by_run = noise.groupby("run")["importance"]
        in_order = (signal.groupby("run")["importance"].min() > by_run.max()).mean()
        mean, error = by_run.mean().mean(), by_run.mean().sem()
        usual = own.groupby("group")["importance"].transform("mean")
        lines.append(
            [
                scenario,
                marked(f"{in_order:.0%}", scenario == 3 and in_order < 0.8),
                f"{signal['importance'].mean():.4f}",
                marked(f"{mean:.5f} ± {error:.5f}", scenario == 5 and abs(mean) > 2 * error),
                f"{(noise['importance'] > 2 * noise['se']).mean():.1%}",
                f"{((own['importance'] - usual).abs() <= 2 * own['se']).mean():.0%}",
            ]
        )
    head = ["Scenario", "Runs in the right order", "Informative groups", "Noise groups"]
    return markdown([*head, "Noise above 2 se", "Within 2 se of the mean over runs"], lines)


def main():
    parser = study_parser(__doc__)
    parser.add_argument("--genes", type=Path, metavar="FOLDER")
    options = read_options(parser)
    n_runs, n_importance_runs = (QUICK_RUNS,) * 2 if options.quick else (RUNS, IMPORTANCE_RUNS)

    cells = [((case,), n_runs) for case in trials.CASES]
    blocks = {"AUC": auc_table(replicate(trials.simulated_trial, cells, options, "AUC"))}
    cells = [((scenario,), n_importance_runs) for scenario in (3, 5)]
    results = replicate(trials.importance_trial, cells, options, "Importance")
    blocks["Importance"] = importance_table(results)
    if options.genes:
        cells = [((options.genes, name), n_runs) for name in NAMES]
        blocks["Genes"] = auc_table(replicate(trials.gene_trial, cells, options, "Genes"))
    show(blocks)
    if not options.quick:
        write_page(DOCS / "forests.md", blocks)
    return int(any("✗" in block for block in blocks.values()))


if __name__ == "__main__":
    sys.exit(main())
