import json
from pathlib import Path

import numpy as np
import pytest

from nnlab.config.loading import load_config
from nnlab.storage.folder import read_report, scan_runs
from tests.records import make_run, sweep_extra


def rows_of(folder):
    """The cells of report.md's table rows."""
    lines = (folder / "report.md").read_text("utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_a_classification_worked_by_hand(tmp_path):
    folder = make_run(tmp_path, [0, 0, 0, 1, 2], [0, 0, 1, 1, 0], classes=[-1, 1], unseen=[7])
    test = read_report(folder)["test"]
    assert (test["n"], test["accuracy"]) == (5, 0.6)
    assert test["interval"] == pytest.approx([0.2307, 0.8824], abs=1e-4)  # R's prop.test
    assert test["confusion"] == [[2, 1, 0], [0, 1, 0], [1, 0, 0]]
    assert test["mistakes"] == [
        {"row": 5, "truth": "7", "prediction": "-1"},
        {"row": 3, "truth": "-1", "prediction": "1"},
    ]
    assert ["Score", "Train", "Validation", "Test", "Baseline"] in rows_of(folder)
    assert ["Accuracy", *["60.00%"] * 4] in rows_of(folder)
    assert ["Balanced accuracy", *["55.56%"] * 3, "33.33%"] in rows_of(folder)
    assert ["Macro F1", *["44.44%"] * 3, "25.00%"] in rows_of(folder)
    assert "95% interval 23.1% to 88.2%" in (folder / "report.md").read_text("utf-8")
    assert ["1", "1", "50.00%", "100.00%", "66.67%"] in rows_of(folder)
    assert ["7", "1", "–", "0.00%", "0.00%"] in rows_of(folder)
    assert ["-1", "2", "1", "0"] in rows_of(folder)
    predictions = "prediction,truth -1,-1 -1,-1 1,-1 1,1 -1,7"
    assert (folder / "predictions.csv").read_text().split() == predictions.split()


def test_a_regression_with_two_targets_and_weights(tmp_path):
    weights = {"(intercept)": [1.5, 0.0], "floor_area": [2.0, -3.25]}
    truth, predicted = [[0, 10], [2, 30]], [[1, 10], [1, 30]]
    folder = make_run(tmp_path, truth, predicted, targets=["a", "b"], weights=weights)
    assert read_report(folder)["weights"] == weights
    assert ["RMSE", "0.5", "0.5", "0.5", "5.5"] in rows_of(folder)
    assert ["R²", "0.5000", "0.5000", "0.5000", "0.0000"] in rows_of(folder)
    assert ["a", "1", "1", "0.0000"] in rows_of(folder)
    assert ["floor_area", "2", "-3.25"] in rows_of(folder)
    assert (folder / "predictions.csv").read_text().split()[:2] == [
        "prediction.a,prediction.b,truth.a,truth.b",
        "1.0,10.0,0.0,10.0",
    ]


def test_absent_sets_are_null(tmp_path):
    folder = make_run(tmp_path, [0], [0], classes="ab", validation=None, test=None)
    report = read_report(folder)
    assert (report["format"], report["validation"], report["test"]) == (2, None, None)
    assert not (folder / "predictions.csv").exists()


def test_the_files_open_without_nnlab(tmp_path):
    facts = {"support_vectors": np.int64(3), "gap": float("nan")}
    history = [{"epoch": 1, "train_loss": 0.5}, {"epoch": 2, "train_loss": 0.25, "extra": 1}]
    folder = make_run(tmp_path, [0], [0], classes="ab", facts=facts, history=history)
    report = json.loads((folder / "report.json").read_text(), parse_constant=pytest.fail)
    assert report["facts"] == {"support_vectors": 3, "gap": None}
    with np.load(folder / "model.npz", allow_pickle=False) as model:
        assert (model["format"], model["weights"][-1]) == (2, 999)
    assert (folder / "history.csv").read_text() == "epoch,train_loss,extra\n1,0.5,\n2,0.25,1\n"
    assert load_config(folder / "config.yaml") == load_config(report["config"])


def test_the_leaderboard_ranks_no_failure(tmp_path):
    points = [{"model.C": 1.0}, {"model.C": 10.0, "model.gamma": 0.5}, {"model.C": 100.0}]
    extra = sweep_extra(points, [0.5, 0.75, None], hints=["C is at the edge."])
    folder = make_run(tmp_path, [0], [0], classes="ab", extra=extra)
    assert read_report(folder)["best"] == points[1]
    assert ["1", "75.00%", "± 1.00%", "10", "0.5", "0.50", "2", "done"] in rows_of(folder)
    assert ["2", "50.00%", "± 0.00%", "1", "–", "0.50", "1", "done"] in rows_of(folder)
    assert ["–", "–", "–", "100", "–", "0.50", "3", "Diverged at epoch 3"] in rows_of(folder)
    assert "- C is at the edge." in (folder / "report.md").read_text("utf-8")


@pytest.mark.parametrize(
    "failing",
    ["model.npz", "outputs.npz", "config.yaml", "predictions.csv", "pictures.npz", "report.md"],
)
def test_a_run_that_lacks_any_file_is_not_finished(tmp_path, monkeypatch, failing):
    def replace(partial, path):
        if path.name == failing:
            raise OSError(28, "No space left on device")
        partial.rename(path)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OSError, match=failing):
        make_run(tmp_path, [0], [1], classes="ab")
    assert {run.status for run in scan_runs(tmp_path)} <= {"unfinished"}
