import json
import shlex
from pathlib import Path

import pandas as pd
import pytest

import pyrtree
from pyrtree.cli import main
from pyrtree.short_names import SHORT_NAMES
from tests.helpers import assert_close, mixed_frame


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = mixed_frame(120)
    data = X.assign(y=pd.Series(y).replace("ill", "=ill()"), dose=X["dose"].astype(str))
    data.to_csv("data.csv")
    data.drop(columns="y")[:4].to_csv("new.csv", sep=";", decimal=",", index=False)
    Path("groups.csv").write_text("group,column\nbody,age\nbody,body mass\nplace,town\n")
    return data


def run(command):
    try:
        return main(shlex.split(command))
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize("name", SHORT_NAMES)
def test_fit_gives_what_python_does(name, data, capsys):
    outputs = "--predict new.csv --output out.csv --export-r model.R --plots plots --folds 3"
    assert run(f"fit data.csv --formula 'y ~ .' --model {name} {outputs}") == 0
    printed, model = capsys.readouterr(), pyrtree.fit("y ~ .", data, name)
    assert "120 rows, 6 columns" in printed.out
    errors = pyrtree.evaluate(model, data, data["y"], cv=3).query("part == 'test'")["error"]
    assert f"\noverall {errors.iloc[0]:.3f}" in "\n".join(
        " ".join(line.split()) for line in printed.out.split("\n")
    )
    written = pd.read_csv("out.csv")
    assert_close(written.iloc[:, 2:], model.predict_proba(data[:4]))
    assert set(written["predicted"]) <= {"'=ill()", "well"}
    assert Path("model.R").read_text() == pyrtree.export_r(model)
    assert bool(list(Path().glob("plots/*.png"))) != (name == "qda")


def test_groups_and_parameters_reach_the_model(capsys):
    options = "--groups groups.csv --set pruning=NULL --set max_depth=1 --set criterion=entropy"
    assert run(f"fit data.csv --formula 'y ~ .' --model tlda --folds 0 {options}") == 0
    assert "place score =" in (printed := capsys.readouterr().out)
    assert "Leaves: 2; depth: 1" in printed


def test_incomplete_rows_are_left_out_only_on_request(data, capsys):
    data.assign(age=data["age"].mask(data.index < 5), town=None).to_csv("gaps.csv")
    command = "fit gaps.csv --formula 'y ~ . - town' --model lda --folds 0"
    assert run(command) == 2
    assert "with --na-omit" in capsys.readouterr().err
    assert run(f"{command} --na-omit") == 0
    printed = capsys.readouterr()
    assert ("115 rows" in printed.out, "leaves out 5 of 120" in printed.err) == (True, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("nothing.csv", "nothing.csv: No such file"),
        ("data.csv --model rf", "invalid choice"),
        ("data.csv --formula 'y ~ agee'", "Did you mean 'age'"),
        ("data.csv --formula 'age ~ .'", "continuous"),
        ("data.csv --set tol=-1", "'tol' parameter"),
        ("data.csv --set cp=1", "has no parameter 'cp'"),
        ("data.csv --groups groups.csv", "takes no groups"),
        ("data.csv --skip 500", "is empty"),
        ("data.csv --encoding ascii", "--encoding"),
        ("data.csv --predict groups.csv --export-r m.R", "which the data lacks"),
        ("data.csv --export-r groups.csv", "--force"),
        ("data.csv --predict new.csv --output data.csv --force", "an input"),
        ("data.csv --output out.csv", "needs --predict"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_no_file(options, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(f"fit --formula 'y ~ .' --model lda {options}") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("pyrtree: ")
    assert message in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.live_r("MASS", "bnlearn")
def test_compare_has_a_status_for_each_outcome(capsys, monkeypatch):
    command = "compare data.csv --formula 'y ~ .' --test new.csv --model"
    assert run(f"{command} lda --json --recording r.json") == 0
    assert json.loads(capsys.readouterr().out)["status"] == "passed"
    assert run(f"{command} cg") == 3
    assert run(f"{command} forest") == 4
    assert run(f"{command} qda --recording r.json") == 2
    assert run(f"{command} lda --recording groups.csv --rerecord") == 2
    monkeypatch.setattr(pyrtree.LDA, "_lost_per_class", 0)
    assert run(f"{command} lda --recording r.json") == 1


@pytest.mark.usefixtures("no_r")
def test_compare_without_r_is_skipped():
    assert run("compare data.csv --formula 'y ~ .' --model lda") == 4
