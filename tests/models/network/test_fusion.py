"""Fused networks, against the plain layers, finite differences and PyTorch."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.compute.threads import using_threads
from nnlab.models.network.activations import Gelu, Relu, Tanh
from nnlab.models.network.convolution import ChannelsLast, Convolution, MaxPool
from nnlab.models.network.fusion import NormalisedActivation, PooledConvolution, fused
from nnlab.models.network.layers import Residual, Sequential
from nnlab.models.network.normalisation import BatchNorm
from nnlab.models.network.parameters import Parameters, learnt

each_activation = pytest.mark.parametrize("activation", [Relu, Gelu])


class Case:
    """A pooled block, a residual one and another pooled one, after a forward and backward pass."""

    def __init__(self, activation, prepare=fused, shape=(5, 3, 11, 9), dtype=np.float64):
        def block(inputs, outputs, *pooling):
            W = np.zeros((3, 3, inputs, outputs))
            return Convolution(W), *pooling, BatchNorm.untrained(outputs), activation()

        layers = *block(3, 19, MaxPool(2)), Residual(block(19, 19)), *block(19, 6, MaxPool(2))
        self.plain = Sequential((ChannelsLast(), *layers))
        self.parameters, random = Parameters(self.plain, dtype), np.random.default_rng(0)
        self.values = self.parameters.values[: self.parameters.biases.stop]
        self.values[:] = random.normal(0.1, 0.5, len(self.values))
        self.network, self.x = prepare(self.plain), random.normal(size=shape).astype(dtype)
        self.y = self.forward()
        self.dy = random.normal(size=self.y.shape).astype(dtype)
        self.network.backward(self.dy.copy())

    def forward(self):
        return self.network.forward(self.x, np.random.default_rng(0)).copy()

    def results(self):
        predicted = self.network.forward(self.x, None)
        return self.y, self.parameters.gradients, self.parameters.values, predicted


def test_layers_are_joined_at_any_depth_and_the_rest_are_kept():
    layers = Case(Gelu).network.layers
    pair = [PooledConvolution, NormalisedActivation]
    assert list(map(type, layers)) == [ChannelsLast, *pair, Residual, *pair]
    assert list(map(type, layers[3].layers)) == [Convolution, NormalisedActivation]
    assert list(map(type, Case(Tanh).network.layers[2:4])) == [BatchNorm, Tanh]


@each_activation
@pytest.mark.parametrize("shape", [(5, 3, 11, 9), (70, 3, 32, 32), (3, 3, 1, 2)])
def test_it_computes_what_the_plain_layers_do(activation, shape):
    plain = Case(activation, lambda network: network, shape)
    for ours, expected in zip(
        Case(activation, fused, shape).results(), plain.results(), strict=True
    ):
        assert_allclose(ours, expected, atol=1e-8)


@each_activation
def test_it_agrees_with_finite_differences(activation):
    case, step = Case(activation), 1e-8
    direction = np.random.default_rng(1).normal(size=len(case.values))
    case.values += step * direction
    above = case.forward()
    case.values -= 2 * step * direction
    slope = np.sum((above - case.forward()) * case.dy) / (2 * step)
    assert case.parameters.gradients[: len(direction)] @ direction == pytest.approx(slope, rel=1e-5)


@each_activation
def test_it_agrees_with_pytorch(activation):
    torch = pytest.importorskip("torch")
    case, F = Case(activation), torch.nn.functional
    places = [*learnt(case.plain, "weights"), *learnt(case.plain, "biases")]
    tensors = [torch.tensor(getattr(*place), requires_grad=True) for place in places]

    def block(x, k, window):
        z = F.conv2d(x, tensors[k].permute(3, 2, 0, 1), padding=1)
        z = F.max_pool2d(z, window, ceil_mode=True)
        z = F.batch_norm(z, None, None, *tensors[3 + 2 * k : 5 + 2 * k], training=True)
        return F.gelu(z) if activation is Gelu else F.relu(z)

    hidden = block(torch.tensor(case.x), 0, 2)
    y = block(hidden + block(hidden, 1, 1), 2, 2).movedim(1, -1)
    y.backward(torch.tensor(case.dy))
    atol = 1e-4 if activation is Gelu else 1e-9  # its Φ is an approximation
    assert_allclose(case.y, y.detach(), atol=atol)
    for (layer, name), tensor in zip(places, tensors, strict=True):
        assert_allclose(layer.gradient[name], tensor.grad, atol=atol)


def test_results_are_the_same_on_any_number_of_threads():
    def results(threads):
        with using_threads(threads):
            return Case(Relu, fused, (70, 3, 32, 32), np.float32).results()

    for one, three in zip(results(1), results(3), strict=True):
        assert_array_equal(one, three)


@each_activation
def test_nan_is_passed_on_so_that_divergence_shows(activation):
    case = Case(activation)
    case.x[:] = np.nan
    assert np.isnan(case.forward()).all()
