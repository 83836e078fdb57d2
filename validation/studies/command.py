"""The options that both studies take."""

import argparse
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".study-cache"


def study_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--quick", action="store_true", help="a few runs, with no cache and no change to the docs")
    add("--jobs", type=int, default=-1, help="the number of processes (default: one for each core)")
    add("--cache", type=Path, default=CACHE, help="where finished runs are kept, to resume from")
    add("--no-cache", dest="cache", action="store_const", const=None, help="run everything afresh")
    add("--no-progress", dest="progress", action="store_false")
    return parser


def read_options(parser):
    options = parser.parse_args()
    if options.quick:
        options.cache = None
    return options
