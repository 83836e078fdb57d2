"""The colon data of Alon et al. (1999) and the leukemia data of Golub et al. (1999).

The groups are those of Poterie, Dupuy, Monbet and Rouvière (2019), from github.com/apoterie/TPLDA.
A folder holds colon.csv and leukemia.csv (the class, then the genes), and for each a
NAME_groups.csv of `group,column` pairs.
"""

from functools import cache

import pyrtree

NAMES = ("colon", "leukemia")


@cache
def read_genes(folder, name):
    data = pyrtree.read_data(folder / f"{name}.csv")
    X, y = data.iloc[:, 1:].clip(20, 16000), data.iloc[:, 0]  # clipped as by the authors
    return X, y, pyrtree.read_groups(folder / f"{name}_groups.csv", X.columns)
