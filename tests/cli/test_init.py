import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from nnlab.cli.main import main
from nnlab.config.loading import load_config
from nnlab.tuning.plan import load_plan

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def nnlab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("model", ["svm", "mlp", "linear"])
def test_the_config_trains_and_sweeps_as_it_is(nnlab, model):
    shutil.copy(DATA / "iris.csv", "my: #1 flowers.csv")
    config = nnlab("init", "my: #1 flowers.csv", "--model", model).stdout.strip()
    assert "'my: #1 flowers.csv'" in Path(config).read_text()
    for command in ("train", "sweep"):
        result = nnlab(command, config, "--json")
        assert "Warning" not in result.stderr
        assert json.loads(result.stdout)["validation"]["accuracy"] > 0.75


def test_images(nnlab):
    svms = load_plan(nnlab("init", "mnist.small").stdout.strip()).trials
    gammas = [trial.config.model.gamma for trial in svms]
    assert min(gammas) < 0.02 < max(gammas)  # the known good value for MNIST
    assert len(load_plan(nnlab("init", "mnist.small", "--model", "cnn").stdout.strip()).trials) == 3


def test_it_overwrites_nothing(nnlab):
    first = Path(nnlab("init", DATA / "mtcars.csv", "--target", "hp").stdout.strip())
    first.write_text("mine")
    second = nnlab("init", DATA / "mtcars.csv", "--target", "mpg", "--set", "data.drop=[wt]")
    data = load_config(second.stdout.strip()).data
    assert (data.target, data.drop, data.task) == ("mpg", ("wt",), "regression")
    assert first.read_text() == "mine"


@pytest.mark.parametrize("wrong", [["nothing.csv"], [DATA / "iris.csv", "--model", "cnn"]])
def test_it_writes_no_config_that_cannot_run(nnlab, wrong):
    assert nnlab("init", *wrong).exit_code == 2
    assert not list(Path().glob("*.yaml"))
