"""What is wrong with the installation of R or rpy2, and the command that fixes it."""

import os
import re
import shutil
import subprocess
from importlib import metadata, util
from pathlib import Path

from pyrtree.r.errors import RMissingError

_INSTALL_R = "conda install -c conda-forge r-base r-mass rpy2"
_NOT_ON_CONDA_FORGE = {"penalizedLDA"}


def check_installation() -> None:
    """Raise for the faults that can be seen without starting R."""
    home = os.environ.get("R_HOME")
    if home and not Path(home, "library", "base").is_dir():
        raise RMissingError(
            f"R_HOME is {home!r}, and R is not installed there. "
            "Fix: unset R_HOME, or set it to the folder that `R RHOME` prints."
        )
    if not home and not shutil.which("R"):
        raise RMissingError(
            f"R was not found on PATH, and R_HOME is not set. Fix: {_INSTALL_R} "
            "(or install R from CRAN, and run this again to learn which rpy2 fits it)"
        )
    if util.find_spec("rpy2") is None:
        raise RMissingError(f"rpy2 is not installed. Fix: {_install_rpy2()}")


def rpy2_version() -> str:
    return metadata.version("rpy2")


def failed_start(detail: str) -> RMissingError:
    return RMissingError(
        f"rpy2 could not start R ({detail}). If `R -e 1` works here, with your .Rprofile, the two "
        "do not fit each other. Fix: pip uninstall -y rpy2 rpy2-rinterface rpy2-robjects && "
        f"{_install_rpy2('--no-cache-dir ')}"
    )


def missing_packages(packages: list[str]) -> RMissingError:
    if packages == ["gRapHD"]:
        return RMissingError(
            "R package gRapHD is not installed. It is only in CRAN's archive, as source, and needs "
            "Bioconductor's graph. Without it, a CG model's edges may be listed as not checked."
        )
    quoted = ", ".join(f'"{package}"' for package in packages)
    fix = f"""Rscript -e 'install.packages(c({quoted}), repos = "https://cloud.r-project.org")'"""
    if _NOT_ON_CONDA_FORGE.isdisjoint(packages):
        fix += f" (with conda: conda install -c conda-forge r-{' r-'.join(packages).lower()})"
    return RMissingError(f"R package {', '.join(packages)} is not installed. Fix: {fix}")


def rpy2_requirement() -> str:
    """The rpy2 that fits the installed R. pip does not check that rpy2 3.6.7 needs R 4.5."""
    home = os.environ.get("R_HOME")
    command = [str(Path(home, "bin", "R")) if home else "R", "--version"]
    try:
        banner = subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return "rpy2"
    found = re.search(r"version (\d+)\.(\d+)", banner)
    return "rpy2<3.6" if found and (int(found[1]), int(found[2])) < (4, 5) else "rpy2"


def _install_rpy2(options: str = "") -> str:
    return f'pip install {options}"{rpy2_requirement()}"'
