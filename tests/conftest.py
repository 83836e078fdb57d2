import os
from functools import cache

import matplotlib.pyplot as plt
import pytest

from pyrtree import RUnavailableError
from pyrtree.r.process import R

R_IS_REQUIRED = os.environ.get("PYRTREE_REQUIRE_R") == "1"
MAY_BE_ABSENT = {"penalizedLDA", "gRapHD"}  # they are not on conda-forge


@cache
def obstacle(packages):
    try:
        R.versions(*packages)
    except RUnavailableError as error:
        return str(error)
    return None


@pytest.fixture(autouse=True)
def live_r(request, monkeypatch):
    """Skip a `live_r` test without R, or fail it where R is required."""
    monkeypatch.delenv("PYRTREE_REQUIRE_R", raising=False)
    for marker in request.node.iter_markers("live_r"):
        if reason := obstacle(()) or obstacle(tuple(set(marker.args) - MAY_BE_ABSENT)):
            (pytest.fail if R_IS_REQUIRED else pytest.skip)(reason)
        if reason := obstacle(marker.args):
            pytest.skip(reason)


@pytest.fixture(autouse=True)
def figures_off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture
def no_r(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("R_HOME", raising=False)
