import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.compute.threads import using_threads
from nnlab.config.models import Cnn, Mlp
from nnlab.core.dataset import Split
from nnlab.core.errors import RunError
from nnlab.models.base import Problem, Session
from nnlab.models.network.architecture import Architecture
from nnlab.models.network.learner import NetworkLearner
from nnlab.models.network.network import Network
from nnlab.models.network.optimizers import SCHEDULES
from nnlab.models.network.training import Plan, Training

XOR = Problem(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0]), ("0", "1"))


def blobs(rows=120, shape=(6,), noise=1.0):
    random = np.random.default_rng(0)
    y = np.arange(rows) % 3
    return Problem(
        random.normal(size=(3, *shape))[y] + random.normal(0, noise, (rows, *shape)),
        y,
        tuple("abc"),
    )


def split(problem, held_out=0):
    rows = np.arange(len(problem.y))
    return Split(rows[held_out:], rows[:held_out])


def fit(problem, settings, held_out=0, **session):
    return NetworkLearner(problem).fit([settings], split(problem, held_out), Session(**session))[0]


def training(problem, architecture, weight_decay=0.0, **settings):
    settings = Mlp(batch_size="full", **settings)
    plan = Plan(architecture, np.float64, weight_decay)
    return Training(plan, settings, problem, split(problem), None)


def test_one_perceptron_update_worked_by_hand():
    # x = (1, 2) and w = 0 give g = 1/2. For t = (1, 0), Δw = α (t - g) g (1 - g) x = ±α x / 8.
    problem = Problem(np.array([[1.0, 2.0]]), np.array([0]), ("a", "b"))
    sgd = {"type": "sgd", "learning_rate": 0.8}
    run = training(problem, Architecture((2,), 2, "sigmoid"), optimizer=sgd, epochs=1)
    weights, bias = run.network.parameters
    weights.value[:] = 0
    run.run(Session())
    assert_allclose(weights.value, [[0.1, -0.1], [0.2, -0.2]])
    assert_allclose(bias.value, [0.1, -0.1])


def test_one_update_of_two_sigmoid_layers_worked_by_hand():
    # x = 2. The hidden unit gets 1·2 - 2 = 0, so h = 1/2; the outputs get 2h - 1 = 0 and
    # -4h + 2 = 0, so g = 1/2. For t = (1, 0) their deltas (t - g) g (1 - g) are 1/8 and -1/8, and
    # the hidden unit's is h (1 - h) (2/8 + 4/8) = 3/16.
    problem = Problem(np.array([[2.0]]), np.array([0]), ("a", "b"))
    architecture = Architecture((1,), 2, "sigmoid", (1,), "sigmoid")
    run = training(problem, architecture, optimizer={"type": "sgd", "learning_rate": 1}, epochs=1)
    w1, w2, b1, b2 = (parameter.value for parameter in run.network.parameters)
    w1[:], b1[:], w2[:], b2[:] = 1, -2, [2, -4], [-1, 2]
    run.run(Session())
    assert_allclose(w2, [[2 + 1 / 16, -4 - 1 / 16]])
    assert_allclose(b2, [-1 + 1 / 8, 2 - 1 / 8])
    assert_allclose([w1.item(), b1.item()], [1 + 3 / 8, -2 + 3 / 16])


@pytest.mark.parametrize(
    ("ours", "name", "theirs"),
    [
        ({"type": "sgd"}, "SGD", {"lr": 0.1}),
        ({"type": "momentum"}, "SGD", {"lr": 0.01, "momentum": 0.9}),
        (
            {"type": "momentum", "nesterov": True},
            "SGD",
            {"lr": 0.01, "momentum": 0.9, "nesterov": True},
        ),
        ({"type": "adam", "learning_rate": 0.01}, "Adam", {"lr": 0.01}),
    ],
)
def test_twenty_steps_agree_with_pytorch(ours, name, theirs):
    torch = pytest.importorskip("torch")
    problem = blobs()
    run = training(problem, Architecture((6,), 3, "softmax", (5,)), 0.01, optimizer=ours, epochs=20)
    tensors = [torch.tensor(p.value, requires_grad=True) for p in run.network.parameters]
    w1, w2, b1, b2 = tensors
    groups = [{"params": [w1, w2], "weight_decay": 0.01}, {"params": [b1, b2]}]
    optimizer = getattr(torch.optim, name)(groups, **theirs)
    for _ in range(20):
        optimizer.zero_grad()
        z = (torch.tensor(problem.x) @ w1 + b1).relu() @ w2 + b2
        torch.nn.functional.cross_entropy(z, torch.tensor(problem.y)).backward()
        optimizer.step()
    run.run(Session())
    for parameter, tensor in zip(run.network.parameters, tensors, strict=True):
        assert_allclose(parameter.value, tensor.detach(), atol=1e-8)


