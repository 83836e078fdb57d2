import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import pyrtree
from pyrtree.short_names import SHORT_NAMES
from tests.helpers import gaussian_classes, mixed_frame

MARKUP = "<script>alert(1)</script>"


@pytest.mark.parametrize("name", SHORT_NAMES)
def test_every_model_has_text_html_and_tables_in_which_names_stay_text(name):
    X, y = mixed_frame()
    data = X.add_prefix(MARKUP).assign(y=MARKUP + pd.Series(y))
    found = pyrtree.summary(pyrtree.fit("y ~ .", data, name))
    text, page = repr(found), found._repr_html_()
    assert text.startswith(f"{SHORT_NAMES[name]}: 200 rows, 6 columns, 2 classes\nFormula: y ~ .")
    assert f"{MARKUP}town" in text
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;town" in page
    assert len(found.tables) == page.count("<table") >= 2


def test_a_long_table_is_cut_in_print_but_whole_as_a_frame():
    model = pyrtree.LDA().fit(*gaussian_classes(300, 40))
    found = pyrtree.summary(model)
    assert "Coefficients (the first 30 of 40)" in repr(found)
    pd.testing.assert_frame_equal(found["Coefficients"], model.coefficients())
    with pytest.raises(KeyError, match="The tables are"):
        found["Other"]


def test_a_model_must_be_fitted():
    with pytest.raises(NotFittedError):
        pyrtree.summary(pyrtree.CARTClassifier())
