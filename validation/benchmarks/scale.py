"""How time and memory grow with the data."""

import time
from functools import partial

import numpy as np

import pyrtree
from pyrtree.short_names import SHORT_NAMES

from . import shapes
from .timing import duration, peak_memory, seconds

BASE = 2000, [4] * 10
LARGER = {"Rows": (20_000, [4] * 10), "Columns": (2000, [40] * 10), "Groups": (2000, [4] * 100)}


def _cost(short_name, n_rows, sizes):
    data, model = shapes.simulated(n_rows, sizes), getattr(pyrtree, SHORT_NAMES[short_name])()
    options = {"groups": data.groups, "random_state": 0, "n_estimators": 10}
    model.set_params(**{name: options[name] for name in options.keys() & model.get_params()})
    fit = partial(model.fit, data.X, data.y)
    return np.array([seconds(fit), peak_memory(fit)])


def growth():
    yield "Model", *(f"10× the {name.lower()}" for name in LARGER)
    for short_name, name in SHORT_NAMES.items():
        base = _cost(short_name, *BASE)
        ratios = (_cost(short_name, *shape) / base for shape in LARGER.values())
        yield name, *(f"{time:.1f}×, {memory:.1f}×" for time, memory in ratios)


def large():
    """The goal is a peak of at most 3× the input, the input itself not counted."""
    yield "Model", "Data", "Fit", "Peak memory"
    tall, wide = shapes.simulated(1_000_000, [10] * 10), shapes.simulated(200, [20] * 1000)
    overlapping = {group: (20 * group + np.arange(30)) % 20_000 for group in range(1000)}
    for model, data, title in [
        (pyrtree.GroupTreeClassifier(tall.groups, random_state=0), tall, ""),
        (pyrtree.CGTreeClassifier(), tall, ""),
        (pyrtree.TPLDAClassifier(overlapping, random_state=0), wide, ", 1000 overlapping groups"),
    ]:
        start = time.perf_counter()
        share = peak_memory(partial(model.fit, data.X, data.y)) / data.X.nbytes
        cell = f"{share:.1f}× X" if share <= 3 or data is wide else f"**{share:.1f}× X** ✗"
        yield type(model).__name__, data.name + title, duration(time.perf_counter() - start), cell
