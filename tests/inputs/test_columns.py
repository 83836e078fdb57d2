import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from pyrtree import LDA, GroupTreeClassifier, PenalizedLDA
from tests.helpers import assert_close, gaussian_classes, mixed_frame

X, y = mixed_frame()
EXPECTED = LDA().fit(X, y).predict_proba(X)

SAME_DATA = {
    "objects": X.astype(object),
    "object array": X.to_numpy(),
    "nested lists": X.to_numpy().tolist(),
    "nullable": X.convert_dtypes(),
    "integer labels": X.set_axis(range(10, 16), axis=1),
    "odd index": X.set_axis(np.arange(len(X))[::-1] % 7),
    "unused level": X.assign(dose=X["dose"].cat.add_categories("none")),
    "integer levels": X.assign(dose=X["dose"].cat.rename_categories([30, 2, 10])),
    "arrow": pa.Table.from_pandas(X),
    "arrow dtypes": pa.Table.from_pandas(X).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame(X.to_dict("list")).cast(
        {"dose": pl.Enum(["low", "mid", "hi"]), "town": pl.Categorical}
    ),
}


@pytest.mark.parametrize("form", SAME_DATA)
def test_each_form_of_the_data_gives_the_same_model(form):
    assert_close(LDA().fit(SAME_DATA[form], y).predict_proba(SAME_DATA[form]), EXPECTED)


def test_dummies_are_named_and_follow_the_declared_levels():
    numbers = ["age", "body mass", "größe"]
    assert LDA().fit(X, y).coefficients().index.tolist() == [
        *numbers, "town[Oslo]", "town[Rennes]", "dose[mid]", "dose[hi]", "smokes[True]"
    ]  # fmt: skip
    assert len(PenalizedLDA().fit(X, y).coefficients()) == 3 + 3 + 3 + 1


@pytest.mark.parametrize(
    "new",
    [
        X.iloc[:, ::-1],
        X.assign(spare=pd.Timestamp("2020-01-01")),
        X.assign(dose=X["dose"].cat.reorder_categories(["hi", "low", "mid"])),
        X.assign(dose=X["dose"].astype(str), town=X["town"].astype("category")),
        X.assign(smokes=X["smokes"].astype(int)),
        X.to_numpy(),
    ],
    ids=["reordered", "extra", "releveled", "retyped", "ones and zeros", "array"],
)
def test_new_rows_are_read_by_name_and_level(new):
    model = LDA().fit(X, y)
    assert_close(model.predict_proba(new), EXPECTED)
    assert_close(model.predict_proba(new[:1]), EXPECTED[:1])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (X.assign(age=X["age"].where(X.index != 3, np.inf)), "infinite.*'age'"),
        (X.assign(age=X["age"] * 1e200), "beyond.*'age'"),
        (X.assign(town=X["town"].mask(X.index == 3)), "missing.*'town'"),
        (X.assign(age=X["age"].astype(str)), "'age' holds numbers stored as text"),
        (X.assign(age=["1,5", "2,5"] * 100), "'age' holds numbers stored as text"),
        (X.assign(age=X["age"].astype(str).where(X.index != 3, "?")), r"'age'.*beside '\?'"),
        (X.assign(age=X["age"].astype(object).where(X.index != 3, "?")), "'age' mixes text"),
        (X.assign(key=[f"p{i}" for i in X.index]), "'key' looks like an identifier"),
        (X.assign(day=pd.Timestamp("2020-01-01")), "'day' holds Timestamp"),
        (X.assign(age=X["age"] * 1j), "'age' holds complex"),
        (X.rename(columns={"town": "age"}), "several columns named 'age'"),
        (X.iloc[:, :0], "empty"),
        (sparse.eye(len(X)), "[Ss]parse"),
    ],
)
def test_bad_columns_are_named(bad, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LDA().fit(bad, y)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (X.drop(columns="town"), "lacks.*'town'"),
        (X.assign(town="Paris"), "'town'.*'Paris'"),
        (X.assign(age="old"), "'age' held numbers"),
        (X.to_numpy()[:, :4], "4 features"),
    ],
)
def test_bad_new_rows_are_named(new, message):
    with pytest.raises(ValueError, match=message):
        LDA().fit(X, y).predict(new)


def test_a_tree_takes_an_unseen_level_as_missing():
    model = GroupTreeClassifier({"town": ["town"]}, pruning=None).fit(X, y)
    with pytest.warns(UserWarning, match="'town'.*'Paris'") as caught:
        unseen = model.apply(X.assign(town="Paris"))
    assert [warning.filename for warning in caught] == [__file__]
    assert (unseen == model.apply(X.assign(town=None))).all()


def test_columns_outside_every_group_are_never_read():
    cluttered = X.assign(key=[f"p{i}" for i in X.index], day=pd.Timestamp("2020"), far=np.inf)
    model = GroupTreeClassifier({"a": ["age", "town"]}, pruning=None)
    expected = model.fit(X, y).apply(X)
    assert (model.fit(cluttered, y).apply(X[["town", "age"]]) == expected).all()


def test_every_kind_of_missing_value_is_missing():
    values, labels = gaussian_classes()
    is_missing = np.random.default_rng(0).random(values.shape) < 0.1
    frame = pd.DataFrame(values).mask(is_missing)
    model = GroupTreeClassifier([0, 0, 1, 1, 1], pruning=None)
    expected = model.fit(frame, labels).apply(frame)
    as_none = frame.astype(object).where(~is_missing, None)
    for form in (np.ma.array(values, mask=is_missing), frame.astype("Float64"), as_none):
        assert (model.fit(form, labels).apply(form) == expected).all()
