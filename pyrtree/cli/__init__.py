"""The `pyrtree` command."""

import argparse
from collections.abc import Sequence

import pyrtree


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pyrtree", description=pyrtree.__doc__)
    parser.add_argument("--version", action="version", version=f"pyrtree {pyrtree.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="fit two trees to breast cancer data, and check them with R")
    parser.parse_args(arguments)

    from pyrtree.cli.demo import run_demo  # here, so that --help need not load scikit-learn

    return run_demo()
