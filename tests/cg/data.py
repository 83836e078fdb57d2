import numpy as np
import pandas as pd


def tangled(n_rows=300, kinds="dcdccd", n_classes=2, missing=0.0, seed=0):
    """Discrete (d) and continuous (c) columns, each leaning on an earlier one by its class."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n_rows) % n_classes)
    latent = random.normal(size=(n_rows, len(kinds))) + 0.4 * y[:, None]
    for j in range(1, len(kinds)):
        parent, slope = random.integers(j, size=n_classes), random.uniform(0.4, 1.2, n_classes)
        latent[:, j] += slope[y] * latent[np.arange(n_rows), parent[y]]
    columns = {
        f"{kind}{j}": values
        if kind == "c"
        else pd.qcut(values, 2 + j % 3, list("pqrs"[: 2 + j % 3]))
        for j, (kind, values) in enumerate(zip(kinds, latent.T, strict=True))
    }
    X = pd.DataFrame(columns)
    return X.mask(random.random(X.shape) < missing), y
