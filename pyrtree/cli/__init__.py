"""The `pyrtree` command."""

import argparse
from collections.abc import Sequence

import pyrtree


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pyrtree", description=pyrtree.__doc__)
    parser.add_argument("--version", action="version", version=f"pyrtree {pyrtree.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="fit two trees to breast cancer data, and check them with R")
    commands.add_parser("doctor", help="list R, rpy2 and the R packages, and how to get the rest")

    # Imported here, so that --help need not load scikit-learn.
    if parser.parse_args(arguments).command == "doctor":
        from pyrtree.cli.doctor import run_doctor

        return run_doctor()
    from pyrtree.cli.demo import run_demo

    return run_demo()