@pytest.mark.parametrize(("hidden", "solved"), [([], False), ([4], True)])
def test_xor_defeats_the_perceptron_and_yields_to_a_hidden_layer(hidden, solved):
    sgd = {"type": "sgd", "learning_rate": 5}
    settings = Mlp(
        hidden=hidden, activation="sigmoid", output="sigmoid", optimizer=sgd, epochs=1500
    )
    assert (fit(XOR, settings).trained() == XOR.y).all() == solved


def test_best_weights_return_though_patience_never_ran_out():
    problem = blobs(noise=3)
    patient = fit(problem, Mlp(epochs=12, patience=50, optimizer={"learning_rate": 0.01}), 40)
    losses = [row["validation_loss"] for row in patient.history]
    best = patient.facts["best_epoch"]
    assert best == np.argmin(losses) + 1 < len(losses) == 12
    short = fit(problem, Mlp(epochs=best, optimizer={"learning_rate": 0.01}), 40)
    assert_array_equal(patient.model().values, short.model().values)


@pytest.mark.parametrize("held_out", [0, 40])
def test_training_stops_when_it_no_longer_improves(held_out):
    settings = Mlp(hidden=[], epochs=2000, patience=3, batch_size=8, optimizer="sgd")
    stopped = fit(blobs(noise=3), settings, held_out)
    assert len(stopped.history) == stopped.facts["best_epoch"] + 3 < 2000


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize(("rate", "epochs"), [(1e6, 5), (1e30, 1)])
def test_an_enormous_learning_rate_is_named(optimizer, activation, rate, epochs):
    optimizer = {"type": optimizer, "learning_rate": rate}
    settings = Mlp(optimizer=optimizer, activation=activation, epochs=epochs, batch_size="full")
    with pytest.raises(RunError, match=r"Diverged at epoch \d+: the learning rate 1e\+"):
        fit(blobs(noise=3), settings)


def test_max_norm_limits_each_unit():
    model = fit(blobs(), Mlp(max_norm=0.2, epochs=2)).model()
    for weights in Network(model.architecture).use(model.values).weights:
        assert 0.19 < np.linalg.norm(weights.value, axis=0).max() < 0.20001


def test_label_smoothing_caps_the_confidence():
    problem = blobs(noise=0.01)
    model = fit(problem, Mlp(label_smoothing=0.3, epochs=60)).model()
    assert_allclose(model.outputs(problem.x).max(axis=1), 0.8, atol=0.02)


def test_class_weights_move_the_probabilities_as_in_bayes_rule():
    problem = Problem(np.zeros((100, 1)), (np.arange(100) < 10) * 1, ("common", "rare"))
    for weight, expected in [(None, 0.1), ("balanced", 0.5), ({"rare": 3}, 0.25)]:
        sgd = {"type": "sgd", "learning_rate": 2}
        settings = Mlp(hidden=[], class_weight=weight, optimizer=sgd, batch_size="full")
        assert fit(problem, settings).model().outputs(problem.x)[0, 1] == pytest.approx(
            expected, abs=1e-3
        )


@pytest.mark.parametrize("output", ["identity", "sigmoid"])
def test_regression_is_in_the_targets_own_units(output):
    x = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    y = np.stack([1e6 + 1e4 * x[:, 0] ** 2, 1e-3 * x[:, 1]], axis=1)
    settings = Mlp(hidden=[32], output=output, epochs=150, optimizer={"learning_rate": 0.02})
    assert ((fit(Problem(x, y), settings).trained() - y).std(axis=0) < 0.15 * y.std(axis=0)).all()


@pytest.mark.parametrize(
    "settings",
    [
        Mlp(hidden=[600, 300], dropout=0.5, epochs=3, batch_size=120),
        Cnn(channels=[8, 16], epochs=3),
    ],
)
def test_neither_a_pause_nor_the_thread_count_changes_a_bit(settings):
    problem = blobs(shape=(2, 16, 16))
    with using_threads(1):
        straight = fit(problem, settings).model()
    with using_threads(3):
        paused = fit(problem, settings, until_epoch=1)
        continued = fit(problem, settings, checkpoint=paused.checkpoint).model()
    assert len(paused.history) == 1
    assert_array_equal(straight.values, continued.values)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 3, 9), (3, 7, 5), (1, 28, 28)])
def test_the_default_cnn_learns_at_any_image_size(shape):
    problem = blobs(60, shape, noise=0.02)
    assert (fit(problem, Cnn(batch_size=20)).trained() == problem.y).mean() > 0.9


def test_schedules():
    halfway = {name: schedule(0.5) for name, schedule in SCHEDULES.items()}
    expected = {"constant": 1, "linear": 0.5, "cosine": 0.5, "exponential": 0.1, "step": 0.1}
    expected["one_cycle"] = 0.625
    assert halfway == pytest.approx(expected)
    history = fit(blobs(), Mlp(schedule="linear", epochs=4)).history
    assert_allclose([row["learning_rate"] for row in history], [1e-3, 7.5e-4, 5e-4, 2.5e-4])
