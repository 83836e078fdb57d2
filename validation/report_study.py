"""The study of Eslava-Gómez and Pérez de la Cruz's report (2024).

    python validation/report_study.py [--quick] [--methods LDA QDA ...] [--as-published]
    python validation/report_study.py --data FILE.csv --target COLUMN

Prints Tables 6 and 7, and the protocol of Table 5 on MASS::birthwt if R is there. The whole study
also writes them and Figure 3 to docs/report-study.md. Exits with status 1 if a cell of the CG, LDA,
Naive or QDA rows is out of tolerance; with --quick, if any cell is that is not known to be.
"""

import sys
from importlib.util import find_spec

from studies import real_data
from studies import report_tables as tables
from studies.command import read_options, study_parser
from studies.pages import DOCS, save_figure, show, write_page
from studies.report_figure import error_figure
from studies.report_methods import published_methods
from studies.report_plan import VARIATIONS, simulation_cells, variation_cells
from studies.report_trial import trial
from studies.runs import replicate


def report_options():
    parser, names = study_parser(__doc__), list(published_methods())
    add = parser.add_argument
    add("--methods", nargs="+", choices=names, default=names, metavar="NAME", help="only these")
    add("--as-published", action="store_true", help="the report's grids and numbers of runs")
    add(
        "--data", metavar="FILE", help="skip the simulation, and run Table 5's protocol on this CSV"
    )
    add("--target", metavar="COLUMN", help="the column of --data that holds the class")
    options = read_options(parser)
    if options.quick and options.as_published:
        parser.error("give --quick or --as-published, not both")
    if (options.data is None) != (options.target is None):
        parser.error("--data and --target go together")
    options.writes_docs = options.methods == names and not (options.quick or options.as_published)
    return options


def runnable_methods(options, on_real_data=False):
    methods = published_methods(on_real_data)
    if not find_spec("lassonet"):
        del methods["LassoNet"]
    return {name: model for name, model in methods.items() if name in options.methods}


def protocol(data, options):
    return real_data.protocol_table(runnable_methods(options, on_real_data=True), *data, options)


def variations(options):
    methods, found = runnable_methods(options), {}
    for name, description, changes in VARIATIONS:
        if name in methods:
            plan = variation_cells(name, methods[name], changes, options)
            results = replicate(trial, plan, options, name)
            found[f"{name}, {description}"] = tables.summarise(results, is_quick=False)
    return tables.variation_table(found)


def whole_study(options):
    plan = simulation_cells(runnable_methods(options), options)
    results = replicate(trial, plan, options, "Report")
    cells = tables.summarise(results, options.quick)
    blocks = {
        "Table 6": tables.error_table(cells, 1, options.methods),
        "Table 7": tables.error_table(cells, 2, options.methods),
        "Bayes errors": tables.bayes_table(50_000 if options.quick else 1_000_000),
    }
    if not options.quick:
        blocks["Variations"] = variations(options)
    if birthwt := real_data.read_birthwt():
        blocks["birthwt"] = protocol(birthwt, options)
    else:
        print("birthwt is not run: it needs Rscript and MASS.\n")
    blocks["Verdict"] = tables.verdict(cells, results)
    show(blocks)
    if options.writes_docs:
        write_page(DOCS / "report-study.md", blocks)
        save_figure(error_figure(cells), "report-errors.png")
    return int(tables.has_failed(cells, options.quick))


def main():
    options = report_options()
    if "LassoNet" in options.methods and not find_spec("lassonet"):
        print('LassoNet is not run: it needs pip install ".[study]".\n')
        if options.methods == ["LassoNet"]:
            return 1
    if options.data is None:
        return whole_study(options)
    try:
        print(protocol(real_data.read_data(options.data, options.target), options))
    except (OSError, ValueError) as error:
        return f"{options.data}: {error}"
    return 0


if __name__ == "__main__":
    sys.exit(main())
