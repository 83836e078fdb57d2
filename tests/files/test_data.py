import subprocess

import numpy as np
import pandas as pd
import pytest

from pyrtree import read_data, read_groups
from pyrtree.files.writing import as_csv

CLEAN = pd.DataFrame(
    {
        "class": ["a b", "None", "c,d"],
        "body mass": [1234.5, np.nan, -0.25],
        "n": [1, 2, 3],
        "smokes": [True, False, True],
    }
)
SAVED = {
    "clean": 'class,body mass,n,smokes\na b,1234.5,1,TRUE\nNone,,2,FALSE\n"c,d",-0.25,3,TRUE\n',
    "write.csv2": '"";"class";"body mass";"n";"smokes"\n"1";"a b";1234,5;1;TRUE\n'
    '"2";"None";NA;2;FALSE\n"3";"c,d";-0,25;3;TRUE\n',
    "write.table": '"class" "body mass" "n" "smokes"\n"x" "a b" 1234.5 1 TRUE\n'
    '"y" "None" NA 2 FALSE\n"z" "c,d" -0.25 3 TRUE\n',
    "spreadsheet": "\ufeff;;;;\r\nclass;body mass;n;smokes;\r\na b;1.234,5;1;TRUE;\r\n;;;;\r\n"
    "None;#N/A;2;FALSE;\r\nc,d;-0,25;3;TRUE;\r\n\r\n",
    "tabs": "class\tbody mass\tn\tsmokes\na b \t1,234.5\t1\tTrue\nNone\t\t2\tFalse\n"
    "c,d\t-.25\t3\tTrue",
    "trailing commas": "class, body mass, n, smokes\na b, 1234.5, 1, TRUE,\nNone, NA , 2, FALSE,\n"
    '"c,d", -2.5e-1, 3, TRUE,\n',
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "data.csv"

    return save


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_clean_frame(way, saved):
    frame = read_data(saved(SAVED[way])).reset_index(drop=True)
    pd.testing.assert_frame_equal(frame.fillna({"body mass": 0}), CLEAN.fillna({"body mass": 0}))


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        ("y;x\na;1.234\nb;2.500\n", "option decimal", {"decimal": ","}, [1234, 2500]),
        ('y,x\na,"1,234"\nb,7\n', "option decimal", {"decimal": "."}, [1234, 7]),
        ("y,x\na,1\nb,?\n", "option na", {"na": ["?"]}, [1, -1]),
        ("y,x\na,1\nb,none\n", "option factors", {"factors": "x"}, ["1", "none"]),
        ("X,x\n1,5\n2,6\n3,7\n", "option row_names", {"row_names": True}, [5, 6, 7]),
        ("My data\ny,x,z\na,1,1\nb,2,2\n", "option skip", {"skip": 1}, [1, 2]),
        ("My data\ny,x\na,1\nb,2\n", "option skip", {"skip": 1}, [1, 2]),
        ("My data,,\ny,x,z\na,1,1\nb,2,2\n", "option skip", {"skip": 1}, [1, 2]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    text, message, options, expected, saved
):
    with pytest.raises(ValueError, match=message):
        read_data(saved(text))
    assert [-1 if pd.isna(v) else v for v in read_data(saved(text), **options)["x"]] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("y,x\n", "no rows"),
        ("y,x\na,1\nb,2\nc\n", "Line 4 of data.csv has 1 cells"),
        ("y,x,x\na,1,2\n", "several columns named 'x'"),
        ('y,x\na,1\n"b,2\nc,3\n', "stray quote from line 3"),
        ("y;x;z\na;1,5;2.5\n", "one mark in the whole file"),
        ("1.5,2\n3.5,4\n", "Add a header"),
    ],
)
def test_a_broken_file_names_the_cause(text, message, saved):
    with pytest.raises(ValueError, match=message):
        read_data(saved(text))


@pytest.mark.parametrize("sep", ["§", '"', "\n", ";;"])
def test_an_unusable_separator_is_named(sep, saved):
    with pytest.raises(ValueError, match="sep must be one ASCII character"):
        read_data(saved("y§x\na§1\n"), sep=sep)


@pytest.mark.parametrize(("cell", "value"), [('"1,234.5"', 1234.5), (" NA ", -1), ("Inf", np.inf)])
def test_what_turns_up_late_in_a_column_is_read_too(cell, value, saved):
    start = "y,x\n" + '"two\nlines",0.1\n,\n\n' * 100
    frame = read_data(saved(f"{start}b,{cell}\n"))
    assert frame["x"].fillna(-1).tolist() == [0.1] * 100 + [value]
    assert frame["y"].tolist() == ["two\nlines"] * 100 + ["b"]
    with pytest.raises(ValueError, match="Line 402 of"):
        read_data(saved(f"{start}b\n"))


