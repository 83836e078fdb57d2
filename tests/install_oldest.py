"""`tox -e oldest`: install the package with each dependency at its lower bound."""

import subprocess
import sys
import tomllib
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    bounds = [*project["dependencies"], *extras["plot"], *extras["test"]]
    pins = [bound.replace(">=", "==") for bound in bounds if ">=" in bound]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", root, *pins], check=True)
