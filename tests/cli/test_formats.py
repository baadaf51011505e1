"""However a table is saved, `derive train` fits the same model, and `derive predict` stays level with its rows."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from derive import Model
from derive.cli import main

NAMES = [["T", "t", "größe"], ["µg/m³", "a.b", 'say "x", y'], ["Prix €", "PRIX €", "n;m"]]
CLASSES = [["süß", "herb"], ["3.1", "3.10"], ["1_12", "11_2"], ["007", "7"], ["a, b", 'c "d"'], ["1e3", "1000"]]
WRITERS = {
    "utf-8": lambda frame, path: frame.to_csv(path),
    "windows": lambda frame, path: frame.to_csv(path, index=False, encoding="cp1252", lineterminator="\r\n"),
    "unicode": lambda frame, path: frame.to_csv(path, index=False, encoding="utf-16", sep="\t"),
    "quoted": lambda frame, path: frame.to_csv(path, encoding="utf-8-sig", sep=";", quoting=csv.QUOTE_ALL),
    "workbook": lambda frame, path: frame.to_excel(path, engine="openpyxl", startrow=2, startcol=1),
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=7),
    "named index": lambda frame, path: frame.rename_axis("id").astype({"y": "category"}).to_parquet(path),
}


@pytest.fixture
def derive(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def train(derive, loss, *options):
    status, _, errors = derive("train", loss, "table", "--target", "y", "-o", "m.json", *options)
    assert status == 0, errors
    return Model.load("m.json")


@pytest.mark.parametrize(("seed", "kind"), list(enumerate([*WRITERS] * 3)))
def test_every_format_trains_the_least_squares_model(derive, kind, seed):
    random = np.random.default_rng(seed)
    names, labels = NAMES[seed % 3], sorted(CLASSES[seed % 6])
    x, classes = random.normal(size=(20, 3)) * 10.0 ** random.integers(-2, 3, 3), random.permutation(20) % 2
    frame = pd.DataFrame(x, random.permutation(99)[:20], names).assign(y=np.take(labels, classes))
    with open("table", "wb") as file:
        WRITERS[kind](frame, file)
    model, design = train(derive, "adaline", "--classes"), np.column_stack([x, np.ones(20)])
    weights = np.linalg.lstsq(design, 2 * classes - 1)[0]
    assert (model.columns["x"], list(model.labels)) == (names, labels)
    assert_allclose([*model.params["w"], model.params["b"]], weights, atol=1e-9)
    rows = list(csv.reader(io.StringIO(derive("predict", "m.json", "table")[1])))
    assert rows == [["y"], *([labels[int(score > 0)]] for score in design @ weights)]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["-1", "+1"], ("-1", "+1")),
        (["02", "10"], ("02", "10")),
        (["9.50", "10.00"], ("9.50", "10.00")),
        (["0.0", "1.0"], (0.0, 1.0)),
        (["1", "1.5"], (1, 1.5)),
    ],
)
def test_numeric_classes_keep_their_spelling_and_their_order(derive, cells, labels):
    Path("table").write_text("x,y\n" + "".join(f"{x},{cells[k]}\n" for x, k in [(0, 0), (2, 0), (1, 1), (3, 1)]))
    assert train(derive, "logistic").labels == labels
    assert derive("predict", "m.json", "table")[1].split()[1:] == cells[:1] + cells[::-1] + cells[1:]


@pytest.mark.parametrize("other", ["3.9", "3.1"])
def test_two_spellings_of_a_number_are_not_merged(derive, other):
    Path("table").write_text(f"x,y\n1,3.1\n2,{other}\n3,3.10\n")
    status, _, errors = derive("train", "logistic", "table", "--target", "y")
    assert status == 2
    assert "row 4, column 'y': '3.10' looks like another spelling of '3.1'; if it is a class, pass --classes" in errors


def test_stored_numbers_have_no_spelling(derive):
    pd.DataFrame({"x": [0, 1, 2, 3], "y": [0.0, -0.0, 1e15, 1e15]}).to_parquet("table")
    assert train(derive, "adaline", "--classes").labels == (0, 10**15)


def test_a_model_of_version_1_predicts_its_numbers(derive):
    fields = {"format": "derive model", "version": 1, "loss": r"L(w) = \sum_{j=1}^M (d_j - w^\top x_j)^2"}
    fields |= {"target": "d", "features": "x", "columns": {"x": ["__index_level_0__"], "d": ["y"]}, "constants": {}}
    fields |= {"intercept": False, "maximize": False, "labels": [-2.0, 3.1], "codes": [-1, 1], "parameters": {"w": [1]}}
    Path("m.json").write_text(json.dumps(fields))
    pd.DataFrame({"z": [0, 0, 0]}, [5, -1, 2]).to_parquet("table")
    assert derive("predict", "m.json", "table")[1].split() == ["y", "3.1", "-2.0", "3.1"]


@pytest.mark.parametrize("seed", range(8))
def test_predictions_are_level_with_the_rows(derive, seed):
    random = np.random.default_rng(seed)
    Model.train("adaline", {"x": [0, 1]}, [0, 2]).save("m.json")
    forms = ["{}", "", '""'] if seed % 2 else ["{},a", '{},5" pipe', '{},"two\nlines, ""x"""', "", "  ", ","]
    lines = [random.choice(forms).format(k) for k in range(15)] + [forms[0].format(15)]
    Path("table").write_text("\n".join(["x" if seed % 2 else "x,note", *lines, ""]))
    output = derive("predict", "m.json", "table")[1]
    for skip in (True, False):  # as a library reads them, and as a spreadsheet does
        given, predicted = (
            pd.read_csv(file, skip_blank_lines=skip, skipinitialspace=True) for file in ("table", io.StringIO(output))
        )
        assert_allclose(predicted.d, 2 * given.x, atol=1e-12)


def test_a_first_row_of_data_is_not_taken_for_a_header(derive):
    Model.train("adaline", np.eye(3)[:, :2], [1, 2, 3]).save("m.json")
    Path("table").write_text("1.5,2\n3,4\n")
    assert "row 1: it holds numbers" in derive("predict", "m.json", "table")[2]
    Path("table").write_text("0,1\n0,0\n")
    assert float(derive("predict", "m.json", "table")[1].split()[1]) == pytest.approx(3)


def test_one_column_with_decimal_commas(derive):
    Model.train("adaline", {"x": [0, 1]}, [0, 2]).save("m.json")
    Path("table").write_text("x\n1,5\n2\n2,5\n")
    assert "row 2, column 'x': '1,5' has a decimal comma" in derive("predict", "m.json", "table")[2]
    assert_allclose(np.float64(derive("predict", "m.json", "table", "--decimal", ",")[1].split()[1:]), [3, 4, 5])


def test_another_encoding(derive):
    Path("table").write_text("x,y\n1,řeč\n2,kůň\n", encoding="cp1250")
    assert "is read as windows-1252" in derive("train", "adaline", "table", "--target", "y")[2]
    assert train(derive, "adaline", "--encoding", "cp1250").labels == ("kůň", "řeč")


def test_another_sheet(derive):
    with open("table", "wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame({"about": ["a line"]}).to_excel(book, sheet_name="Cover", index=False)
        pd.DataFrame({"x": [0.5, "1,5"], "y": [1, 4]}).to_excel(book, sheet_name="Data", index=False)
    assert "'Cover', 'Data' is read; --sheet" in derive("train", "adaline", "table", "--target", "y")[2]
    assert_allclose(train(derive, "adaline", "--sheet", "Data", "--decimal", ",").params["w"], [3])
