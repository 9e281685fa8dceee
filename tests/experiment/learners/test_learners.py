"""Settings reach the models, and the models' troubles reach the user in the settings' words."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier
from sklearn.svm import SVC

import nnlab
from nnlab.config.models import Linear, Svm
from nnlab.config.networks import Cnn, Mlp, Optimizer
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError, RunError
from nnlab.experiment.learners import LEARNERS
from nnlab.experiment.learners.base import Problem, Session
from nnlab.features.examples import Examples
from nnlab.models.network.activations import ACTIVATIONS
from nnlab.models.network.optimizers import OPTIMIZERS, SCHEDULES
from nnlab.models.svm.kernels import KERNELS
from nnlab.models.svm.solver import Solver


def blobs(rows=200, shape=(4,), noise=1.0):
    """Three classes of unequal size."""
    random = np.random.default_rng(0)
    y = np.append(np.arange(3), random.choice(3, rows - 3, p=[0.7, 0.1, 0.2]))
    return random.normal(size=(3, *shape))[y] + random.normal(0, noise, (rows, *shape)), y


def fit(x, y, settings, held_out=0, **session):
    classes = tuple("abc"[: y.max() + 1]) if y.ndim == 1 else ()
    split = Split(np.arange(held_out, len(y)), np.arange(held_out))
    learner = LEARNERS[settings.type](Problem(x, y, classes))
    return learner.fit([settings], split, Session(**session))[0]


@pytest.mark.parametrize(
    ("section", "key", "code"),
    [
        (Svm, "kernel", KERNELS),
        (Optimizer, "type", OPTIMIZERS),
        (Mlp, "activation", ACTIVATIONS),
        (Mlp, "schedule", SCHEDULES),
    ],
)
def test_every_choice_has_its_code_and_learns(section, key, code):
    assert set(get_args(section.model_fields[key].annotation)) == set(code)
    x, y = blobs(noise=0.1)
    for name in code:
        given = section(**{key: name})
        settings = Mlp(optimizer=given) if section is Optimizer else given
        assert np.mean(fit(x, y, settings).trained() == y) > 0.85


WEIGHTS = [("balanced", "balanced"), ({"b": 7.0}, {1: 7.0})]


@pytest.mark.parametrize(("ours", "theirs"), WEIGHTS)
def test_an_svms_class_weights_are_libsvms(ours, theirs):
    x, y = blobs()
    expected = SVC(C=10, class_weight=theirs, decision_function_shape="ovo").fit(x, y)
    model = fit(x, y, Svm(class_weight=ours)).model()
    assert_allclose(model.outputs(x), expected.decision_function(x), atol=0.01)


@pytest.mark.parametrize(("ours", "theirs"), WEIGHTS)
@pytest.mark.parametrize("solver", ["closed_form", "gradient_descent"])
def test_ridge_with_class_weights_is_scikit_learns_by_either_solver(ours, theirs, solver):
    x, y = blobs()
    model = fit(x, y, Linear(ridge=50, class_weight=ours, solver=solver)).model()
    expected = RidgeClassifier(50, class_weight=theirs).fit(x, y)
    assert_allclose(2 * model.outputs(x) - 1, expected.decision_function(x), atol=1e-8)


@pytest.mark.parametrize(("weight", "rare"), [(None, 0.1), ("balanced", 0.5), ({"b": 3}, 0.25)])
def test_a_networks_class_weights_move_the_probabilities_as_in_bayes_rule(weight, rare):
    x, y = np.zeros((100, 1)), (np.arange(100) < 10) * 1
    sgd = {"type": "sgd", "learning_rate": 2}
    settings = Mlp(hidden=[], class_weight=weight, optimizer=sgd, batch_size="full")
    assert fit(x, y, settings).model().outputs(x)[0, 1] == pytest.approx(rare, abs=1e-3)


@pytest.mark.parametrize(
    "settings",
    [
        Mlp(label_smoothing=0.1),
        Cnn(label_smoothing=0.1),
        Mlp(class_weight="balanced"),
        Svm(class_weight="balanced"),
        Mlp(output="softmax"),
    ],
)
def test_regression_refuses_what_needs_classes(settings):
    x, y = blobs(20, (1, 4, 4))
    with pytest.raises(InputError, match="needs classes"):
        fit(x, y[:, None] / 2, settings)


def test_a_cnns_default_smoothing_is_for_classes_only():
    x, y = blobs(20, (1, 4, 4))
    models = (
        fit(x, y[:, None] / 2, Cnn(epochs=2, **given)).model()
        for given in ({}, {"label_smoothing": 0})
    )
    assert_allclose(*(model.outputs(x) for model in models))


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 3, 9), (3, 7, 5), (1, 28, 28)])
def test_the_default_cnn_learns_at_any_image_size(shape):
    x, y = blobs(60, shape, noise=0.02)
    assert (fit(x, y, Cnn(batch_size=20)).trained() == y).mean() > 0.9


def test_curves_are_drawn_on_request_and_change_nothing():
    x, y = blobs()
    plain, drawn = (fit(x, y, Mlp(epochs=2), 50, curves=curves) for curves in ((), (1,)))
    assert "validation_loss" not in plain.history[-1]
    assert drawn.history[-1]["validation_accuracy"] == np.mean(plain.held_out.y == y[:50])


def test_divergence_names_the_learning_rate():
    with pytest.raises(RunError, match=r"Diverged at epoch 1: .* 1e\+06 .*learning_rate to 0.1"):
        fit(*blobs(), Mlp(optimizer={"learning_rate": 1e6}))


def test_overflow_names_the_scaling():
    x, y = blobs()
    with pytest.raises(RunError, match=r"overflow.*scale: standard"):
        fit(1e9 * x, y, Svm(kernel="polynomial", degree=40))


def test_a_solver_that_ran_out_of_steps_leaves_a_note(monkeypatch):
    monkeypatch.setattr(Solver, "solve", lambda *_: False)
    fitted = fit(*blobs(), Svm())
    assert not fitted.facts["converged"]
    assert "did not converge (rbf kernel, C 10)" in fitted.notes[0]


@pytest.mark.parametrize(("gamma", "value"), [(3e-7, 1), (50, 0)])
def test_a_constant_kernel_gets_a_warning_and_a_note(gamma, value, digits, tmp_path, caplog):
    data = {"x": digits[0][:300], "y": digits[1][:300]}
    run = nnlab.train({"data": data, "model": {"type": "svm", "gamma": gamma}}, out=tmp_path)
    [note] = [note for note in run.report["notes"] if "gamma" in note]
    assert f"With gamma {gamma:g}, the kernel is nearly {value} " in note
    assert "model.gamma: scale, which is 0.01" in note
    assert caplog.messages.count(note) == 1


def test_a_sweep_does_not_warn_of_its_losers(digits, tmp_path, caplog):
    config = {"data": {"x": digits[0][:300], "y": digits[1][:300]}, "model": "svm"}
    config["sweep"] = {"space": {"model.gamma": [3e-7, 0.02, 50]}}
    run = nnlab.sweep(config, out=tmp_path)
    assert run.report["facts"]["gamma"] == 0.02
    assert not [text for text in [*caplog.messages, *run.report["notes"]] if "kernel is" in text]


@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"features": ["deskew", {"patches": 20}, "standardize"]},
        {
            "features": [{"patches": 20}],
            "augment": {"flip": True, "rotate": 9, "elastic": 1, "cutout": 3, "average": True},
        },
    ],
)
def test_an_svm_saves_its_images_and_not_their_features(
    extra, digits, tmp_path, monkeypatch, caplog
):
    x, y = digits
    config = {"data": {"x": x[:200], "y": y[:200], "test": "none"}, "model": "svm", **extra}
    compact = nnlab.train(config, out=tmp_path)
    monkeypatch.setattr(Examples, "size", lambda *_: np.inf)
    whole = nnlab.train(config, out=tmp_path)
    sizes = [(run.path / "model.npz").stat().st_size for run in (compact, whole)]
    assert sizes[0] < sizes[1] / 2
    with np.load(compact.path / "model.npz") as saved:
        assert saved["model.vectors.raw"].nbytes <= x[:200].nbytes
    with caplog.at_level("DEBUG", "nnlab.progress"):
        outputs = [nnlab.load(run.path).outputs(x[200:300]) for run in (compact, whole)]
    assert_allclose(*outputs, atol=1e-5)
    stage, done, total, _ = caplog.records[-1].args
    assert (stage, done) == ("computing the model's features", total)