def test_infinity_is_a_number_in_every_spelling_that_r_reads(saved):
    frame = read_data(saved("y,x\na,inf\nb,-Infinity\na,Inf\nb,1.5\n"))
    assert frame["x"].tolist() == [np.inf, -np.inf, np.inf, 1.5]


def test_another_encoding_is_named_and_not_guessed(saved):
    path = saved("größe,y\n1,a\n", "cp1252")
    with pytest.raises(ValueError, match="option encoding"):
        read_data(path)
    assert list(read_data(path, encoding="cp1252")) == ["größe", "y"]


def test_new_rows_keep_the_training_datas_factors(saved):
    training = read_data(saved("visits,x\n1,1\n2+,2\n"))
    assert read_data(saved("visits,x\n1,1\n"), like=training).iloc[0].tolist() == ["1", 1]


@pytest.mark.live_r
def test_what_r_itself_writes(tmp_path):
    code = """
    a <- data.frame(f = factor(c("z", NA, 'a "b"'), c("z", 'a "b"')), x = c(0.1, NA, 3), k =
      c(1L, NA, 3L), l = c(TRUE, NA, FALSE), row.names = c("p", "q", "r"))
    a$o <- ordered(a$f)
    b <- a; saveRDS(a, "a.rds"); save(a, b, file = "two.RData"); saveRDS(list(1), "list.rds")
    write.csv(a, "1.txt"); write.csv2(a, "2.txt"); write.table(a, "3.txt")
    write.table(a, "4.txt", sep = "\\t", col.names = NA); write.table(a, "5.txt", sep = ",")
    write.table(a, "6.txt", dec = ","); write.csv(a, gzfile("7.txt.gz"))
    odd <- data.frame(day = as.Date("2020-01-02") + 0:2, f = addNA(a$f))
    odd$m <- I(cbind(u = 1:3, v = 4:6))
    odd$z <- scale(1:3); f <- function(x) x; fit <- lm(x ~ k, a)
    save(f, odd, fit, file = "odd.RData")
    """
    (tmp_path / "write.R").write_text(code)
    subprocess.run(["Rscript", "write.R"], cwd=tmp_path, check=True)
    frame = read_data(tmp_path / "a.rds")
    assert frame["f"].cat.categories.tolist() == ["z", 'a "b"']
    assert frame["o"].cat.ordered
    expected = {
        "p": ["z", 0.1, 1, True, "z"],
        "q": [None] * 5,
        "r": ['a "b"', 3, 3, False, 'a "b"'],
    }
    for each in (
        frame,
        read_data(tmp_path / "two.RData", name="b"),
        *map(read_data, tmp_path.glob("*.txt*")),
    ):
        assert each.astype(object).where(each.notna(), None).T.to_dict("list") == expected
    with pytest.raises(ValueError, match=r"'a', 'b'\. Choose one with the option name"):
        read_data(tmp_path / "two.RData")
    odd = read_data(tmp_path / "odd.RData").iloc[1].to_dict()
    assert odd == {"day": pd.Timestamp("2020-01-03"), "f": "<NA>", "m.u": 2, "m.v": 5, "z": 0}
    with pytest.raises(ValueError, match="holds no data frame"):
        read_data(tmp_path / "list.rds")


@pytest.mark.parametrize(
    "text",
    [
        "group,column\nG,a\nG,b\nH,b\n",
        "a;G\nb;G\nb;H\n",
        '"","gene","set"\n"1","a","G"\n"2","b","G"\n"3","b","H"\n',
    ],
)
def test_groups_come_in_either_order_with_or_without_a_header(text, saved):
    assert read_groups(saved(text), ["a", "b", "c"]) == {"G": ["a", "b"], "H": ["b"]}


def test_a_misspelt_first_column_is_not_taken_for_a_header(saved):
    with pytest.raises(ValueError, match="lists 'aa'"):
        read_groups(saved("G,aa\nG,b\n"), ["a", "b"])


def test_no_written_cell_is_a_formula():
    frame = pd.DataFrame({"=a": ["=1+1", "@x", " -cmd", "a;=b", "-1"], "n": [-1.5] * 5})
    lines = ["'=a,n", "'=1+1,-1.5", "'@x,-1.5", "' -cmd,-1.5", "a;'=b,-1.5", "-1,-1.5"]
    assert as_csv(frame).splitlines() == lines
