"""Run by adelie's own Python: DATA, "path" or "cv", and where to save the log-odds."""

import sys
import time

import adelie
import numpy as np

data = np.load(sys.argv[1])
Z, alphas, response = np.asfortranarray(data["Z"]), data["alphas"], adelie.glm.binomial(data["y"])
options = {"groups": data["starts"], "progress_bar": False, "early_exit": False, "n_threads": 1}
grid = {"min_ratio": alphas[-1] / alphas[0], "lmda_path_size": len(alphas)}
times = []
while sum(times) < 2:
    start = time.perf_counter()
    if sys.argv[2] == "path":
        fit = adelie.grpnet(Z, response, lmda_path=alphas, **options)
    else:
        adelie.cv_grpnet(Z, response, n_folds=10, seed=0, **grid, **options)
    times.append(time.perf_counter() - start)
if sys.argv[2] == "path":
    np.save(sys.argv[3], Z @ fit.betas.toarray().T + fit.intercepts)
print(np.median(times))
