"""`nnlab export`: what it says, what it refuses, and which files it replaces."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest

import nnlab
from nnlab.export import file
from nnlab.features.pretrained import Pretrained
from nnlab.storage.archives import write_arrays
from tests.export.exporting import EXAMPLES, assert_same_predictions, export, visits

TABLE, VALUES = visits()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.assign(cost=VALUES).to_csv("visits.csv", index=False)
    return nnlab.train({"data": {"path": "visits.csv", "target": "cost"}, "model": "svm"})


def test_it_names_the_inputs_and_outputs(run):
    assert export(run, Path("new/model.onnx")).stderr.splitlines() == [
        f"Wrote {Path('new/model.onnx')}",
        "Inputs as float64: dose, age",
        "Inputs as text: city, ward",
        "Inputs as float64 days since 1970: seen",
        "Outputs: prediction",
    ]


def test_the_manuals_examples(run):
    assert export(run, "visits.onnx").exit_code == 0
    exec(EXAMPLES[1] + EXAMPLES[2], names := {})
    np.testing.assert_allclose(names["prediction"], run.predict("visits.csv"), atol=1e-6)
    iris = nnlab.train({"data": "iris", "model": "svm"})
    assert "float32 rows of Sepal.Length, Sepal.Width" in export(iris, "iris.onnx").stderr
    exec(EXAMPLES[0], names)
    assert names["prediction"].tolist() == ["setosa", "virginica"]


def test_only_an_earlier_export_or_an_empty_file_is_replaced(run):
    onnx.save(onnx.ModelProto(ir_version=8, producer_name="pytorch"), "theirs.onnx")
    for path in [*Path().glob("*.*"), *run.path.iterdir()]:
        before, result = path.read_bytes(), export(run, path)
        assert result.exit_code == 2 and f"would overwrite {path}" in result.stderr
        assert path.read_bytes() == before
    Path("model.onnx").touch()
    assert [export(run, "model.onnx").exit_code for _ in range(2)] == [0, 0]


def test_weights_too_large_for_the_file_go_beside_it(run, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "MOST_BYTES", 1000)
    (data := Path("model.onnx.data")).write_text("mine")
    assert export(run, "model.onnx").exit_code == 2 and data.read_text() == "mine"
    data.unlink()
    assert f"and {data}, which must stay beside it" in export(run, "model.onnx").stderr
    assert_same_predictions(run, TABLE, tmp_path)
    assert data.stat().st_size > run.predictor.model.points.centred.nbytes


def test_a_pretrained_step_is_refused_by_name(tmp_path):
    x = np.random.default_rng(0).integers(256, size=(20, 1, 4, 4), dtype=np.uint8)
    run = nnlab.train({"data": {"x": x, "y": np.arange(20) % 2}, "model": "linear"}, tmp_path)
    pipeline = replace(run.predictor.pipeline, embedding=Pretrained("some/model", "1", 8, 0, 255))
    write_arrays(run.path / "model.npz", replace(run.predictor, pipeline=pipeline).to_arrays())
    result = export(run, tmp_path / "model.onnx")
    assert result.exit_code == 2 and "`pretrained` cannot be exported" in result.stderr
    assert not (tmp_path / "model.onnx").exists()


def test_without_onnx_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    result = export(run, "model.onnx")
    assert result.exit_code == 2 and "pip install onnx" in result.stderr


@pytest.mark.parametrize("model", ["svm", {"type": "blend", "members": [{"model": "linear"}]}])
def test_a_column_with_more_digits_than_float32_keeps_them(model, tmp_path):
    table = TABLE[["dose", "age"]].assign(mass=1.7e9 + 500 * VALUES)
    run = nnlab.train({"data": {"x": table, "y": VALUES, "time": "none"}, "model": model}, tmp_path)
    assert "float64 rows of dose, age, mass" in export(run, tmp_path / "model.onnx").stderr
    assert_same_predictions(run, table, tmp_path)


def test_years_and_a_large_constant_stay_in_float32(tmp_path):
    x = np.column_stack([VALUES, 2020 + (VALUES > 1), np.full(len(VALUES), 1e6)])
    run = nnlab.train({"data": {"x": x, "y": VALUES}, "model": "svm"}, tmp_path)
    assert_same_predictions(run, x, tmp_path)
