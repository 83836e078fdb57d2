"""`tox -e r`: find or create an R with the reference packages, and run pytest with it.

An R on PATH is used if it has them all. Otherwise r_reference/environment.yml is created in
PYRTREE_R_ENV (default: ~/.cache/pyrtree/r-env) by micromamba, mamba or conda.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pyrtree.r.installation import rpy2_requirement

ROOT = Path(__file__).parents[1]
PACKAGES = ["MASS", "rpart", "grpreg", "bnlearn", "mlbench"]


def run(*command):
    subprocess.run([str(part) for part in command], check=True)


def has_packages(rscript):
    code = "; ".join(f"loadNamespace('{package}')" for package in PACKAGES)
    found = shutil.which(rscript)
    return found and subprocess.run([found, "-e", code], capture_output=True).returncode == 0


def installed_r():
    """This Python, with the rpy2 that fits the R on PATH."""
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir", rpy2_requirement())
    return Path(sys.executable)


def conda_r():
    """The conda environment's own Python, whose rpy2 was built for its R."""
    prefix = Path(os.environ.get("PYRTREE_R_ENV") or Path.home() / ".cache/pyrtree/r-env")
    os.environ.pop("R_HOME", None)
    if not has_packages(prefix / "bin/Rscript"):
        tool = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if tool is None:
            sys.exit(f"Install micromamba or conda, or R with {', '.join(PACKAGES)}.")
        if prefix.exists():
            sys.exit(f"{prefix} lacks some of {', '.join(PACKAGES)}. Remove it, and run again.")
        specification = ROOT / "r_reference/environment.yml"
        run(tool, "env", "create", "--yes", "--quiet", "--prefix", prefix, "--file", specification)
    os.environ["PATH"] = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
    run(prefix / "bin/python", "-m", "pip", "install", "--quiet", f"{ROOT}[test]")
    return prefix / "bin/python"


if __name__ == "__main__":
    python = installed_r() if has_packages("Rscript") else conda_r()
    os.environ["PYRTREE_REQUIRE_R"] = "1"
    sys.exit(subprocess.run([python.with_name("pytest"), *sys.argv[1:]]).returncode)
