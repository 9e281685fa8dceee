import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.core.saved import same
from nnlab.models.network.activations import Sigmoid
from nnlab.models.network.architecture import build_network
from nnlab.models.network.layers import Dense, Sequential
from nnlab.models.network.objective import Objective, Targets
from nnlab.models.network.optimizers import SCHEDULES, Adam, AdamW, Momentum, Sgd
from nnlab.models.network.training import Batch, DivergedError, fit_network


def blobs(rows=120, shape=(6,), noise=1.0):
    random = np.random.default_rng(0)
    y = np.arange(rows) % 3
    return random.normal(size=(3, *shape))[y] + random.normal(0, noise, (rows, *shape)), y


def network(x, outputs=3, hidden=(64, 32), **options):
    return build_network(x.shape[1:], outputs, hidden, random=np.random.default_rng(0), **options)


def dense_layers(layers):
    return [layer for layer in layers if isinstance(layer, Dense)]


def one_step(layers, x, rate):
    """For one row, of the first of two classes."""
    options = {"classes": 2, "loss": "sigmoid", "optimizer": Sgd(rate), "epochs": 1}
    model, _ = fit_network(Sequential(layers), np.array([x]), np.array([0]), **options)
    return dense_layers(model.layers)


def test_one_perceptron_update_worked_by_hand():
    # x = (1, 2) and w = 0 give g = 1/2. For t = (1, 0), Δw = α (t - g) g (1 - g) x = ±α x / 8.
    [layer] = one_step((Dense(np.zeros((2, 2)), np.zeros(2)),), [1, 2], rate=0.8)
    assert_allclose(layer.W, [[0.1, -0.1], [0.2, -0.2]])
    assert_allclose(layer.b, [0.1, -0.1])


def test_one_update_of_two_sigmoid_layers_worked_by_hand():
    # x = 2. The hidden unit gets 1·2 - 2 = 0, so h = 1/2; the outputs get 2h - 1 = 0 and
    # -4h + 2 = 0, so g = 1/2. For t = (1, 0) their deltas (t - g) g (1 - g) are 1/8 and -1/8, and
    # the hidden unit's is h (1 - h) (2/8 + 4/8) = 3/16.
    hidden = Dense(np.array([[1.0]]), np.array([-2.0]))
    output = Dense(np.array([[2.0, -4]]), np.array([-1.0, 2]))
    hidden, output = one_step((hidden, Sigmoid(), output), [2], rate=1)
    assert_allclose(output.W, [[2 + 1 / 16, -4 - 1 / 16]])
    assert_allclose(output.b, [-1 + 1 / 8, 2 - 1 / 8])
    assert_allclose([hidden.W.item(), hidden.b.item()], [1 + 3 / 8, -2 + 3 / 16])


@pytest.mark.parametrize(
    ("ours", "name", "theirs"),
    [
        (Sgd(0.1), "SGD", {"lr": 0.1}),
        (Momentum(0.1), "SGD", {"lr": 0.01, "momentum": 0.9}),
        (Momentum(0.1, nesterov=True), "SGD", {"lr": 0.01, "momentum": 0.9, "nesterov": True}),
        (Adam(0.01), "Adam", {"lr": 0.01}),
        (AdamW(0.01, beta2=0.95), "AdamW", {"lr": 0.01, "betas": (0.9, 0.95), "weight_decay": 0}),
    ],
)
def test_twenty_steps_agree_with_pytorch(ours, name, theirs):
    torch = pytest.importorskip("torch")
    x, y = blobs()
    start = network(x, hidden=[5])
    options = {"epochs": 20, "batch_size": len(x), "weight_decay": 0.01, "dtype": np.float64}
    model, _ = fit_network(start, x, y, optimizer=ours, **options)

    def arrays(layers):
        return [array for layer in dense_layers(layers) for array in (layer.W, layer.b)]

    tensors = [torch.tensor(a.astype(float), requires_grad=True) for a in arrays(start.layers)]
    w1, b1, w2, b2 = tensors
    groups = [{"params": [w1, w2], "weight_decay": 0.01}, {"params": [b1, b2]}]
    optimizer = getattr(torch.optim, name)(groups, **theirs)
    for _ in range(20):
        optimizer.zero_grad()
        z = (torch.tensor(x) @ w1 + b1).relu() @ w2 + b2
        torch.nn.functional.cross_entropy(z, torch.tensor(y)).backward()
        optimizer.step()
    for array, tensor in zip(arrays(model.layers), tensors, strict=True):
        assert_allclose(array, tensor.detach(), atol=1e-8)


@pytest.mark.parametrize(("hidden", "solved"), [([], False), ([4], True)])
def test_xor_defeats_the_perceptron_and_yields_to_a_hidden_layer(hidden, solved):
    x, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    start = network(x, 2, hidden, activation="sigmoid")
    model, _ = fit_network(start, x, y, loss="sigmoid", optimizer=Sgd(5), epochs=1500)
    assert (model.predict(x).y == y).all() == solved


def test_best_weights_return_though_patience_never_ran_out():
    x, y = blobs(noise=3)
    fit = partial(fit_network, network(x), x[40:], y[40:], optimizer=Adam(0.03))
    patient, end = fit(epochs=20, patience=50, validation=(x[:40], y[:40], None))
    losses = [row["validation_loss"] for row in end.history]
    assert end.best_epoch == np.argmin(losses) + 1 < len(losses) == 20
    assert same(patient, fit(epochs=end.best_epoch)[0])


