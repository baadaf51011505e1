"""Models that derive 0.2.0 saved predict what they did then. `version_1/record.py` makes the fixtures."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from derive import Model

FIXTURES = sorted(Path(__file__).with_name("version_1").glob("*.json"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_a_version_1_model_keeps_its_meaning_also_when_saved_again(tmp_path, path):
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
