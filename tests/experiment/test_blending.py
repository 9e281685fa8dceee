"""Blends, log targets and samples of rows, in plain configs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import StandardScaler

import nnlab
from nnlab.config.loading import load_config
from nnlab.core.dataset import Rows, Split
from nnlab.core.deadline import time_limit
from nnlab.core.progress import silent
from nnlab.data.loading import load_dataset
from nnlab.experiment import keeping
from nnlab.experiment.preparation import sampled
from nnlab.experiment.workbench import Workbench, training_set

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(240, 4))
VALUES = 3 * X[:, 0] + X[:, 1] + RANDOM.normal(size=240)
CLASSES = np.digitize(VALUES, [-1, 2])


def data(y):
    return {"x_train": X[:200], "y_train": y[:200], "x_test": X[200:], "y_test": y[200:]}


def blend(y, *members, **more):
    model = {"type": "blend", "members": list(members)}
    return {"data": data(y), "validation": {"folds": 4}, "model": model} | more


def bench_of(config):
    config = load_config(config)
    return config, Workbench(training_set(load_dataset(config.data, 0), config), 2**30)


def test_a_blend_is_the_weighted_mean_of_its_members_fold_models(tmp_path):
    ridges = {0.0: 3, 100.0: 1}
    members = [{"weight": w, "model": {"type": "linear", "ridge": r}} for r, w in ridges.items()]
    run = nnlab.train(blend(VALUES, *members), tmp_path)
    expected = 0
    for split in bench_of(blend(VALUES, *members))[1].training.splits:
        scale = StandardScaler().fit(X[split.train]).transform
        for ridge, weight in ridges.items():
            model = Ridge(ridge).fit(scale(X[split.train]), VALUES[split.train])
            expected += model.predict(scale(X[200:])) * weight / 16
    assert_allclose(nnlab.load(run.path).predict(X[200:]), expected)
    assert [member["weight"] for member in run.report["blend"]] == [0.75, 0.25]
    assert [each["column"] for each in run.report["importance"][:2]] == ["x (1)", "x (2)"]
    # Shuffling adds twice the variance of the column's term, which is 9, to a loss of about 1.
    assert run.report["importance"][0]["loss"] == pytest.approx(15, rel=0.35)


def test_a_refitted_blend_has_one_model_of_all_rows_for_each_member(tmp_path):
    run = nnlab.train(blend(VALUES, {"model": "linear"}, refit=True), tmp_path)
    assert_allclose(run.predict(X), LinearRegression().fit(X[:200], VALUES[:200]).predict(X))


def test_a_blend_of_classifiers_of_every_preparation_opens_again(tmp_path):
    members = [
        {"model": "svm", "scale": "robust", "features": ["piecewise_linear"]},
        {"model": {"type": "mlp", "hidden": [8], "epochs": 5}, "max_rows": 100},
    ]
    run = nnlab.train(blend(CLASSES, *members), tmp_path)
    again = nnlab.load(run.path)
    assert_allclose(again.probabilities(X).sum(axis=1), 1)
    assert np.mean(again.predict(X[200:]) == CLASSES[200:]) == run.report["test"]["accuracy"] > 0.6
    assert run.report["config"]["model"]["members"][0]["scale"] == "robust"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"validation": "none"}, "a blend is calibrated on held-out rows"),
        ({"model": {"type": "blend", "members": [{"model": {"type": "svm", "C": -1}}]}}, "C is -1"),
        ({"model": {"type": "blend", "members": [{"model": "svm", "scael": 1}]}}, "scale"),
    ],
)
def test_mistakes_in_a_blend_are_named(change, message):
    with pytest.raises(nnlab.InputError, match=message):
        load_config(blend(CLASSES, {"model": "svm"}) | change)


def test_a_blend_is_not_swept(tmp_path):
    config = blend(CLASSES, {"model": "svm"}, sweep={"space": {"threshold": ["none"]}})
    with pytest.raises(nnlab.InputError, match="a blend cannot be swept"):
        nnlab.sweep(config, tmp_path)


def test_a_log_target_predicts_the_mean_in_the_targets_units(tmp_path):
    prices = np.exp(VALUES / 3)
    config = {"data": data(prices), "log_target": True, "model": "linear"}
    plain = nnlab.train(config | {"validation": "none"}, tmp_path)
    geometric = np.exp(LinearRegression().fit(X[:200], VALUES[:200] / 3).predict(X))
    assert_allclose(nnlab.load(plain.path).predict(X), geometric)
    validated = nnlab.train(config | {"validation": {"folds": 5}}, tmp_path)
    ratios = validated.predict(X) / geometric
    assert_allclose(ratios, ratios[0])
    assert ratios[0] == pytest.approx(prices[:200].sum() / geometric[:200].sum(), rel=0.02)


@pytest.mark.parametrize(("y", "message"), [(VALUES, "0 or more"), (CLASSES, "for regression")])
def test_a_log_target_needs_values_that_have_logarithms(y, message, tmp_path):
    with pytest.raises(nnlab.InputError, match=message):
        nnlab.train({"data": data(y), "log_target": True, "model": "linear"}, tmp_path)


def test_a_sample_holds_every_class_and_all_smaller_samples():
    rows = Rows(np.arange(100.0)[:, None], np.array([1] + [0] * 99))
    split, found = Split(np.arange(90), np.arange(90, 100)), []
    for most in (5, 30):
        config = load_config({"data": "iris", "model": "svm", "max_rows": most})
        some, own = sampled(config, rows, split)
        assert list(some.x[own.held_out, 0]) == list(range(90, 100))
        found.append(set(some.x[own.train, 0]))
    assert {0} < found[0] < found[1] < set(range(90))
    assert list(map(len, found)) == [5, 30]


def test_a_network_out_of_time_is_kept_and_its_config_repeats_it(monkeypatch):
    model = {"type": "mlp", "hidden": [8], "epochs": 9, "schedule": "linear"}
    config, bench = bench_of({"data": data(CLASSES), "model": model})
    left = iter([100, 100, 0])
    monkeypatch.setattr(keeping, "seconds_left", lambda: next(left))
    with time_limit(1000):
        [stopped] = keeping.validate_and_keep(bench, [config], silent)
    assert stopped.kept.stop_after == len(stopped.kept.history) == 3
    config, bench = bench_of({"data": data(CLASSES), "model": model | {"stop_after": 3}})
    assert np.array_equal(bench.validate([config])[0].held_out[1], stopped.held_out[1])


def test_members_that_read_alike_are_told_apart_by_their_place(tmp_path):
    members = [{"model": "linear", "scale": scale} for scale in ("standard", "robust")]
    run = nnlab.train(blend(VALUES, *members, {"model": "svm"}), tmp_path)
    first, second, third = (member["name"] for member in run.report["blend"])
    assert (first, second) == ("linear (ridge 0), member 1", "linear (ridge 0), member 2")
    assert "member" not in third
