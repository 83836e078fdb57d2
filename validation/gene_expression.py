"""TPLDA and the group lasso on real gene expression data with overlapping groups, checked by R.

    python validation/gene_expression.py FOLDER

studies/gene_data.py describes the data and FOLDER.
"""

import argparse
import sys
from pathlib import Path

from studies.gene_data import NAMES, read_genes

import pyrtree


def check(folder, name):
    X, y, groups = read_genes(folder, name)
    for pruning in ("depth", None):
        tree = pyrtree.TPLDAClassifier(groups, pruning=pruning, random_state=0).fit(X, y)
        print(f"{name}, TPLDA, pruning={pruning!r}\n\n{pyrtree.export_text(tree)}\n")
        yield pyrtree.compare_with_r(tree, X, y, require_r=True)
    lasso = pyrtree.GroupLassoClassifierCV(groups, random_state=0).fit(X, y)
    print(f"{name}, group lasso: alpha={lasso.alpha_:.3g}, groups {lasso.selected_groups_}\n")
    yield pyrtree.compare_with_r(lasso, X, y, require_r=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    have_passed = []
    for name in NAMES:
        for report in check(folder, name):
            print(f"{report}\n")
            have_passed.append(bool(report))
    sys.exit(not all(have_passed))
