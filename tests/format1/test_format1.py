"""Run folders of format 1, on made-up data. Every release must open them; never write them anew.

Release 0.1.0 made them, and `outputs.npz`, which holds each model's outputs for its test rows.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import nnlab
from nnlab.cli.main import main
from nnlab.storage.archives import write_arrays

HERE = Path(__file__).parent
RUNS = sorted(report.parent for report in HERE.glob("*/report.json"))
TEST_ROWS = {"colour": "colour.npz", "images": "images.npz", "table": "table.csv"}


def rows_of(folder):
    return HERE / TEST_ROWS[folder.name.split("-")[0]]


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_an_old_model_gives_the_outputs_that_it_did(folder):
    expected = np.load(HERE / "outputs.npz")[folder.name]
    outputs = nnlab.load(folder).outputs(rows_of(folder))
    assert_allclose(outputs, expected, rtol=0, atol=1e-4 * np.ptp(expected))


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_an_old_run_predicts_what_it_did_and_makes_its_report(folder, tmp_path):
    run = nnlab.load(folder)
    predicted = run.predict(rows_of(folder))
    with (folder / "predictions.csv").open() as file:
        written = [row["prediction"] for row in csv.DictReader(file)]
    assert len(set(written)) > 1
    if run.report["task"] == "regression":
        assert predicted == pytest.approx(list(map(float, written)), rel=1e-4)
    else:
        assert list(map(str, predicted)) == written
    page = tmp_path / "report.html"
    assert CliRunner().invoke(main, ["report", str(folder), "--out", str(page)]).exit_code == 0
    assert run.report["data"]["fingerprint"] in page.read_text("utf-8")


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_an_old_model_can_be_saved_in_todays_format(folder, tmp_path):
    old = nnlab.load(folder)
    shutil.copy(folder / "report.json", tmp_path)
    write_arrays(tmp_path / "model.npz", old.predictor.to_arrays())
    assert_array_equal(nnlab.load(tmp_path).outputs(rows_of(folder)), old.outputs(rows_of(folder)))


def test_old_runs_are_listed():
    listed = CliRunner().invoke(main, ["list", "--results", str(HERE)]).stdout
    assert len(RUNS) == 15
    assert all(folder.name in listed for folder in RUNS)
    assert "unreadable" not in listed
