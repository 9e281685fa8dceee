"""How much memory a network takes as it runs."""

from nnlab.models.network.convolution import Convolution
from nnlab.models.network.fusion import fused
from nnlab.models.network.layers import Sequential, Shape
from nnlab.models.network.parameters import parameter_count


def numbers_in_training(network: Sequential, shape: Shape, batch: int) -> int:
    """About how many numbers training holds at its peak, for inputs of this shape."""
    kernels = _convolution_weights(network)
    # Beside its y, a layer may keep dx and a mask. Half of a CNN's fused layers keep neither.
    activations = (2 if kernels else 3) * batch * _activations(network, shape)
    # Winograd's form of a weight is 4 numbers, and is held forward, backward and for prediction.
    return 6 * parameter_count(network) + 16 * kernels + activations


def rows_at_once(network: Sequential, shape: Shape) -> int:
    """For each thread in prediction: enough to pay for reading the weights, and no more."""
    if _convolution_weights(network):
        return min(max(2**23 // _activations(network, shape), 1), 64)
    return min(max(2**21 // network.activations(shape), 16), 512)


def _activations(network: Sequential, shape: Shape) -> int:
    return fused(network.copy()).activations(shape)


def _convolution_weights(network: Sequential) -> int:
    return sum(layer.W.size for layer in network.leaves() if isinstance(layer, Convolution))
