"""3 × 3 convolutions with zero padding, on images that are (examples, height, width, channels).

    y[i, j] = Σ x[i + a - 1, j + b - 1] W[a, b]   over a and b in 0, 1, 2

Each W[a, b] is a matrix from input channels to output channels. Both layers here compute that.
"""

import numpy as np

from nnlab.compute.memory import scratch
from nnlab.compute.threads import parallel, pieces
from nnlab.compute.unfold import unfold
from nnlab.core.arrays import Array
from nnlab.models.network import winograd
from nnlab.models.network.layers import Layer, Parameter, Random
from nnlab.models.network.pooling import pool, pooled, unpool


class InputConvolution(Layer):
    """For the first layer's few channels: each patch becomes a row, as for a dense layer.

    Its result is a network's largest array. So it is max-pooled at once, while still in cache,
    and computed again in `backward`.
    """

    def __init__(self, inputs: int, outputs: int, spread: float, window: int) -> None:
        super().__init__()
        self.W, self.window = Parameter((9 * inputs, outputs), spread=spread), window
        self.parameters = (self.W,)

    def forward(self, x: Array, random: Random | None) -> Array:
        n, height, width, channels = x.shape
        self.padded = self.buffer("padded", (n, height + 2, width + 2, channels), x.dtype)
        self.padded[:, 1:-1, 1:-1] = x  # the margin stays zero
        self.parts = pieces(n, 4096 // (height * width))
        y = self.buffer("y", pooled((n, height, width, self.W.shape[1]), self.window), x.dtype)
        parallel(lambda part: pool(self._convolve(part)[1], self.window, y[part]), self.parts)
        return y

    def backward(self, dy: Array) -> Array:
        def share(part: slice) -> Array:
            patches, z = self._convolve(part)
            unpool(z, self.window, dy[part], z)
            return np.asarray(_rows(patches).T @ _rows(z))

        np.sum(parallel(share, self.parts), axis=0, out=self.W.gradient)
        return dy

    def _convolve(self, part: slice) -> tuple[Array, Array]:
        padded = self.padded[part]
        grid = (len(padded), padded.shape[1] - 2, padded.shape[2] - 2)
        patches = unfold(padded, 3, scratch("patches", (*grid, self.W.shape[0]), padded.dtype))
        z = scratch("z", (*grid, self.W.shape[1]), padded.dtype)
        np.matmul(_rows(patches), self.W.value, out=_rows(z))
        return patches, z


class Convolution(Layer):
    """By Winograd's method, which takes a quarter of the multiplications.

    Between three fixed linear maps, the convolution of a tile is 36 independent matrix products:
    Y = Aᵀ [(BᵀXB)(GWGᵀ)] A. `backward` goes through the same maps, transposed.
    """

    predicting = False

    def __init__(self, inputs: int, outputs: int, spread: float) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, outputs
        self.W = Parameter((9 * inputs, outputs), spread=spread)
        self.parameters = (self.W,)

    def forward(self, x: Array, random: Random | None) -> Array:
        self.shape, tiles = x.shape, winograd.tile_count(x)
        self.parts = pieces(len(x), min(256 // tiles, max((len(x) + 1) // 2, 8)))
        if random or not self.predicting:  # between predictions, the weights stay the same
            self._transform_weights(both_ways=random is not None)
        self.predicting = random is None
        self.V = [
            winograd.planes(self.buffer, f"V{k}", x[part], self.inputs)
            for k, part in enumerate(self.parts)
        ]
        y = self.buffer("y", (*x.shape[:3], self.outputs), x.dtype)

        def convolve(k: int) -> None:
            part, V = self.parts[k], self.V[k]
            M = winograd.planes(scratch, "M", x[part], self.outputs)
            winograd.to_tiles(x[part], winograd.B_T, V)
            np.matmul(V, self.U, out=M)
            winograd.from_tiles(M, winograd.A_T, y[part])

        parallel(convolve, range(len(self.parts)))
        return y

    def backward(self, dy: Array) -> Array:
        dx = self.buffer("dx", self.shape, dy.dtype)

        def propagate(k: int) -> Array:
            part, V = self.parts[k], self.V[k]
            dM = winograd.planes(scratch, "M", dy[part], self.outputs)
            dU = scratch("dU", self.U.shape, dy.dtype)
            winograd.to_tiles(dy[part], winograd.A, dM)
            np.matmul(V.transpose(0, 2, 1), dM, out=dU)
            dV = np.matmul(dM, self.U_T, out=V)
            winograd.from_tiles(dV, winograd.B, dx[part])
            return winograd.weight_gradient(dU)

        shares = parallel(propagate, range(len(self.parts)))
        np.sum(shares, axis=0, out=self.W.gradient.reshape(9, -1))
        return dx

    def _transform_weights(self, both_ways: bool) -> None:
        weights = self.W.value.reshape(9, self.inputs, self.outputs)
        self.U = self.buffer("U", (36, self.inputs, self.outputs), weights.dtype)
        self.U_T = self.buffer("U_T", (36, self.outputs, self.inputs), weights.dtype)
        jobs = [(weights, self.U), (weights.transpose(0, 2, 1), self.U_T)][: 1 + both_ways]
        parallel(lambda job: winograd.transform_weights(*job), jobs)


def _rows(images: Array) -> Array:
    return images.reshape(-1, images.shape[-1])
