"""--out replaces its own kind of file, and nothing else."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import nnlab
from nnlab.cli.main import main


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{(7 * row) % 20 + 0.5},{'ab'[(7 * row) % 20 > 9]}" for row in range(20)]
    Path("train.csv").write_text("\n".join(["score x,prediction", *rows]))
    Path("new.csv").write_text("score x\n1\n19\n")
    Path("notes.html").write_text("<!doctype html><p>Mine")
    return nnlab.train({"data": {"path": "train.csv", "target": "prediction"}, "model": "svm"})


@pytest.mark.parametrize("words", [["predict", "latest", "new.csv"], ["report", "latest"]])
def test_no_other_file_is_replaced(run, words):
    for path in [*Path().glob("*.*"), *run.path.iterdir()]:
        before = path.read_bytes()
        result = command(*words, "--out", path)
        assert result.exit_code == 2 and f"{path}" in result.stderr
        assert path.read_bytes() == before


def test_earlier_output_and_an_empty_file_are(run):
    for path in (Path("out.csv"), Path("out.html")):
        path.touch()
    for options in (["--probabilities", "--outputs"], ["--probabilities"]):
        assert command("predict", "latest", "new.csv", "--out", "out.csv", *options).exit_code == 0
        assert command("report", "latest", "--out", "out.html").exit_code == 0
    header, *rows = (line.split(",") for line in Path("out.csv").read_text().splitlines())
    assert header == ["prediction", "probability a", "probability b"]
    assert [list(map(float, row[1:])) for row in rows] == run.probabilities("new.csv").tolist()
    assert command("report", "latest", "--out", "out.csv").exit_code == 2
    assert command("predict", "latest", "new.csv", "--out", "out.html").exit_code == 2
