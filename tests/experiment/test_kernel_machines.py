"""Kernel ridge, column weights and logistic regression in whole runs."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nnlab
from nnlab.compute.threads import using_threads
from nnlab.config.loading import load_config
from nnlab.config.models import KernelRidge, Logistic
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError, RunError
from nnlab.data.loading import load_dataset
from nnlab.experiment.learners import LEARNERS, kernels
from nnlab.experiment.learners.base import Problem, Session
from nnlab.experiment.workbench import Workbench, training_set

X = np.random.default_rng(0).normal(size=(500, 12))
Y = np.sin(2 * X[:, 0]) + X[:, 1]
LABELS = np.array(["low", "middle", "high"])[np.digitize(Y, [-0.7, 0.7])]


@pytest.fixture
def run(tmp_path):
    def train(y, model, **more):
        data = {"x_train": X[:400], "y_train": y[:400], "x_test": X[400:], "y_test": y[400:]}
        return nnlab.train({"data": data, "model": model, **more}, out=tmp_path)

    return train


@pytest.mark.parametrize(
    "model", [{"type": "kernel_ridge"}, {"type": "kernel_ridge", "centers": 100}, {"type": "svm"}]
)
@pytest.mark.parametrize("kind", ["diagonal", "full"])
def test_column_weights_see_past_columns_of_noise(model, kind, run):
    plain, learnt = (run(Y, model | {"column_weights": each}) for each in ("none", kind))
    for part in ("validation", "test"):
        assert learnt.report[part]["rmse"] < 0.6 * plain.report[part]["rmse"]


@pytest.mark.parametrize("kind", ["svm", "kernel_ridge"])
def test_a_saved_model_keeps_raw_rows_in_place_of_their_many_features(kind, run):
    model = {"type": kind, "column_weights": "diagonal", "bandwidth": 3, "class_weight": "balanced"}
    done = run(LABELS, model, features=[{"polynomial": 2}])
    with np.load(done.path / "model.npz") as file:
        assert file["model.vectors.raw"].shape[1] == 12
    assert np.mean(done.predict(X[400:]) == LABELS[400:]) == done.report["test"]["accuracy"] > 0.6


def bench_and_configs(*models):
    configs = [load_config({"data": {"x": X, "y": Y}, "model": model}) for model in models]
    training = training_set(load_dataset(configs[0].data, 0), configs[0])
    return Workbench(training, 2**32), configs


def test_trials_share_their_rounds_of_column_weights(monkeypatch):
    rounds, learn = [], kernels.next_column_weights
    monkeypatch.setattr(
        kernels, "next_column_weights", lambda *a, **k: rounds.append(1) or learn(*a, **k)
    )
    base = {"type": "kernel_ridge", "column_weights": "full"}
    bench, configs = bench_and_configs(base, base | {"kernel": "rbf"}, base | {"weight_rounds": 3})
    outcomes = [bench.validate([config])[0] for config in configs]
    assert len(rounds) == 3
    alone = bench_and_configs(base)[0].validate(configs[-1:])[0]
    assert_allclose(outcomes[-1].held_out.y, alone.held_out.y)


def test_logistic_regression_reports_its_weights(run):
    done = run(np.where(X[:, 1] > 0, "yes", "no"), "logistic")
    weights = np.array(list(done.report["weights"].values()))
    assert not weights[:, 0].any() and (np.abs(weights[:, 1]) > 2).sum() == 1
    assert done.report["test"]["accuracy"] > 0.95


def test_what_cannot_be_fitted_is_explained(run):
    with pytest.raises(InputError, match="logistic needs classes"):
        run(Y, "logistic")
    with pytest.raises(RunError, match="overflow"):
        run(Y, {"type": "kernel_ridge", "kernel": "polynomial", "gamma": 1e9, "degree": 50})


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        (KernelRidge(), 1500),
        (KernelRidge(ridge=0), 1500),
        (KernelRidge(centers=50), 100_000),
        (Logistic(), 100_000),
    ],
)
def test_a_fit_stays_within_its_memory_estimate_and_reports_progress(settings, rows):
    x, kind, shares = np.random.default_rng(0).normal(size=(rows, 20)), LEARNERS[settings.type], []
    learner = kind(Problem(x, (x[:, 0] + x[::-1, 1] > 0).astype(int), ("a", "b")))
    split = Split(np.arange(rows), np.arange(0))
    learner.fit([settings], split, Session(progress=lambda stage, done, total: shares.append(done)))
    assert len(set(shares)) > 1 and shares == sorted(shares)
    with using_threads(2):
        tracemalloc.start()
        learner.fit([settings], split, Session())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1.3 * kind.memory_needed(settings, rows, (20,), 2)
