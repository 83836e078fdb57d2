import re

import pytest

from pyrtree.cli import doctor, main
from pyrtree.r.installation import missing_packages


@pytest.mark.usefixtures("no_r")
def test_doctor_without_r(capsys):
    assert main(["doctor"]) == 1
    assert "Fix: conda install" in capsys.readouterr().out


@pytest.mark.parametrize("package", ["gRapHD", "penalizedLDA"])
def test_no_fix_points_to_conda_for_what_it_lacks(package):
    assert "conda" not in str(missing_packages([package]))


@pytest.mark.live_r("MASS")
def test_doctor_lists_versions_and_the_fix_for_a_missing_package(capsys, monkeypatch):
    monkeypatch.setitem(doctor.PACKAGES, "absent", "nothing")
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    assert {"R", "rpy2", "MASS"} <= set(re.findall(r"^(\w+) +\d+\.\d", output, re.MULTILINE))
    assert 'install.packages(c("absent")' in output
