"""Whole runs, as a user starts them from Python."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict

import nnlab
from nnlab.config.loading import load_config
from nnlab.core.errors import InputError, RunError
from nnlab.data.loading import load_dataset
from nnlab.experiment import preparation
from nnlab.experiment.preparation import learn_pipeline, prepare
from nnlab.experiment.training import train
from nnlab.experiment.workbench import Workbench, training_set

CONFIGS = Path(__file__).parents[2] / "configs"
MLP = {"type": "mlp", "hidden": [16], "epochs": 3}
SVM = {"type": "svm"}


@pytest.fixture
def run(tmp_path):
    return lambda **config: nnlab.train(config, out=tmp_path)


@pytest.fixture
def few_digits(digits):
    x, y = digits
    return {"x_train": x[:200], "y_train": y[:200], "x_test": x[200:260], "y_test": y[200:260]}


@pytest.mark.parametrize(
    ("name", "model", "accuracy", "vectors"),
    [
        ("mnist.tiny", {"kernel": "linear", "C": 1}, 0.866, 591),
        ("mnist.tiny", {"kernel": "polynomial", "degree": 2, "C": 1}, 0.900, 597),
        ("mnist.tiny", {"kernel": "polynomial", "degree": 3, "C": 1}, 0.881, 588),
        ("mnist.tiny", {"gamma": 0.02, "C": 10}, 0.915, 810),
        ("cifar10-small", {"gamma": 0.005, "C": 10}, 0.419, 3922),
    ],
)
def test_svms_give_e1071s_answers(name, model, accuracy, vectors, real_data, run):
    report = run(data=str(real_data(name)), validation="none", model=SVM | model).report
    assert report["test"]["accuracy"] == pytest.approx(accuracy, abs=0.002)
    assert report["facts"]["support_vectors"] == pytest.approx(vectors, rel=0.01)


@pytest.mark.parametrize(
    "config",
    [
        {"model": SVM},
        {"model": SVM | {"kernel": "linear"}, "features": [{"pca": 20}]},
        {
            "model": SVM,
            "features": ["deskew", {"patches": 8}],
            "augment": {"shift": 1, "average": True},
        },
        {"model": MLP, "features": [{"pca": {"components": 9, "whiten": True}}, "polynomial"]},
        {"model": MLP, "features": [{"patches": 8}, "standardize"], "augment": {"rotate": 9}},
        {
            "model": {"type": "cnn", "channels": [8], "epochs": 2},
            "features": ["whiten"],
            "augment": {"flip": True, "average": True},
        },
        {
            "model": {"type": "linear", "ridge": 1},
            "features": ["gaussian"],
            "validation": {"folds": 2},
        },
        {"model": {"type": "linear", "optimizer": "adam", "epochs": 5}, "scale": "minmax"},
    ],
    ids=lambda config: json.dumps(config),
)
def test_a_moved_run_predicts_its_own_predictions_and_its_seed_repeats_it(config, few_digits, run):
    first, second = (run(data=few_digits, **config) for _ in range(2))
    moved = nnlab.load(first.path.rename(first.path.with_name("moved")))
    with (moved.path / "predictions.csv").open() as file:
        written = [int(row["prediction"]) for row in csv.DictReader(file)]
    assert len(set(written)) > 1
    assert moved.predict(few_digits["x_test"]).tolist() == written
    with np.load(moved.path / "model.npz") as a, np.load(second.path / "model.npz") as b:
        assert all(np.array_equal(a[name], b[name]) for name in a)


@pytest.mark.parametrize("model", [SVM, MLP | {"patience": 1}])
def test_the_test_rows_do_not_touch_the_model(model, few_digits, run):
    other = few_digits | {
        "x_test": 255 - few_digits["x_test"],
        "y_test": few_digits["y_test"][::-1],
    }
    config = {"model": model, "scale": "standard", "features": [{"pca": 10}], "refit": True}
    a, b = run(data=few_digits, **config), run(data=other, **config)
    assert a.report["validation"] == b.report["validation"]
    assert_array_equal(a.predict(few_digits["x_test"]), b.predict(few_digits["x_test"]))


def test_validation_rows_teach_nothing_and_have_no_copies(few_digits):
    config = load_config(
        {"data": few_digits, "model": SVM, "scale": "standard", "augment": {"shift": 1}}
    )
    training = training_set(load_dataset(config.data, 0), config)
    layout, rows, [split] = training.layout, training.rows, training.splits
    tampered = rows.take(np.arange(len(rows)))
    tampered.x[split.held_out] = 255

    def trained_on(rows):
        pipeline = learn_pipeline(config, layout, rows, split)
        prepared = prepare(config, layout, rows, split, pipeline, memory=2**30, reused=False)
        return prepared.learner.problem.x[prepared.split.train]

    assert len(trained_on(rows)) == 5 * len(split.train)
    assert_array_equal(trained_on(rows), trained_on(tampered))


@pytest.mark.parametrize("scale", ["auto", "standard"])
def test_trials_that_share_work_score_as_single_runs_do(scale, few_digits, run):
    base = {"data": few_digits, "validation": {"folds": 3}, "scale": scale}
    config = load_config(base | {"model": SVM})
    bench = Workbench(training_set(load_dataset(config.data, 0), config), 2**30)
    for kernel in ("rbf", "polynomial"):
        plain = [base | {"model": SVM | {"kernel": kernel, "C": cost}} for cost in (0.5, 10)]
        for one, outcome in zip(plain, bench.validate(list(map(load_config, plain))), strict=True):
            shared = np.mean(outcome.held_out.y == bench.training.pool().truth)
            assert shared == pytest.approx(run(**one).report["validation"]["accuracy"], abs=0.006)


def test_least_squares_gives_the_weights_of_rs_lm(tmp_path):
    # From R 4.2: print(coef(lm(Employed ~ ., longley)), digits = 13)
    expected = {
        "(intercept)": -3482.258634596,
        "GNP.deflator": 0.01506187227137,
        "GNP": -0.03581917929259,
        "Unemployed": -0.02020229803817,
        "Armed.Forces": -0.01033226867174,
        "Population": -0.05110410565358,
        "Year": 1.829151464614,
    }
    weights = nnlab.train(CONFIGS / "course/least-squares.yaml", out=tmp_path).report["weights"]
    assert {name: weight for name, [weight] in weights.items()} == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("scale", ["auto", "minmax", "none"])
def test_a_degree_ten_polynomial_comes_back_in_the_datas_units(scale, run):
    x, true = np.linspace(-1, 3, 200), np.array([5.0, -3, 2, 1, -2, 4, -1, 3, -2, 1, 0.5])
    data = {"x": x[:, None], "y": np.polynomial.polynomial.polyval(x, true), "test": "none"}
    fitted = run(data=data, scale=scale, features=[{"polynomial": 10}], model={"type": "linear"})
    assert_allclose(np.ravel(list(fitted.report["weights"].values())), true, rtol=1e-6)


def test_weights_name_categories_and_products(tmp_path, run):
    rows = [(a, b, kind) for a in (10, 20, 40) for b in (1, 2, 5) for kind in "xy"]
    lines = [f"{a},{b},{kind},{0.5 + 2 * a + a * b}" for a, b, kind in rows]
    (path := tmp_path / "table.csv").write_text("\n".join(["a,b,kind,price", *lines]))
    data = {"path": str(path), "target": "price", "test": "none"}
    steps = ["polynomial", "standardize"]
    weights = run(data=data, validation="none", features=steps, model={"type": "linear"}).report[
        "weights"
    ]
    assert weights["a × b"] == pytest.approx([1])
    assert weights["a^2"] == pytest.approx([0], abs=1e-9)
    assert weights["kind = x"] == pytest.approx(weights["kind = y"], abs=1e-9)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model": MLP | {"hidden": [10**6, 10**6]}}, r"needs about [\d,.]+ GB.*smaller model"),
        ({"model": SVM, "features": [{"polynomial": 9}]}, r"needs about.*fewer"),
        ({"model": SVM, "memory": "1MB"}, r"budget is 1.0 MB"),
        ({"model": SVM | {"class_weight": {"11": 2}}}, "'11', which is not a class"),
        ({"model": MLP | {"batch_norm": True, "batch_size": 1}}, "raise model.batch_size"),
        ({"model": {"type": "cnn"}, "features": ["pca"]}, "cnn needs images"),
    ],
)
def test_what_cannot_work_is_refused_and_leaves_no_folder(
    config, message, few_digits, run, tmp_path
):
    with pytest.raises(InputError, match=message):
        run(data=few_digits, **config)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(CONFIGS.rglob("*.yaml"))
        if not re.search(r"\nsweep:|\[pretrained", path.read_text())
    ],
    ids=lambda path: str(path.relative_to(CONFIGS)),
)
def test_every_shipped_config_runs_cut_short(path, few_digits, tmp_path):
    config = load_config(path)
    short = ["model.epochs=1"] if config.model.epoch_count() else []
    short += ["features.patches.filters=4"] if "patches" in path.read_text() else []
    config = load_config(path, short)
    if any(name in config.data.path for name in ("mnist", "cifar")):
        stand_in = load_config({"data": few_digits, "model": SVM}).data
        config = config.model_copy(update={"data": stand_in})
    assert nnlab.load(train(config, tmp_path)).report["train"]["n"] > 0


def test_leave_one_out_r2_is_that_of_all_folds_together(run):
    x = np.random.default_rng(0).normal(size=(12, 2))
    y = x[:, 0] + x[:, 1] ** 2 / 3
    left_out = cross_val_predict(LinearRegression(), x, y, cv=12)
    fitted = run(data={"x": x, "y": y, "test": "none"}, validation={"folds": 12}, model="linear")
    assert fitted.report["validation"]["r2"] == pytest.approx(r2_score(y, left_out))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("steps", [[], ["pca"], [{"polynomial": 3}]])
def test_features_that_overflow_are_explained(steps, run):
    x = np.random.default_rng(0).normal(size=(30, 3))
    with pytest.raises(RunError, match="too large to compute with"):
        run(data={"x": 1e200 * x, "y": x[:, 0]}, scale="none", features=steps, model="linear")


def test_a_polynomial_of_float32_values_is_as_exact_as_of_float64(run):
    x = np.linspace(0, 1, 200, dtype="f")[:, None]
    data = {"x": x, "y": np.sin(20 * x[:, 0].astype(float))}
    fitted = run(data=data, scale="none", features=[{"polynomial": 16}], model="linear")
    assert fitted.report["train"]["rmse"] < 0.001


def test_the_plain_end_of_training_goes_without_the_strong_changes(tmp_path, monkeypatch):
    seen, distort = [], preparation.distort

    def watched(settings, images, random):
        if len(images) == 10:
            seen.append((settings.shift, settings.cutout, settings.trivial, settings.cutmix))
        return distort(settings, images, random)

    monkeypatch.setattr(preparation, "distort", watched)
    x = np.random.default_rng(0).integers(256, size=(20, 3, 8, 8), dtype=np.uint8)
    config = {
        "data": {"x": x, "y": [0, 1] * 10, "test": "none"},
        "validation": "none",
        "augment": {"shift": 1, "cutout": 2, "trivial": 1, "cutmix": 1, "plain_end": 0.25},
        "model": {"type": "mlp", "batch_size": 10, "epochs": 4},
    }
    nnlab.train(config, tmp_path)
    assert seen == [(1, 2, 1, 1)] * 6 + [(1, 0, 0, 0)] * 2


@pytest.mark.parametrize("steps", [1, 1000])
def test_logistic_regression_says_when_it_runs_out_of_steps(tmp_path, monkeypatch, steps):
    monkeypatch.setattr("nnlab.models.logistic.MOST_STEPS", steps)
    x = np.random.default_rng(0).standard_normal((200, 3))
    data = {"x": x, "y": (x[:, 0] + x[:, 1] ** 2 > 1).astype(int)}
    report = nnlab.train({"data": data, "model": "logistic"}, tmp_path).report
    assert report["facts"].get("converged", True) == (steps > 1)
    assert ("did not converge" in str(report)) == (steps == 1)


@pytest.mark.parametrize(
    "more",
    [{}, {"scale": "none"}, {"scale": "standard"}, {"augment": {"flip": True}}]
    + [{"features": [step]} for step in ("deskew", "whiten")],
)
def test_ridge_on_8_bit_images_is_ridge_on_their_values(tmp_path, monkeypatch, more):
    random = np.random.default_rng(0)
    x, y = random.integers(0, 256, (300, 6, 6), np.uint8), random.integers(0, 3, 300)
    config = {"data": {"x": x, "y": y}, "model": {"type": "linear", "ridge": 20}} | more
    ours = nnlab.train(config, tmp_path).outputs(x)
    monkeypatch.setattr("nnlab.features.examples.Examples.byte_unit", lambda _: None)
    np.testing.assert_allclose(ours, nnlab.train(config, tmp_path).outputs(x), atol=1e-5)


def test_the_largest_ridge_on_8_bit_images_leaves_the_class_shares(tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (200, 6, 6), np.uint8)
    data = {"x": x, "y": np.arange(200) % 2, "test": None}
    run = nnlab.train({"data": data, "model": {"type": "linear", "ridge": 1e308}}, tmp_path)
    np.testing.assert_allclose(run.outputs(x), 0.5)
