import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from nnlab.cli.main import main
from nnlab.config.loading import load_config
from nnlab.config.models import Svm
from nnlab.tuning.plan import load_plan

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def nnlab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.mark.parametrize("model", ["svm", "mlp", "linear", "logistic", "kernel_ridge"])
def test_the_config_trains_and_sweeps_as_it_is(nnlab, model):
    shutil.copy(DATA / "iris.csv", "my #1 flowers.csv")
    config = nnlab("init", "my #1 flowers.csv", "--model", model).stdout.strip()
    assert "'my #1 flowers.csv'" in Path(config).read_text()
    for command in ("train", "sweep"):
        result = nnlab(command, config, "--json")
        assert "Warning" not in result.stderr
        assert json.loads(result.stdout)["validation"]["accuracy"] > 0.75


def test_images(nnlab):
    svms = load_plan(nnlab("init", "mnist.small").stdout.strip()).trials
    gammas = [gamma for trial in svms if isinstance(gamma := trial.config.model.gamma, float)]
    assert min(gammas) < 0.02 < max(gammas)  # the known good value for MNIST
    assert {trial.config.model.kernel for trial in svms} == set(Svm.variants)
    assert "patches" in {step.type for trial in svms for step in trial.config.features}
    cnns = load_plan(nnlab("init", "mnist.small", "--model", "cnn").stdout.strip()).trials
    assert any(trial.config.augment.active for trial in cnns)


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


def test_lopsided_classes_end_near_logistic_regressions_auc(nnlab):
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 5))
    y = x[:, 0] + x[:, 1] / 2 + random.logistic(size=3000) > 3.5
    np.savez("loans.npz", x_train=x[:800], y_train=y[:800], x_test=x[800:], y_test=y[800:])
    report = json.loads(nnlab("sweep", nnlab("init", "loans.npz").stdout.strip(), "--json").stdout)
    peer = LogisticRegression().fit(x[:800], y[:800]).decision_function(x[800:])
    assert report["test"]["roc_auc"] > roc_auc_score(y[800:], peer) - 0.03
