import shutil
from pathlib import Path

import pytest

import nnlab
from nnlab.config.loading import load_config

IRIS = Path(__file__).parents[2] / "data/iris.csv"


@pytest.fixture
def run(tmp_path):
    (data := tmp_path / "project/däta #1").mkdir(parents=True)
    for name in ("train.csv", "test.csv"):
        shutil.copy(IRIS, data / name)
    config = {"data": {"path": data / "train.csv", "test": data / "test.csv"}, "model": "linear"}
    return nnlab.train(config, tmp_path / "project/results")


def test_a_runs_config_trains_after_the_project_has_moved(run, tmp_path):
    (tmp_path / "deeper").mkdir()
    moved = (tmp_path / "project").rename(tmp_path / "deeper/renamed")
    again = nnlab.train(moved / "results" / run.path.name / "config.yaml", tmp_path)
    assert again.report["test"] == run.report["test"]


def test_a_run_that_moves_alone_keeps_to_its_own_data(run, tmp_path):
    other = shutil.copytree(tmp_path / "project", tmp_path / "other")
    config = load_config(other / "results" / run.path.name / "config.yaml")
    assert config.data.path == run.report["config"]["data"]["path"]


def test_a_path_that_was_edited_is_not_replaced(run, tmp_path):
    file = run.path / "config.yaml"
    file.write_text(file.read_text("utf-8").replace("train.csv", "typo.csv", 1), "utf-8")
    with pytest.raises(nnlab.InputError, match=r"typo\.csv"):
        nnlab.train(file, tmp_path)
