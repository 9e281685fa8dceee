"""Every layer and loss, against finite differences and against PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.core.saved import Saved, from_arrays, to_arrays
from nnlab.models.network.activations import ACTIVATIONS, Gelu, Relu, Sigmoid, Silu, Tanh
from nnlab.models.network.architecture import build_network
from nnlab.models.network.convolution import ChannelsLast, Convolution, MaxPool
from nnlab.models.network.embedding import CosineEmbedding, InputScale
from nnlab.models.network.fusion import fused
from nnlab.models.network.layers import Dense, Dropout, Flatten, Residual, Sequential
from nnlab.models.network.losses import LOSSES
from nnlab.models.network.normalisation import BatchNorm, UnscaledBatchNorm
from nnlab.models.network.parameters import Parameters, learnt


def dense(inputs, outputs):
    return Dense(np.zeros((inputs, outputs)), np.zeros(outputs))


def convolution(inputs, outputs):
    return Convolution(np.zeros((3, 3, inputs, outputs)))


def conv(F, x, w):
    return F.conv2d(x.movedim(-1, 1), w.permute(3, 2, 0, 1), padding=1).movedim(1, -1)


def batch_norm(F, x, gamma, beta):
    return F.batch_norm(x.movedim(-1, 1), None, None, gamma, beta, training=True).movedim(1, -1)


def pool(window):
    return lambda F, x: F.max_pool2d(x.movedim(-1, 1), window, ceil_mode=True).movedim(1, -1)


def cosines(F, x, frequencies, phases, w):
    waves = (2 * np.pi * (x[:, [0, 3], None] * frequencies + phases)).cos()
    values = (waves[..., None] * w).sum(2).flatten(1)
    return F.pad(x, (0, 6)) + F.pad(values, (4, 0))


# name -> the layer, the shape of its input, and the same in PyTorch, given weights and then biases
LAYERS = {
    "dense": (dense(5, 3), (4, 5), lambda F, x, w, b: x @ w + b),
    "sigmoid": (Sigmoid(), (4, 5), lambda F, x: x.sigmoid()),
    "tanh": (Tanh(), (4, 5), lambda F, x: x.tanh()),
    "relu": (Relu(), (4, 5), lambda F, x: x.relu()),
    "gelu": (Gelu(), (4, 50), lambda F, x: F.gelu(x)),
    "silu": (Silu(), (4, 50), lambda F, x: F.silu(x)),
    "cosines": (
        CosineEmbedding(np.array([0, 3]), np.zeros((2, 5)), np.zeros((2, 5)), np.zeros((2, 5, 3))),
        (37, 4),
        cosines,
    ),
    "input scale": (InputScale(np.zeros(5)), (4, 5), lambda F, x, s: x * s),
    "dropout": (Dropout(0.3), (4, 5), None),
    "flatten": (Flatten(), (4, 2, 3), lambda F, x: x.flatten(1)),
    "channels last": (ChannelsLast(), (2, 3, 4, 5), lambda F, x: x.movedim(1, -1)),
    "batch norm": (BatchNorm.untrained(5), (7, 5), batch_norm),
    "batch norm of images": (BatchNorm.untrained(19), (3, 5, 6, 19), batch_norm),
    "unscaled batch norm": (
        UnscaledBatchNorm.untrained(5),
        (7, 5),
        lambda F, x, beta: batch_norm(F, x, None, beta),
    ),
    "pooling": (MaxPool(2), (2, 5, 6, 19), pool(2)),
    "global pooling": (MaxPool(4), (2, 4, 3, 3), pool(4)),
    "convolution": (convolution(18, 5), (2, 9, 6, 18), conv),
    "convolution of one pixel": (convolution(2, 3), (2, 1, 1, 2), conv),
    "residual": (
        Residual((Relu(), convolution(3, 3), Relu(), Tanh())),
        (2, 5, 4, 3),
        lambda F, x, w: x + conv(F, x.relu(), w).relu().tanh(),
    ),
    "nested": (
        Sequential((Residual((Residual((dense(4, 4),)), Relu())), dense(4, 2))),
        (6, 4),
        lambda F, x, w1, w2, b1, b2: (x + (x + x @ w1 + b1).relu()) @ w2 + b2,
    ),
}


def forward_and_back(name, layout=np.array):
    """The forward pass as a function, y, dy, and x and each parameter beside its gradient."""
    layer, shape, _ = LAYERS[name]
    random, layer = np.random.default_rng(0), layer.copy()
    parameters = Parameters(layer, np.float64)
    parameters.values[: parameters.biases.stop] = random.normal(0.1, 0.5, parameters.biases.stop)
    x = random.normal(size=shape)

    def forward():
        return layer.forward(layout(x), np.random.default_rng(1)).copy()

    y = forward()
    dy = random.normal(size=y.shape)
    pairs = [(x, layer.backward(layout(dy)).copy())]
    for kind in ("weights", "biases"):
        pairs += [(getattr(leaf, name), leaf.gradient[name]) for leaf, name in learnt(layer, kind)]
    return forward, y, dy, pairs


def slope(function, values, direction, step=1e-6):
    values += step * direction
    above = function()
    values -= 2 * step * direction
    below = function()
    values += step * direction
    return (above - below) / (2 * step)


@pytest.mark.parametrize("name", LAYERS)
def test_layer_agrees_with_finite_differences(name):
    forward, _, dy, pairs = forward_and_back(name)
    random = np.random.default_rng(2)
    for values, gradient in pairs * 3:
        direction = random.normal(size=values.shape)
        expected = slope(lambda: np.sum(forward() * dy), values, direction)
        assert abs(expected) > 1e-4
        assert np.sum(gradient * direction) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", [name for name in LAYERS if LAYERS[name][2]])
def test_layer_agrees_with_pytorch(name):
    torch = pytest.importorskip("torch")
    _, y, dy, pairs = forward_and_back(name)
    tensors = [torch.tensor(values, requires_grad=True) for values, _ in pairs]
    expected = LAYERS[name][2](torch.nn.functional, *tensors)
    expected.backward(torch.tensor(dy))
    atol = {"gelu": 2e-5, "silu": 1e-6, "cosines": 1e-4}.get(name, 1e-9)  # by approximations
    assert_allclose(y, expected.detach(), atol=atol)
    for (_, gradient), tensor in zip(pairs, tensors, strict=True):
        assert_allclose(gradient, tensor.grad, atol=atol)


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("layout", [np.asfortranarray, lambda a: a.repeat(2, axis=-1)[..., ::2]])
def test_layer_gives_the_same_for_arrays_that_are_not_contiguous(name, layout):
    _, y, _, pairs = forward_and_back(name)
    _, other_y, _, other_pairs = forward_and_back(name, layout)
    assert_allclose(other_y, y, atol=1e-12)
    for (_, gradient), (_, expected) in zip(other_pairs, pairs, strict=True):
        assert_allclose(gradient, expected, atol=1e-12)


@pytest.mark.parametrize("name", LAYERS)
def test_layer_spares_its_input_knows_its_shape_and_survives_saving(name):
    layer, shape, _ = LAYERS[name]
    random, layer = np.random.default_rng(0), layer.copy()
    values = Parameters(layer, np.float64).values
    values[:] = random.random(len(values))
    x = random.normal(size=shape)
    y = layer.forward(given := x.copy(), None)
    assert_array_equal(given, x)
    assert layer.output_shape(shape[1:]) == y.shape[1:]
    assert_array_equal(from_arrays(to_arrays(layer), Saved.kinds).forward(x, None), y)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("channels", "residual"), [((), False), ((4, 6), False), ((4, 6), True)])
def test_whole_network_agrees_with_finite_differences(loss, activation, channels, residual):
    """The gradient is that of the fused network, and the loss that of the plain one."""
    random = np.random.default_rng(0)
    options = {"activation": activation, "channels": channels, "batch_norm": True}
    options |= {"input_dropout": 0.1, "hidden_dropout": 0.2, "residual": residual}
    network = build_network((2, 9, 8), 3, (7, 5), random=random, **options)
    parameters = Parameters(network, np.float64)
    values = parameters.values[: parameters.biases.stop]
    values += random.normal(0, 0.05, len(values))
    x, targets = random.normal(size=(6, 2, 9, 8)), np.eye(3)[[0, 1, 2, 0, 1, 2]]

    def losses(network):
        return LOSSES[loss](network.forward(x, np.random.default_rng(1)), targets)

    fast = fused(network)
    fast.backward(losses(fast)[1])
    direction = random.normal(size=len(values))
    expected = slope(lambda: losses(network)[0].sum(), values, direction, step=1e-8)
    assert parameters.gradients[: len(values)] @ direction == pytest.approx(expected, rel=1e-4)


def test_an_identity_start_passes_on_as_many_channels_as_fit():
    random = np.random.default_rng(0)
    network = build_network((3, 8, 8), 2, channels=(5, 2), identity_start=True, random=random)
    for layer in (layer for layer in network.layers if isinstance(layer, Convolution)):
        x, passed = random.random((1, 4, 4, layer.W.shape[2]), "f"), min(layer.W.shape[2:])
        y = layer.forward(x, None)
        assert_allclose(y[..., :passed], x[..., :passed], atol=1e-5)
        assert y[..., passed:].all()


def test_relu_passes_nan_on_so_that_divergence_shows():
    assert np.isnan(Relu().forward(np.full((3, 40), np.nan, "f"), None)).all()


def test_dropout_silences_its_share_and_keeps_the_mean():
    layer, ones = Dropout(0.2), np.ones((300, 300), "f")
    y = layer.forward(ones, np.random.default_rng(0))
    assert set(np.unique(y)) == {0, 1.25}
    assert y.mean() == pytest.approx(1, abs=0.01)
    assert layer.forward(ones, None) is ones


def test_batch_norm_predicts_with_the_statistics_of_training():
    layer, random = BatchNorm.untrained(3), np.random.default_rng(0)
    Parameters(layer, np.float64)
    x = random.normal(1000, 2, (50, 3))
    in_training = layer.forward(x, random).copy()
    assert_allclose(layer.forward(x[:1], None), in_training[:1], atol=1e-8)
