"""Training and then using a run, by command and from Python, on problems with known answers."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

import nnlab
from nnlab.cli.main import main

CENTRES = {"=1+1": (0, 0), "-1": (9, 0), "a|b": (0, 9)}


def command(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture(autouse=True)
def clusters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).normal(0, 0.3, (20, 2))
    lines = [f"{x + u},{y + v},{name}" for name, (x, y) in CENTRES.items() for u, v in noise]
    Path("train.csv").write_text("\n".join(["u,v,label", *lines]))
    Path("new.csv").write_text("v,u\n9,0\n0,0\n0,9\n")
    Path("svm.yaml").write_text("data: {path: train.csv, target: label}\nmodel: {type: svm}")


def test_train_prints_a_summary_and_where_the_report_is():
    result = command("train svm.yaml")
    (report,) = Path("results").glob("*/report.md")
    assert "Test accuracy: 100.00%, against the baseline's 33.33%" in result.stdout
    assert result.stdout.endswith(f"Report: {report}\n")
    assert result.output.count("The task is classification") == 1


def test_json_is_the_report_alone():
    printed = json.loads(command("train svm.yaml --json --out here --set model.C=3").stdout)
    folder = Path(printed.pop("run"))
    assert (folder.parent.name, printed["config"]["model"]["C"]) == ("here", 3)
    assert printed == nnlab.load(folder).report


def test_a_wrong_config_leaves_no_folder():
    assert "gamma" in command("train svm.yaml --set model.gama=1", status=2).stderr
    assert not list(Path().glob("results/*"))


def test_a_moved_run_predicts_without_its_data():
    shutil.move(nnlab.train("svm.yaml").path, "moved")
    Path("train.csv").unlink()
    assert command("predict moved new.csv").stdout == "prediction\na|b\n'=1+1\n-1\n"
    assert nnlab.load("moved").predict([[0, 0], [9, 0]]).tolist() == ["=1+1", "-1"]


def test_kept_columns_are_copied_as_spelt():
    nnlab.train("svm.yaml")
    Path("new.csv").write_text("ID,lot,v,u\n007,4.10,9.00,0\n,,,\n12345678901234567891,NA,0,9\n")
    command("predict latest new.csv --keep id --keep lot --keep v --out kept.csv")
    assert Path("kept.csv").read_text().splitlines() == [
        "ID,lot,v,prediction",
        "007,4.10,9.00,a|b",
        ",,,",
        "12345678901234567891,NA,0,-1",
    ]
    assert "no column key" in command("predict latest new.csv --keep key", status=2).stderr


@pytest.mark.parametrize("cells", [1, 10])
def test_predictions_written_in_blocks_stay_beside_their_rows(monkeypatch, cells):
    nnlab.train("svm.yaml")
    Path("new.csv").write_text("id,v,u\n,,\na,9,0\nb,0,0\n,,\n,,\nc,0,9\nd,9,0\ne,0,0\n,,\n")
    line = "predict latest new.csv --keep id --probabilities"
    whole = pd.read_csv(io.StringIO(command(line).stdout))
    monkeypatch.setattr("nnlab.cli.predict.CELLS_AT_ONCE", cells)
    command(f"{line} --out blocks.csv")
    pd.testing.assert_frame_equal(pd.read_csv("blocks.csv"), whole)
    assert "".join(whole["id"].fillna("-")).strip("-") == "ab--cde"


def test_predictions_and_mistakes_name_their_lines():
    Path("test.csv").write_text("Checked in May\nu,v,label\n9,0,-1\n0,0,\n0,9,-1\n")
    run = nnlab.train({"data": {"path": "train.csv", "test": "test.csv"}, "model": "svm"})
    assert [row["line"] for row in rows((run.path / "predictions.csv").read_text())] == ["3", "5"]
    assert run.report["test"]["mistakes"][0]["source"] == "line 5"
    refusal = command("train svm.yaml --set data.test=new.csv", status=2).stderr
    assert "nnlab predict latest" in refusal


def test_a_data_frame_works_wherever_a_file_does():
    frame = pd.read_csv("train.csv")
    run = nnlab.train({"data": {"path": frame[::2], "test": frame[1::2]}, "model": "svm"})
    assert (run.report["test"]["n"], run.report["test"]["accuracy"]) == (30, 1)
    assert run.evaluate(frame) == run.evaluate("train.csv")
    assert "given from Python" in command(["train", str(run.path / "config.yaml")], status=2).stderr


def test_the_prediction_has_the_highest_probability():
    command("train svm.yaml --set model.type=mlp")
    command("predict latest new.csv --outputs --out out/new.csv")
    predictions = rows(Path("out/new.csv").read_text())
    assert len(predictions) == 3
    for row in predictions:
        label = row.pop("prediction").lstrip("'")
        assert sum(map(float, row.values())) == pytest.approx(1, abs=1e-5)
        assert label in max(row, key=lambda name: float(row[name]))


def test_predict_does_not_overwrite_its_input():
    nnlab.train("svm.yaml")
    assert "overwrite" in command("predict latest new.csv --out ./new.csv", status=2).stderr
    assert Path("new.csv").read_text().startswith("v,u")


def test_evaluate_counts_errors_and_unseen_classes():
    nnlab.train("svm.yaml")
    Path("labelled.csv").write_text("u,v,label\n9,0,-1\n0,9,a|b\n0,9,-1\n0,0,other\n")
    scores = json.loads(command("evaluate latest labelled.csv --json").stdout)
    assert (scores["n"], scores["accuracy"]) == (4, 0.5)
    assert "50.00%" in command("evaluate latest labelled.csv").stdout
    assert "label" in command("evaluate latest new.csv", status=2).stderr


@pytest.mark.parametrize(
    ("arrays", "message"), [({"format": 1}, "is damaged"), ({"format": 3}, "Upgrade nnlab")]
)
def test_a_model_that_cannot_be_used_says_why(arrays, message):
    np.savez(nnlab.train("svm.yaml").path / "model.npz", **arrays)
    assert message in command("predict latest new.csv", status=2).stderr


def test_pictures_are_named_beside_their_predictions():
    halves = np.zeros((2, 8, 8), np.uint8)
    halves[0, :4], halves[1, 4:] = 255, 255
    np.savez("halves.npz", x=np.tile(halves, (10, 1, 1)), y=["top", "bottom"] * 10)
    nnlab.train({"data": "halves.npz", "model": {"type": "svm"}})
    Image.fromarray(halves[0]).save("a.png")
    Image.fromarray(halves[1]).save("b.jpg")
    assert rows(command("predict latest b.jpg a.png").stdout) == [
        {"file": "b.jpg", "prediction": "bottom"},
        {"file": "a.png", "prediction": "top"},
    ]


@pytest.mark.parametrize(
    ("target", "expected"), [("y", [201, -1]), (["y", "z"], [[201, -99.5], [-1, 1.5]])]
)
def test_regression_gives_a_column_for_each_target(target, expected):
    lines = [f"{x},{2 * x + 1},{0.5 - x}" for x in np.linspace(0, 1, 30)]
    Path("line.csv").write_text("\n".join(["x,y,z", *lines]))
    data = {"path": "line.csv", "target": target, "drop": ["z"] if target == "y" else []}
    run = nnlab.train({"data": data, "model": {"type": "linear"}})
    assert run.predict([[100], [-1]]) == pytest.approx(np.array(expected))
    assert run.report["weights"]["x"][0] == pytest.approx(2)


def test_a_sweep_from_python_returns_its_winner():
    space = {"model.gamma": [1.0, 1e6]}
    data = {"path": "train.csv", "target": "label"}
    run = nnlab.sweep(
        {"data": data, "model": {"type": "svm"}, "sweep": {"space": space}}, workers=1
    )
    assert run.report["best"] == {"model.gamma": 1.0}
    assert run.predict([[0, 9]]).tolist() == ["a|b"]
    assert "Leaderboard" in Path(command("report latest").stdout.strip()).read_text()