@pytest.mark.parametrize("validated", [False, True])
def test_training_stops_when_it_no_longer_improves(validated):
    x, y = blobs(noise=3)
    options = {"epochs": 2000, "patience": 3, "batch_size": 8, "optimizer": Sgd()}
    validation = (x[:40], y[:40], None) if validated else None
    _, end = fit_network(network(x, hidden=[]), x[40:], y[40:], validation=validation, **options)
    assert len(end.history) == end.best_epoch + 3 < 2000


@pytest.mark.parametrize("optimizer", [Sgd, Momentum, Adam])
@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize(("rate", "epochs"), [(1e6, 5), (1e30, 1)])
def test_an_enormous_learning_rate_diverges(optimizer, activation, rate, epochs):
    x, y = blobs(noise=3)
    start = network(x, activation=activation)
    with pytest.raises(DivergedError):
        fit_network(start, x, y, optimizer=optimizer(rate), epochs=epochs, batch_size=len(x))


def test_max_norm_limits_each_unit():
    x, y = blobs()
    model, _ = fit_network(network(x), x, y, max_norm=0.2, epochs=2)
    for layer in dense_layers(model.layers):
        assert 0.19 < np.linalg.norm(layer.W, axis=0).max() < 0.20001


def test_label_smoothing_caps_the_confidence():
    x, y = blobs(noise=0.01)
    model, _ = fit_network(network(x), x, y, label_smoothing=0.3, epochs=150)
    assert_allclose(model.outputs(x).max(axis=1), 0.8, atol=0.02)


@pytest.mark.parametrize("regression", [False, True])
def test_a_sample_weight_counts_as_that_many_copies_of_the_row(regression):
    x, y = blobs()
    y, counts = np.eye(3)[y] + x[:, :3] if regression else y, np.arange(len(y)) % 4
    fit = partial(fit_network, network(x), batch_size=1000, epochs=10, dtype=np.float64)
    weighted, _ = fit(x, y, sample_weight=counts)
    repeated, _ = fit(x.repeat(counts, axis=0), y.repeat(counts, axis=0))
    assert_allclose(weighted.outputs(x), repeated.outputs(x), atol=1e-8)


def test_augmentation_may_change_the_targets_too():
    def swap_classes(batch, random):
        return Batch(batch.inputs, Targets(batch.targets.values[:, ::-1], batch.targets.weights))

    x, y = blobs(noise=0.1)
    model, _ = fit_network(network(x), x, y, augment=swap_classes)
    assert_array_equal(model.predict(x).y, 2 - y)


@pytest.mark.parametrize("weights", [None, np.array([1.0, 5, 2])])
def test_the_loss_of_mixed_targets_is_the_mixture_of_their_losses(weights):
    y, z = np.arange(3), np.random.default_rng(0).normal(size=(3, 3))
    objective = Objective("softmax", y, weights, 3, 0.1)
    targets = objective.targets(y, weights, float)
    own, theirs = objective(z, targets), objective(z, targets.take(np.array([2, 0, 1])))
    for mixed, a, b in zip(objective(z, targets.mixed(0.3)), own, theirs, strict=True):
        assert_allclose(mixed, 0.7 * a + 0.3 * b)


def test_training_accuracy_is_that_of_the_batches_before_their_step():
    x, y = blobs(noise=3)
    fit = partial(fit_network, network(x), x, y, batch_size=len(x))
    expected = np.mean(fit(epochs=4)[0].predict(x).y == y)
    assert fit(epochs=5)[1].history[-1]["train_accuracy"] == expected


@pytest.mark.parametrize("loss", ["identity", "sigmoid"])
def test_regression_is_in_the_targets_own_units(loss):
    x = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    y = np.stack([1e6 + 1e4 * x[:, 0] ** 2, 1e-3 * x[:, 1]], axis=1)
    model, _ = fit_network(network(x, 2, [32]), x, y, loss=loss, epochs=150, optimizer=Adam(0.02))
    assert ((model.outputs(x) - y).std(axis=0) < 0.15 * y.std(axis=0)).all()


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": [600, 300], "hidden_dropout": 0.5},
        {"hidden": [], "channels": [8, 16], "batch_norm": True},
    ],
)
def test_neither_a_pause_nor_the_thread_count_changes_a_bit(options):
    x, y = blobs(shape=(2, 16, 16))
    fit = partial(fit_network, network(x, **options), x, y, epochs=3, schedule="cosine")
    straight, _ = fit(threads=1)
    _, paused = fit(until_epoch=1, threads=3)
    paused = pickle.loads(pickle.dumps(paused))
    assert same(fit(resume=paused, threads=3)[0], straight)
    assert len(paused.history) == 1


def test_schedules():
    halfway = {name: schedule(0.5) for name, schedule in SCHEDULES.items()}
    expected = {"constant": 1, "linear": 0.5, "cosine": 0.5, "exponential": 0.1, "step": 0.1}
    expected["one_cycle"] = 0.625
    assert halfway == pytest.approx(expected)
    x, y = blobs()
    _, end = fit_network(network(x), x, y, schedule="linear", epochs=4)
    assert_allclose([row["learning_rate"] for row in end.history], [1e-3, 7.5e-4, 5e-4, 2.5e-4])
