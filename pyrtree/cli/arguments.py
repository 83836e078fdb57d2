"""The command's options."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

import pyrtree
from pyrtree.short_names import SHORT_NAMES

STATUS_CODES = {"passed": 0, "failed": 1, "partial": 3, "skipped": 4}
BAD_INPUT, CRASHED = 2, 70


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"pyrtree: {message}. See {self.prog} --help.\n")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pyrtree", description=pyrtree.__doc__)
    parser.add_argument("--version", action="version", version=f"pyrtree {pyrtree.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    fit = commands.add_parser("fit", help="fit a model to a data file, describe it and use it")
    _add_model(fit)
    add = fit.add_argument_group("results").add_argument
    add(
        "--folds",
        type=int,
        default=10,
        metavar="N",
        help="of the cross-validation; 0 skips it (default: 10)",
    )
    add("--plots", type=Path, metavar="FOLDER", help="save the model's plots there")
    add("--predict", type=Path, metavar="FILE", help="new rows to classify")
    add("--output", type=Path, metavar="CSV", help="for those predictions (default: print them)")
    add("--export-r", type=Path, metavar="FILE", help="save the model as base-R source")
    add("--force", action="store_true", help="replace files that exist")
    _add_reading(fit)

    codes = ", ".join(f"{code} {status}" for status, code in STATUS_CODES.items())
    compare = commands.add_parser(
        "compare",
        help="fit a model here and in R, and compare the numbers",
        epilog=f"Exit status: {codes}; {BAD_INPUT} for bad input.",
    )
    _add_model(compare)
    add = compare.add_argument_group("comparison").add_argument
    add(
        "--test",
        type=Path,
        metavar="FILE",
        help="the rows to compare predictions on (default: DATA)",
    )
    add("--json", action="store_true", help="print the report as JSON")
    add(
        "--recording",
        type=Path,
        metavar="JSON",
        help="replay R's answers from it, or else write it",
    )
    add("--rerecord", action="store_true", help="ask R again, and replace the recording")
    _add_reading(compare)

    commands.add_parser("demo", help="fit two trees to breast cancer data, and check them with R")
    commands.add_parser("doctor", help="list R, rpy2 and the R packages, and how to get the rest")
    return parser


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a CSV, TSV, .rds or .RData file")
    add = parser.add_argument_group("model").add_argument
    add("--formula", required=True, help='as in R, such as "low ~ . - bwt"')
    add("--model", required=True, choices=SHORT_NAMES, metavar="NAME", help=", ".join(SHORT_NAMES))
    add(
        "--groups",
        type=Path,
        metavar="FILE",
        help="a group and a column on each line (default: the terms)",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the model; may be repeated",
    )
    add(
        "--na-omit",
        action="store_true",
        help="leave out the rows that lack a column of the formula",
    )
    add("--seed", type=int, default=0, help="for the folds and the model (default: 0)")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading files, where they are ambiguous").add_argument
    repeated: Any = {"action": "extend", "nargs": "+", "default": []}
    add("--sep", help="the separator")
    add("--decimal", choices=".,", metavar="MARK", help="the decimal mark")
    add(
        "--row-names",
        action=argparse.BooleanOptionalAction,
        help="whether the first column holds them",
    )
    add("--na", metavar="TEXT", help="more marks of a missing value", **repeated)
    add("--factors", metavar="COLUMN", help="columns that are factors", **repeated)
    add("--skip", type=int, default=0, metavar="N", help="lines above the header")
    add("--encoding", default="utf-8", help="(default: utf-8)")
    add("--name", help="which data frame of an .RData file")
