import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

import nnlab
from nnlab.experiment import sample
from nnlab.experiment.viewing import views_of
from tests.pages import ParsedPage, drawn, words


def trained(out, x, y, model, **settings):
    return nnlab.train({"data": {"x": x, "y": y}, "model": model, **settings}, out)


def test_the_curve_is_that_of_least_squares(tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(0, 5, (60, 1))
    y = x[:, 0] ** 2 + random.normal(size=60)
    run = trained(tmp_path, x, y, "linear", features=[{"polynomial": 2}], validation="none")
    rows = views_of(run.path).surface.train
    along, curve = np.transpose(drawn(run.path)["fitted-curve"]["model"])
    assert along[0] < x.min() and along[-1] > x.max()
    assert_allclose(curve, np.polyval(np.polyfit(rows.x[:, 0], rows.y[:, 0], 2), along), atol=1e-6)


def test_regions_and_support_vectors_are_libsvms(tmp_path):
    x = np.random.default_rng(0).normal(size=(150, 2)) * [1, 100]
    y = np.where(x[:, 0] ** 2 + x[:, 1] / 100 > 0.5, "$out$", "_in")
    model = {"type": "svm", "C": 3, "gamma": 0.5, "tolerance": 1e-6}
    run = trained(tmp_path, x, y, model)
    surface = views_of(run.path).surface
    mean, std = surface.train.x.mean(axis=0), surface.train.x.std(axis=0)
    oracle = SVC(C=3, gamma=0.5, tol=1e-6).fit((surface.train.x - mean) / std, surface.train.y)
    assert_array_equal(np.flatnonzero(surface.support), np.sort(oracle.support_))
    points = np.stack(np.meshgrid(*surface.grid), axis=-1)[::3, ::3].reshape(-1, 2)
    assert np.mean(oracle.predict((points - mean) / std) != surface.values[::3, ::3].ravel()) < 1e-4
    shown = words(ParsedPage(run.path).images["Decision regions"])
    assert {"$out$", "_in", "support vector", "margin"} <= shown


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("task", ["classes", "values"])
def test_gaps_do_not_stop_a_figure(tmp_path, width, task):
    x = np.random.default_rng(0).normal(size=(60, width))
    y = np.where(x[:, 0] > 0, "a", "b") if task == "classes" else x[:, :1] * [1, 2]
    x[::7, 0] = np.nan
    names = trained(tmp_path, x, y, "svm").figures()
    assert sum(name.startswith(("fitted", "decision")) for name in names) == 1 + (task == "values")


@pytest.mark.parametrize("validation", [{"holdout": 0.4}, {"folds": 3}])
def test_a_column_that_was_only_learnt_by_heart_does_not_matter(tmp_path, validation):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 4))
    y = 2 * x[:, 2] + random.normal(size=400)
    run = trained(tmp_path, x, y, {"type": "svm", "C": 100, "gamma": 1}, validation=validation)
    assert run.report["train"]["rmse"] < run.report["validation"]["rmse"] / 3
    first, *others = views_of(run.path).importance
    assert first["column"] == "x (3)" and first["loss"] > 1
    assert all(abs(each["loss"]) < 0.3 for each in others)


def test_a_large_table_keeps_a_sample_without_test_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 100)
    x = np.random.default_rng(0).normal(size=(500, 3))
    run = trained(tmp_path, x, x[:, 1] + x[:, 0] / 9, "linear", refit=True)
    kept, views = sample.read_sample(run.path), views_of(run.path)
    assert len(kept.train) == 100 and kept.test is None
    assert views.importance[0]["column"] == "x (2)" and "100 of the" in views.importance_note


@pytest.mark.parametrize(("file", "warned"), [("sample.npz", False), ("model.npz", True)])
def test_the_rest_of_the_page_needs_neither_sample_nor_model(tmp_path, caplog, file, warned):
    run = nnlab.train({"data": "iris", "model": "linear"}, tmp_path)
    (run.path / file).unlink()
    page = ParsedPage(run.path)
    assert "Confusion matrix" in page.texts and "Which columns matter" not in page.texts
    assert ("model.npz is missing" in caplog.text) == warned


@pytest.mark.parametrize("strategy", ["grid", "halving"])
def test_a_sweeps_winner_keeps_the_curves_of_its_trial(tmp_path, strategy):
    config = {"data": "iris", "model": {"type": "mlp", "hidden": [8], "epochs": 9}}
    space = {"model.optimizer.learning_rate": [1e-5, 0.05, 1e-4]}
    run = nnlab.sweep(
        config | {"sweep": {"strategy": strategy, "space": space}}, tmp_path, workers=1
    )
    alone = nnlab.train(run.path / "config.yaml", tmp_path)
    lines = drawn(run.path)["accuracy-by-epoch"]
    assert lines["validation"][-1] == [9, run.report["validation"]["accuracy"]]
    whole = drawn(alone.path)["accuracy-by-epoch"]
    assert lines["train"] == whole["train"]
    assert lines["validation"] == [whole["validation"][epoch - 1] for epoch in (1, 2, 3, 5, 7, 9)]
