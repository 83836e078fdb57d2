"""TPLDA and the group lasso on real gene expression data with overlapping groups, checked by R.

    python validation/gene_expression.py FOLDER

The data is that of Alon et al. (1999) and Golub et al. (1999), with the groups of Poterie, Dupuy,
Monbet and Rouvière (2019), from github.com/apoterie/TPLDA. FOLDER holds colon.csv and leukemia.csv
(the class, then the genes), and for each a NAME_groups.csv of `group,column` pairs.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

import pyrtree


def read(folder, name):
    data = pd.read_csv(folder / f"{name}.csv")
    X, y = data.iloc[:, 1:].clip(20, 16000), data.iloc[:, 0]  # clipped as by the authors
    pairs = pd.read_csv(folder / f"{name}_groups.csv")
    return X, y, pairs.groupby("group")["column"].agg(list).to_dict()


def check(folder, name):
    X, y, groups = read(folder, name)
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
    for name in ("colon", "leukemia"):
        for report in check(folder, name):
            print(f"{report}\n")
            have_passed.append(bool(report))
    sys.exit(not all(have_passed))
