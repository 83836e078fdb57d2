"""pyrtree against its peers in R and Python: one thread on both sides, in one run.

    python validation/speed.py [TABLE ...] [--write]

Needs Rscript. Prints the tables, and with --write puts them in docs/measurements.md. A peer that is
absent is named on standard error. Exits with status 1 if a goal is missed.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import sys
import warnings

from benchmarks.grid import estimators
from benchmarks.interfaces import comparisons, interfaces
from benchmarks.scale import growth, large
from benchmarks.targets import optimality, targets
from studies.pages import DOCS, markdown, write_page

TABLES = {
    table.__name__.title(): table
    for table in (estimators, interfaces, comparisons, targets, optimality, growth, large)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--write", action="store_true")
    options, is_missed = parser.parse_args(), False
    if unknown := set(options.tables) - TABLES.keys():
        parser.error(f"there is no table {unknown.pop()}")
    warnings.filterwarnings("ignore", "The columns are collinear|Variables are collinear")
    for name in options.tables or TABLES:
        lines = []
        for line in TABLES[name]():
            print(*line, sep=" | ", flush=True)
            lines.append(line)
        table = markdown(lines[0], lines[1:])
        is_missed |= "✗" in table
        if options.write:
            write_page(DOCS / "measurements.md", {name: table})
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
