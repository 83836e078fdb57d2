"""The simulation study of Poterie, Dupuy, Monbet and Rouvière's slides (2017).

    python validation/slides_study.py [--quick]

Prints the tables, and writes them and the figures to docs/slides-study.md. Exits with status 1 if
a median AUC is out of tolerance.
"""

import sys

from studies import slides_tables as tables
from studies.command import read_options, study_parser
from studies.pages import DOCS, save_figure, show, write_page
from studies.runs import replicate
from studies.slides_figures import auc_figure, selection_figure
from studies.slides_published import AUC
from studies.slides_trial import trial

RUNS, QUICK_RUNS = 500, 40


def main():
    options = read_options(study_parser(__doc__))
    n_runs = QUICK_RUNS if options.quick else RUNS
    results = replicate(trial, [((scenario,), n_runs) for scenario in AUC], options, "Slides")

    auc, depth = tables.summarise(results, "auc"), tables.summarise(results, "depth")
    blocks = {
        "AUC": tables.comparison_table(auc, "auc"),
        "Depth": tables.comparison_table(depth, "depth"),
        "Selection": tables.selection_table(results),
        "Roots": tables.root_table(results),
        "Verdict": tables.verdict(auc, depth, results),
    }
    show(blocks)
    if not options.quick:
        write_page(DOCS / "slides-study.md", blocks)
        save_figure(auc_figure(auc), "slides-auc.png")
        save_figure(selection_figure(results), "slides-selection.png")
    return int(auc["is_missed"].any())


if __name__ == "__main__":
    sys.exit(main())
