"""A table as a spreadsheet saves it reads like a clean one, or the message names the cause."""

import csv
import io

import numpy as np
import polars as pl
import pytest

from derive import DeriveError
from derive.models.tables import Table, as_csv

CLEAN = "a,b,y\n1.5,2,u\n-3,4,v\n"


@pytest.fixture
def table(tmp_path):
    def write(content, name="table.csv", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Table(tmp_path / name, **options)

    return write


def read(table):
    return table.numbers(["a", "b"]).tolist(), table.target("y").tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Results, of 2020\n\n" + CLEAN.replace(",", ";"),
        'Results,,\r\n"two\r\nlines",,\r\n\r\n,,\r\n' + CLEAN.replace("\n", "\r\n"),
        "\n\na,b,y\n\n1.5,2,u\n,,\n-3,4,v\n\n\n",
        ",a,b,y,\n0,1.5,2,u,\n1,-3,4,v,",
        ' a ,"b",y\n\u00a01.5 ,"2", u\n−3,4e0,v \n',
        'a,b,y,note\n1.5,2,u,"one, ""two""\nthree"\n-3,4,v,\n',
        '"Title, on\ntwo lines"\n' + CLEAN,
        "a,b,y\r\n1.5,2,u\n-3,4,v\r",
        "a,b,y\n  \n1.5,2,u\n\u00a0\n , \n-3,4,v\n\t",
        'a,b,y\n"","",""\n1.5,2,u,\n-3,4,v,\n',
        'a, "b", y, note\n1.5, 2, "u", "one, two"\n-3, 4, "v", ""\n',
        'a,b,y\n"1.5" ,"2"  ,"u" \n-3,4,"v" ',
        '"Iris" data\n' + CLEAN,
        pytest.param(f"a,b,y,note\n1.5,2,u,{'long ' * 30000}\n-3,4,v,\n", id="long"),
        "note,a,b,y\n#1,1.5,2,u\n'2,-3,4,v\n",
    ],
)
def test_layouts(table, content):
    assert read(table(content)) == ([[1.5, 2], [-3, 4]], ["u", "v"])


def test_what_is_left_out_is_noted(table):
    found = table("Title\n,a,y\n0,1,2\n1,3,4\n")
    assert found.others(["y"]) == ["a"]
    assert found.notes == ["row 1 stands above the header, and is left out", "column 1 has no name, and is left out"]


@pytest.mark.parametrize(
    ("cells", "decimal"), [("1.234,5;0,25", ","), ("1\u00a0234,5;0,25", ","), ("1,234.5;0.25", ".")]
)
def test_a_named_decimal_mark(table, cells, decimal):
    assert table(f"a;b\n{cells}\n", decimal=decimal).numbers(["a", "b"]).tolist() == [[1234.5, 0.25]]


def test_truth_values_are_numbers_as_features_and_classes_as_a_target(table, tmp_path):
    pl.DataFrame({"a": [True, False], "b": [2, 3], "y": [False, True]}).write_parquet(tmp_path / "table.parquet")
    for found in (Table(tmp_path / "table.parquet"), table("a,b,y\nTRUE,2,false\nFALSE,3,true\n")):
        assert read(found) == ([[1, 2], [0, 3]], ["false", "true"])


def test_a_null_in_parquet(tmp_path):
    pl.DataFrame({"a": [1.0, None], "b": [2, 3], "y": ["u", "v"]}).write_parquet(tmp_path / "table.parquet")
    with pytest.raises(DeriveError, match="row 2, column 'a': the cell is empty"):
        read(Table(tmp_path / "table.parquet"))


