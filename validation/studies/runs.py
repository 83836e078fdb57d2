"""Seeded replications that run in parallel, show their progress and resume."""

import ast
import inspect
from functools import cache
from importlib import metadata
from pathlib import Path

import joblib
import pandas as pd
from tqdm.auto import tqdm

import pyrtree

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn")
HERE = Path(__file__).parent


def replicate(trial, cells, options, label):
    """The records of ``trial(*arguments, run)``, for each (arguments, number of runs) in `cells`.

    A trial seeds itself from its arguments and its run, so the order of the work does not matter.
    """
    tasks = []
    for arguments, n_runs in cells:
        step = 10 if n_runs >= 100 else 1  # a quick trial takes less time than storing it
        code = fingerprint(trial, *arguments)
        for first in range(0, n_runs, step):
            tasks.append((trial, arguments, range(first, min(first + step, n_runs)), code))
    work = joblib.delayed(joblib.Memory(options.cache, verbose=0).cache(_block))
    blocks = joblib.Parallel(options.jobs, return_as="generator")(work(*task) for task in tasks)
    blocks = tqdm(blocks, label, len(tasks), disable=not options.progress)
    return pd.DataFrame([record for block in blocks for record in block])


def _block(trial, arguments, runs, code):
    """`code` is there to be part of the cache's key."""
    return [{**record, "run": run} for run in runs for record in trial(*arguments, run)]


def fingerprint(*used):
    """Changes with pyrtree's code, the libraries' versions and the study's code behind `used`."""
    models = [each for each in used if hasattr(each, "get_params")]
    parts = [*used, *(part for model in models for part in model.get_params().values())]
    files = sorted(Path(pyrtree.__file__).parent.rglob("*.py"))
    files += sorted({path for part in parts for path in _own_files(part)})
    libraries = [*LIBRARIES, *(name for part in parts for name in getattr(part, "libraries", ()))]
    versions = [metadata.version(name) for name in libraries]
    return joblib.hash([[_code(path) for path in files], versions])


def _own_files(part):
    """The study's files that define a function, or an object's class."""
    for definition in [part] if inspect.isfunction(part) else type(part).__mro__:
        path = Path(getattr(inspect.getmodule(definition), "__file__", ""))
        if path.parent == HERE:
            yield path


@cache
def _code(path):
    """A file's code, without its comments, docstrings and layout."""
    tree = ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        can_be_documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if can_be_documented and ast.get_docstring(node):
            del node.body[0]
    return joblib.hash(ast.dump(tree))
