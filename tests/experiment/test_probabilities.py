"""Pooled validation, calibrated probabilities and thresholds, in whole runs."""

import numpy as np
import pytest
from sklearn import datasets, metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import nnlab
from nnlab.experiment.workbench import Workbench

MLP = {"type": "mlp", "hidden": 16, "epochs": 20, "optimizer": {"learning_rate": 0.01}}


@pytest.fixture
def run(tmp_path):
    return lambda **config: nnlab.train(config, out=tmp_path)


def parts(x, y, test_size=0.5):
    halves = train_test_split(x, y, test_size=test_size, stratify=y, random_state=0)
    return dict(zip(["x_train", "x_test", "y_train", "y_test"], halves, strict=True))


def loans(rows=2000):
    """One in twenty is bad, and that can be told only roughly."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 6))
    bad = 1.3 * x[:, 0] + 0.6 * x[:, 1] + random.logistic(size=rows) > 3.8
    return parts(x, np.where(bad, "bad", "good"))


def test_leave_one_out_errors_are_those_of_all_rows_together(run):
    x = np.random.default_rng(0).normal(size=(20, 2))
    y = x[:, 0] + x[:, 1] ** 4
    left_out = cross_val_predict(LinearRegression(), x, y, cv=20)
    fitted = run(data={"x": x, "y": y, "test": "none"}, validation={"folds": 20}, model="linear")
    validation = fitted.report["validation"]
    assert validation["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, left_out))
    assert validation["rmse"] > 1.3 * validation["mae"]


def test_a_constant_answer_has_a_balanced_accuracy_of_one_half_in_any_number_of_folds(run):
    data = {"x": np.random.default_rng(0).normal(size=(200, 3)), "y": np.arange(200) < 10}
    fitted = run(data=data | {"test": "none"}, validation={"folds": 20}, model="linear")
    assert fitted.report["validation"]["balanced_accuracy"] == 0.5


@pytest.mark.parametrize("model", ["svm", "linear", MLP])
def test_the_reported_scores_are_those_of_the_saved_outputs(model, run):
    data = loans(600)
    fitted = run(data=data, validation={"folds": 3, "repeats": 2}, model=model, threshold=0.1)
    outputs = np.load(fitted.path / "outputs.npz")
    assert np.bincount(outputs["validation.rows"]).tolist() == [2] * 300
    assert (fitted.report["validation"]["n"], len(fitted.report["validation"]["folds"])) == (300, 6)
    assert fitted.probabilities(data["x_test"]) == pytest.approx(outputs["test.probabilities"])
    for part in ("validation", "test"):
        truth, y, p = (outputs[f"{part}.{key}"] for key in ("truth", "prediction", "probabilities"))
        assert (y == 0).tolist() == (p[:, 0] >= 0.1).tolist()
        expected = {
            "accuracy": metrics.accuracy_score(truth, y),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, y),
            "macro_f1": metrics.f1_score(truth, y, average="macro"),
            "log_loss": metrics.log_loss(truth, p),
            "roc_auc": metrics.roc_auc_score(truth, p[:, 1]),
            "average_precision": metrics.average_precision_score(truth == 0, p[:, 0]),
        }
        assert {key: fitted.report[part][key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("validation", [{"folds": 5}, {"holdout": 0.2}, "none"], ids=str)
@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits"])
def test_svm_log_loss_is_as_good_as_scikit_learns(name, validation, run):
    data = parts(*getattr(datasets, f"load_{name}")(return_X_y=True))
    peer = CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC(C=10)))
    theirs = peer.fit(data["x_train"], data["y_train"]).predict_proba(data["x_test"])
    ours = run(data=data, validation=validation, model="svm").report["test"]["log_loss"]
    assert ours < 1.05 * metrics.log_loss(data["y_test"], theirs)


def test_a_timid_network_is_as_sure_as_it_is_right_without_a_further_fit(run, monkeypatch):
    monkeypatch.delattr(Workbench, "validate")
    data = parts(*datasets.make_blobs(3000, centers=5, cluster_std=3, random_state=0))
    fitted = run(data=data, model=MLP | {"label_smoothing": 0.4})
    accuracy, x = fitted.report["test"]["accuracy"], data["x_test"]
    assert fitted.outputs(x).max(axis=1).mean() < accuracy - 0.1
    assert fitted.probabilities(x).max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    assert (fitted.predict(x) == fitted.outputs(x).argmax(axis=1)).all()


def test_what_has_no_probabilities_says_why(run):
    bare = run(data="iris", validation="none", calibrate=False, model="svm")
    assert "log_loss" not in bare.report["test"]
    with pytest.raises(nnlab.InputError, match="calibrate: false"):
        bare.probabilities("iris")
    with pytest.raises(nnlab.InputError, match="regression"):
        run(data="cars", model="linear").probabilities("cars")
    with pytest.raises(nnlab.InputError, match="threshold needs two classes, but there are 3"):
        run(data="iris", model="svm", threshold=0.3)


def test_rows_too_few_to_hold_out_give_the_class_shares(run, caplog):
    data = {"x": np.eye(2), "y": ["a", "b"], "test": "none"}
    assert run(data=data, validation="none", model="svm").probabilities(np.eye(2)) == (
        pytest.approx(np.full((2, 2), 0.5))
    )
    assert "probabilities are the class shares" in caplog.text


def test_a_model_that_finds_no_bad_loan_says_so(run):
    data = loans()
    fitted = run(data=data, model="linear")
    report, share = fitted.report, np.mean(data["y_train"] == "bad")
    assert report["test"]["accuracy"] == report["baseline"]["accuracy"] > 0.94
    assert report["baseline"]["roc_auc"] == 0.5
    shares = np.tile([share, 1 - share], (1000, 1))
    assert report["baseline"]["log_loss"] == pytest.approx(metrics.log_loss(data["y_test"], shares))
    text = (fitted.path / "report.md").read_text("utf-8")
    assert "balanced accuracy: 50.00%, no better than the baseline's 50.00% (always good)" in text
    assert "threshold: balanced" in text
    balanced = run(data=data, model="linear", threshold="balanced").report
    assert balanced["facts"]["threshold"] == pytest.approx(share)
    assert balanced["headline"]["verdict"] == "better"
    assert balanced["train"]["balanced_accuracy"] > 0.7


def test_a_sweep_on_lopsided_classes_ranks_by_auc_and_finds_the_rare_class(tmp_path):
    data = loans()
    config = {"data": data, "validation": {"folds": 3}, "model": "linear"}
    space = {"model.ridge": [1, 100]}
    swept = nnlab.sweep(config | {"sweep": {"space": space}}, out=tmp_path).report
    peer = LogisticRegression().fit(data["x_train"], data["y_train"])
    theirs = metrics.roc_auc_score(data["y_test"], peer.decision_function(data["x_test"]))
    assert (swept["sweep"]["metric"], swept["config"]["threshold"]) == ("roc_auc", "balanced")
    assert swept["sweep"]["trials"][0]["validation"] == swept["validation"]["roc_auc"]
    assert swept["test"]["roc_auc"] == pytest.approx(theirs, abs=0.02)
    assert swept["test"]["balanced_accuracy"] > 0.7


def test_a_threshold_can_be_swept(tmp_path):
    sweep = {"space": {"threshold": [0.001, 0.15, 0.999]}, "metric": "macro_f1"}
    swept = nnlab.sweep({"data": loans(), "model": MLP, "sweep": sweep}, out=tmp_path, workers=1)
    assert swept.report["best"] == {"threshold": 0.15}


def test_copies_in_a_given_test_set_do_not_make_the_headline(run):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(300, 20)), random.integers(2, size=300)
    data = {"x_train": x[:200], "y_train": y[:200], "x_test": x[50:], "y_test": y[50:]}
    fitted = run(data=data, model="svm", refit=True)
    test, headline = fitted.report["test"], fitted.report["headline"]
    assert (test["copies"], test["without_copies"]["n"]) == (150, 100)
    assert test["accuracy"] > 0.75
    assert headline["score"] == np.mean(fitted.predict(x[200:]) == y[200:]) < 0.6
    assert headline["verdict"] != "better"
