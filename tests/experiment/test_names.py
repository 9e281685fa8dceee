from pathlib import Path

import pytest

import nnlab
from nnlab.config.loading import load_config

CONFIG = "data: iris\nmodel: svm\nsweep: {space: {model.C: [1, 10]}}\n"


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(file, text=CONFIG):
    Path(file).write_text(text, "utf-8")
    return file


@pytest.mark.parametrize(
    ("file", "line", "name", "folder"),
    [
        ("wide.v2.yaml", "", "wide.v2", "iris-svm-wide.v2-2"),
        ("wide.yaml", "name: ../C = 1/2", "../C = 1/2", "iris-svm-C-1-2-2"),
        ("wide.yaml", "name: 0.10", "0.10", "iris-svm-0.10-2"),
        ("wide.yaml", "name: none", None, "iris-svm-2"),
        ("svm.yaml", "", "svm", "iris-svm-2"),
    ],
)
def test_a_run_carries_the_name_of_its_config(file, line, name, folder):
    run = nnlab.train(written(file, CONFIG + line))
    assert run.path.name.startswith(folder) and run.path.parent == Path("results").absolute()
    assert run.report["config"]["name"] == load_config(run.path / "config.yaml").name == name


def test_a_name_changes_no_result():
    one, other = (nnlab.sweep(written(file), workers=1) for file in ("one.yaml", "other.yaml"))
    assert other.path.name.startswith("iris-sweep-other-")
    for key in ("data", "best", "validation", "test"):
        assert one.report[key] == other.report[key]
