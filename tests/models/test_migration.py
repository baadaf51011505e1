"""Models of each format predict what they did when they were saved. `version_1/record.py` shows how to add one."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from derive import Model

FIXTURES = sorted(Path(__file__).parent.glob("version_*/*.json"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_a_saved_model_keeps_its_meaning_also_when_saved_again(tmp_path, path):
    fixture = json.loads(path.read_text(encoding="utf-8"))
    (tmp_path / "old.json").write_text(json.dumps(fixture["model"]))
    opened = Model.load(tmp_path / "old.json")
    opened.save(tmp_path / "new.json")
    for model in (opened, Model.load(tmp_path / "new.json")):
        assert model.loss == fixture["model"]["loss"]
        assert {name: values.tolist() for name, values in model.params.items()} == fixture["model"]["parameters"]
        for method, expected in fixture["outputs"].items():
            compare = assert_array_equal if model.labels and method == "predict" else assert_allclose
            compare(getattr(model, method)(**fixture["inputs"]), expected)
