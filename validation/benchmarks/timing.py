"""Timing pyrtree and its peers. Each time is a median, without starting R or loading the data."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

HERE = Path(__file__).parent
SHORT = 0.01  # seconds; against a quicker peer, the goal is only to be no slower


def seconds(run):
    """As timer.R does it."""
    times = []
    while sum(times) < 2 and (len(times) < 4 or sum(times) < 0.3):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_memory(run):
    """In bytes."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def in_python(model, data):
    """To fit, to predict all the rows, and to predict one."""
    one = data.X[:1]
    fit = seconds(lambda: model.fit(data.X, data.y))
    return fit, *(seconds(lambda rows=rows: model.predict_proba(rows)) for rows in (data.X, one))


@dataclass
class InScikitLearn:
    estimator: object
    name = "scikit-learn"

    def times(self, data):
        if not isinstance(data.X, pd.DataFrame):
            return in_python(self.estimator, data)
        dummies = FunctionTransformer(pd.get_dummies, kw_args={"drop_first": True, "dtype": float})
        return in_python(make_pipeline(dummies, self.estimator), data)


class InR:
    def __init__(self, name, *calls):
        """timer.R lists what the calls can use."""
        self.name, self.calls = name, calls

    def times(self, data):
        is_factor = [dtype == "category" for dtype in pd.DataFrame(data.X[:1]).dtypes]
        with tempfile.TemporaryDirectory() as folder:
            files = {"x": data.X, "y": data.y, "group": data.groups, "is_factor": is_factor}
            for name, values in files.items():
                np.asarray(values, dtype=float).tofile(Path(folder, name))
            command = ["Rscript", "--max-ppsize=500000", HERE / "timer.R", folder, self.name]
            printed = subprocess.run([*command, *self.calls], capture_output=True, text=True)
        if len(printed.stdout.split()) < len(self.calls):
            cause = printed.stderr.strip() or "it is not installed"
            print(f"No time for {self.name} on {data.name}: {cause}", file=sys.stderr)
        return [float(each) for each in printed.stdout.split()]


@dataclass
class InAdelie:
    """It needs NumPy 1, so ADELIE_PYTHON names its own Python. Its data comes orthonormalised."""

    task: str
    model: object  # whose penalties it takes, once that is fitted
    name = "adelie"
    log_odds = None

    def times(self, data):
        if "ADELIE_PYTHON" not in os.environ:
            print("No time for adelie: ADELIE_PYTHON is not set", file=sys.stderr)
            return []
        Z, starts = data.orthonormal()
        with tempfile.TemporaryDirectory() as folder:
            given, found = Path(folder, "data.npz"), Path(folder, "log_odds.npy")
            np.savez(given, Z=Z, y=data.y * 1.0, starts=starts, alphas=self.model.alphas_)
            command = [
                os.environ["ADELIE_PYTHON"],
                HERE / "time_adelie.py",
                given,
                self.task,
                found,
            ]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            self.log_odds = np.load(found) if self.task == "path" else None
        return [float(printed.split()[-1])]


def duration(time):
    if time >= 1:
        return f"{time:.1f} s"
    return f"{1e3 * time:.{0 if time >= 0.01 else 1 if time >= 0.001 else 2}f} ms"


def against(ours, peers, goal=None):
    """A table's cell: our time, and how many times as long the fastest of {name: time} takes."""
    if not peers:
        return duration(ours) + (", **no peer timed** ✗" if goal else "")
    name = min(peers, key=peers.get)
    ratio, goal = peers[name] / ours, goal or (2 if peers[name] > SHORT else 1)
    cell = f"{duration(ours)}, {ratio:.{1 if ratio >= 0.1 else 2}f}× {name}"
    return cell if ratio >= goal else f"**{cell}** ✗"


def fastest(peers, data, n_tasks):
    """For each task, {name: its least time}."""
    tasks = [{} for _ in range(n_tasks)]
    for peer in peers:
        for task, taken in zip(tasks, peer.times(data), strict=False):
            task[peer.name] = min(taken, task.get(peer.name, np.inf))
    return tasks
