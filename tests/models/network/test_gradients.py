"""Every layer and loss, against finite differences and against PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnlab.models.network.architecture import Architecture
from nnlab.models.network.convolution import Convolution, InputConvolution
from nnlab.models.network.layers import Dense, Dropout, Relu, Sigmoid, Tanh
from nnlab.models.network.losses import LOSSES
from nnlab.models.network.network import Network
from nnlab.models.network.normalisation import BatchNorm
from nnlab.models.network.pooling import MaxPool


def conv(F, x, w):
    w = w.reshape(3, 3, x.shape[-1], -1).permute(3, 2, 0, 1)
    return F.conv2d(x.movedim(-1, 1), w, padding=1).movedim(1, -1)


def batch_norm(F, x, gamma, beta):
    return F.batch_norm(x.movedim(-1, 1), None, None, gamma, beta, training=True).movedim(1, -1)


def pool(window):
    return lambda F, x: F.max_pool2d(x.movedim(-1, 1), window, ceil_mode=True).movedim(1, -1)


# name -> the layer, the shape of its input, and the same in PyTorch
LAYERS = {
    "dense": (lambda: Dense(5, 3, 1), (4, 5), lambda F, x, w, b: x @ w + b),
    "sigmoid": (Sigmoid, (4, 5), lambda F, x: x.sigmoid()),
    "tanh": (Tanh, (4, 5), lambda F, x: x.tanh()),
    "relu": (Relu, (4, 5), lambda F, x: x.relu()),
    "dropout": (lambda: Dropout(0.3), (4, 5), None),
    "batch norm": (lambda: BatchNorm(5), (7, 5), batch_norm),
    "batch norm of images": (lambda: BatchNorm(19), (3, 5, 6, 19), batch_norm),
    "pooling": (lambda: MaxPool(2), (2, 5, 6, 19), pool(2)),
    "global pooling": (lambda: MaxPool(4), (2, 4, 3, 3), pool(4)),
    "input convolution": (lambda: InputConvolution(3, 5, 1, 1), (2, 5, 7, 3), conv),
    "input convolution, pooled": (
        lambda: InputConvolution(1, 18, 1, 2),
        (2, 5, 7, 1),
        lambda F, x, w: pool(2)(F, conv(F, x, w)),
    ),
    "convolution": (lambda: Convolution(18, 5, 1), (2, 9, 6, 18), conv),
    "convolution in parts": (lambda: Convolution(2, 17, 1), (19, 8, 8, 2), conv),
    "convolution of one pixel": (lambda: Convolution(2, 3, 1), (2, 1, 1, 2), conv),
}


def forward_and_back(name):
    make, shape, _ = LAYERS[name]
    random, layer = np.random.default_rng(0), make()
    for parameter in layer.parameters + layer.statistics:
        parameter.value, parameter.gradient = (
            random.random(parameter.shape),
            np.zeros(parameter.shape),
        )
    x = random.normal(size=shape)

    def forward():
        return layer.forward(x.copy(), np.random.default_rng(1)).copy()

    y = forward()
    dy = random.normal(size=y.shape)
    dx = layer.backward(dy.copy()).copy()
    pairs = [(x, dx)] + [(p.value, p.gradient) for p in layer.parameters]
    return forward, y, dy, pairs, 1 if isinstance(layer, InputConvolution) else 0


def slope(function, values, direction, step=1e-6):
    values += step * direction
    above = function()
    values -= 2 * step * direction
    below = function()
    values += step * direction
    return (above - below) / (2 * step)


@pytest.mark.parametrize("name", LAYERS)
def test_layer_agrees_with_finite_differences(name):
    forward, _, dy, pairs, first = forward_and_back(name)
    random = np.random.default_rng(2)
    for values, gradient in pairs[first:] * 3:
        direction = random.normal(size=values.shape)
        expected = slope(lambda: np.sum(forward() * dy), values, direction)
        assert abs(expected) > 1e-4
        assert np.sum(gradient * direction) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", [name for name in LAYERS if LAYERS[name][2]])
def test_layer_agrees_with_pytorch(name):
    torch = pytest.importorskip("torch")
    _, y, dy, pairs, first = forward_and_back(name)
    tensors = [torch.tensor(values, requires_grad=True) for values, _ in pairs]
    expected = LAYERS[name][2](torch.nn.functional, *tensors)
    expected.backward(torch.tensor(dy))
    assert_allclose(y, expected.detach(), atol=1e-9)
    for (_, gradient), tensor in list(zip(pairs, tensors, strict=True))[first:]:
        assert_allclose(gradient, tensor.grad, atol=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
@pytest.mark.parametrize("channels", [(), (4, 6)])
def test_whole_network_agrees_with_finite_differences(loss, activation, channels):
    random = np.random.default_rng(0)
    network = Network(
        Architecture((2, 9, 8), 3, loss, (7, 5), activation, True, 0.1, 0.2, channels, 2)
    )
    values, gradients = np.zeros((2, network.size))
    network.use(values, gradients).initialise(random)
    values[: network.parameters_end] += random.normal(0, 0.05, network.parameters_end)
    x, targets = random.normal(size=(6, 2, 9, 8)), np.eye(3)[[0, 1, 2, 0, 1, 2]]

    def losses():
        return LOSSES[loss](network.forward(x.copy(), np.random.default_rng(1)), targets)

    network.backward(losses()[1])
    direction = random.normal(size=network.size)
    expected = slope(lambda: losses()[0].sum(), values, direction, step=1e-8)
    assert gradients @ direction == pytest.approx(expected, rel=1e-4)


def test_tied_maxima_pass_the_gradient_once():
    layer = MaxPool(2)
    layer.forward(np.ones((1, 2, 2, 1)), None)
    assert layer.backward(np.full((1, 1, 1, 1), 5.0)).ravel().tolist() == [5, 0, 0, 0]


def test_dropout_silences_its_share_independently_and_keeps_the_mean():
    layer, random, ones = Dropout(0.2), np.random.default_rng(0), np.ones((300, 300), "f")
    first, second = (layer.forward(ones, random).copy() == 0 for _ in range(2))
    assert first.mean() == pytest.approx(0.2, abs=0.005)
    assert (first & second).mean() == pytest.approx(0.04, abs=0.003)
    assert (first[:, 1:] & first[:, :-1]).mean() == pytest.approx(0.04, abs=0.003)
    assert layer.forward(ones, random).mean() == pytest.approx(1, abs=0.01)
    assert layer.forward(ones, None) is ones


def test_batch_norm_predicts_with_the_statistics_of_training():
    network = Network(Architecture((3,), 1, "identity", (4,), batch_norm=True))
    network.use(*np.zeros((2, network.size))).initialise(random := np.random.default_rng(0))
    x = random.normal(1000, 2, (50, 3))
    in_training = network.forward(x, random).copy()
    assert_allclose(network.forward(x[:1]), in_training[:1], atol=1e-8)