@pytest.mark.parametrize("name", ["t[1].csv", "it's.csv", "a=9/t.csv", "t.csv.gz"])
def test_a_path_is_only_a_path(table, name):
    table("a,b,y\n0,0,w\n", "t1.csv")
    assert read(table(CLEAN, name)) == read(table(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\na,b,y\n\n1,2,u\n3,,v\n", "row 5, column 'b': the cell is empty"),
        (CLEAN + "5,n/a,u\n", "row 4, column 'b': 'n/a' is not a finite number"),
        (CLEAN + "1e999,1,u\n", "row 4, column 'a': '1e999' is not a finite number"),
        (CLEAN + "5,6,\n", "row 4, column 'y': the cell is empty"),
        (CLEAN + "5,6\n", "row 4: it has 2 cells, but the header has 3"),
        ("a,b,y\n1,2,u\n" + "3,5,4,v\n" * 3, "row 3: it has 4 cells.*decimal comma"),
        (CLEAN + "5,6,u\n" * 300 + "5,6,u,7\n", "row 304: it has 4 cells"),
        (CLEAN + '5,6,"u\n7,8,v\n', "cannot read"),
        (CLEAN + "a,b,y\n", "row 4, column 'a': 'a' is not"),
        ("a;b;y\n1,5;2;u\n", "row 2, column 'a': '1,5' has a decimal comma"),
        ("a;b;y\n950;2;u\n1.500;3;v\n", "row 3, column 'a': '1.500' has a decimal comma or a thousands separator"),
        ("a,b,y\n1,2,3\n1,2,high\n", "row 3, column 'y': 'high' is not a finite number"),
        ("a,b,y\n1,2,high\n1,2,3\n", "row 2, column 'y': 'high' is not a finite number"),
        ("a,b,y\n1,2,5%\n1,2,6%\n", "'5%' is not a finite number"),
        (CLEAN + "5,6,NA\n", "row 4, column 'y': 'NA' looks like a missing value"),
        (CLEAN + "5,6,U\n", "'U' looks like another spelling of 'u'"),
        ("a,b,y\n" + "".join(f"1,2,id{k}\n" for k in range(30)), "30 different texts"),
        ("a,b,Y\n1,2,u\n", "no column 'y'; did you mean 'Y'"),
        ("a,b,a,y\n1,2,3,u\n", "2 columns are named 'a'"),
        ("a,b,y\n", "no rows"),
        ("", "empty"),
        (CLEAN.encode("utf-16-le"), "not text in a known encoding"),
        (b"PK\x03\x04 and no more", "as a workbook"),
        (CLEAN + '5,6,"u\n7,8,"v\n', "row 4: .* is a quote left open"),
        (CLEAN + "1_000,6,u\n", "'1_000' is not a finite number"),
        ("a,b,y\n1,2,1_12\n1,2,11_2\n", "'1_12' is not a finite number; if it is a class"),
        (b"PAR1 and no more", "cannot read"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_refusals(table, content, message):
    with pytest.raises(DeriveError, match=message):
        read(table(content))


def test_doubtful_labels_can_be_insisted_on(table):
    assert table("a,y\n1,1\n2,2+\n3,NA\n").target("y", is_classes=True).tolist() == ["1", "2+", "NA"]


def test_rows_that_stray_quotes_swallow_are_noted(table):
    found = table('a,note\n1,"\n2,x\n3,"\n4,x\n')
    assert found.numbers(["a"]).tolist() == [[1], [4]]
    assert found.notes == ["row 2 has quotes around 3 lines that look like rows; they are one cell"]


def test_a_row_of_totals(table):
    found = table("name,a\n" + "".join(f"n{k},{k}\n" for k in range(6)) + "Total,15\n")
    with pytest.raises(DeriveError, match="row 8: it is the total"):
        found.refuse_totals(found.numbers(["a"]))


def test_written_text_is_never_a_formula():
    text = as_csv(["@name", "n"], [np.array(["=1+1", " -x", "a\r=b", "plain"]), np.array([-1, 0.1, 1 / 3, 2])])
    rows = list(csv.reader(io.StringIO(text, newline="")))
    assert [row[0] for row in rows] == ["'@name", "'=1+1", "' -x", "a\n=b", "plain"]
    assert [float(row[1]) for row in rows[1:]] == [-1, 0.1, 1 / 3, 2]
