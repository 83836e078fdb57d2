"""`pyrtree doctor`: what `compare_with_r` finds of R, and how to get what it lacks."""

from argparse import Namespace

from pyrtree.r.errors import RUnavailableError
from pyrtree.r.process import R

PACKAGES = {
    "MASS": "LDA, QDA, TLDA",
    "rpart": "CART",
    "grpreg": "the group lasso",
    "bnlearn": "CG models",
    "penalizedLDA": "penalized LDA, TPLDA",
    "gRapHD": "the edges of CG models; optional",
}


def run(_: Namespace) -> int:
    """Exit status: 1 if R does not start; else 0."""
    try:
        for name, version in R.versions().items():
            print(f"{name:<13} {version}")
    except RUnavailableError as error:
        print(f"{error}\n\nOnce R starts, this checks its packages: {', '.join(PACKAGES)}.")
        return 1
    for package, use in PACKAGES.items():
        try:
            print(f"{package:<13} {R.versions(package)[package]:<11} for {use}")
        except RUnavailableError as error:
            print(f"{package:<13} {'missing':<11} for {use}\n  {error}")
    return 0
