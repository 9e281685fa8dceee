"""Arrays stay within `memory`. Those that are never touched count too, as they do on Windows."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import nnlab
from nnlab.cli.main import main
from nnlab.compute import memory
from nnlab.config.loading import load_config
from nnlab.data.loading import load_dataset
from nnlab.experiment.workbench import Workbench, training_set

MB = 10**6


@pytest.fixture(autouse=True)
def _arrays_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "INTERPRETER_BYTES", 0)
    monkeypatch.setattr(memory, "core_count", lambda: 1)
    monkeypatch.setattr("nnlab.compute.threads.core_count", lambda: 1)
    monkeypatch.chdir(tmp_path)


def clusters(rows, columns, classes):
    random, y = np.random.default_rng(0), np.arange(rows) % classes
    return {
        "x": random.normal(size=(rows, columns)) + random.normal(size=(classes, columns))[y],
        "y": y,
    }


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def least_budget(tree):
    config = load_config(tree)
    bench = Workbench(training_set(load_dataset(config.data, 0), config), 0)
    return bench.memory_needed(config) + memory.overhead()


def collinear(rows):
    data = clusters(rows, 100, 10)
    return {"x": (np.tile(data["x"], 2) * 20 + 128).astype(np.uint8), "y": data["y"]}


@pytest.mark.parametrize(
    "data, model, more",
    [
        (lambda: clusters(900, 20, 120), "svm", 0),
        (lambda: clusters(4000, 60, 2), "svm", 45 * MB),
        (lambda: clusters(4000, 60, 2), "svm", 100 * MB),
        (lambda: collinear(50_000), "linear", 0),
        (lambda: clusters(300, 5000, 3), "linear", 0),
    ],
    ids=["many classes", "a row cache", "a stored matrix", "collinear", "wide"],
)
def test_training_stays_within_a_tight_budget(data, model, more):
    tree = {"data": data(), "model": model}
    nnlab.train(tree)  # so that importing and compiling are not counted
    budget = least_budget(tree) + more + MB
    assert peak(lambda: nnlab.train(tree | {"memory": budget})) < 1.1 * budget


def test_a_sweep_and_prediction_never_hold_all_pairs_of_classes_for_all_rows():
    data, runs = clusters(1000, 10, 100), []
    config = {"data": data, "model": "svm", "memory": 80 * MB, "validation": {"holdout": 0.5}}
    config["sweep"] = {"space": {"model.C": [1, 2, 4, 8, 16, 32]}}
    assert peak(lambda: runs.append(nnlab.sweep(config))) < 88 * MB
    many = np.tile(data["x"], (8, 1))  # their 4,950 decision values each would take 317 MB
    assert peak(lambda: runs[0].predict(many)) < 88 * MB


def test_probabilities_are_written_a_block_at_a_time(monkeypatch):
    data = clusters(1000, 5, 100)
    nnlab.train({"data": {name: part[:500] for name, part in data.items()}, "model": "linear"})
    np.save("new.npy", data["x"])
    monkeypatch.setattr("nnlab.cli.predict.CELLS_AT_ONCE", 5000)
    line = ["predict", "latest", "new.npy", "--probabilities", "--out", "new.csv"]
    assert peak(lambda: main(line, standalone_mode=False)) < 4 * MB  # all at once takes 9
    assert len(Path("new.csv").read_text().splitlines()) == 1 + 1000


def test_a_group_of_ridges_needs_the_memory_of_its_smallest():
    tree = {"data": clusters(2500, 5, 2), "model": "kernel_ridge"}
    tree |= {"memory": least_budget(tree) + MB, "sweep": {"space": {"model.ridge": [1, 1e-9]}}}
    with pytest.raises(nnlab.RunError, match="needs about"):
        nnlab.sweep(tree)


def test_a_thousand_classes_are_not_refused_on_a_laptop():
    assert least_budget({"data": clusters(6000, 20, 1000), "model": "svm"}) < 400 * MB


def test_a_refusal_names_a_budget_that_is_enough():
    tree = {"data": clusters(3000, 200, 3), "model": "linear"}
    with pytest.raises(nnlab.InputError, match="needs about") as refusal:
        nnlab.train(tree | {"memory": "5MB"})
    named = float(str(refusal.value).split()[3])
    assert nnlab.train(tree | {"memory": f"{named + 0.1:.1f}MB"}).report["test"]["accuracy"] > 0.9
