"""TPLDA on real gene expression data with overlapping groups, checked by live penalizedLDA.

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


def check(folder, name, pruning):
    data = pd.read_csv(folder / f"{name}.csv")
    X, y = data.iloc[:, 1:].clip(20, 16000), data.iloc[:, 0]  # clipped as by the authors
    pairs = pd.read_csv(folder / f"{name}_groups.csv")
    groups = pairs.groupby("group")["column"].agg(list).to_dict()
    tree = pyrtree.TPLDAClassifier(groups, pruning=pruning, random_state=0).fit(X, y)
    report = pyrtree.compare_with_r(tree, X, y, require_r=True)
    print(f"{name}, pruning={pruning!r}\n\n{pyrtree.export_text(tree)}\n\n{report}\n")
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    reports = [
        check(folder, name, how) for name in ("colon", "leukemia") for how in ("depth", None)
    ]
    sys.exit(not all(reports))
