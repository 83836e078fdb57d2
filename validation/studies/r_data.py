"""Data sets that ship with R's packages, read from R at run time."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pyrtree


@cache
def from_r(expression):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.rds")
        code = f"saveRDS(as.data.frame({expression}), commandArgs(TRUE))"
        subprocess.run(["Rscript", "-e", code, path], check=True, capture_output=True)
        return pyrtree.read_data(path)
