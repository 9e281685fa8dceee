"""3 × 3 convolutions with zero padding, and their gradients.

Images are (examples, height, width, channels), and W is (3, 3, input channels, output channels).
Each class keeps what `gradients` needs from its latest `convolve`.
"""

from collections import defaultdict

import numpy as np

from nnlab.compute import winograd
from nnlab.compute.memory import Buffer, scratch
from nnlab.compute.pooling import max_pool, max_unpool, pooled_shape
from nnlab.compute.threads import parallel, pieces
from nnlab.compute.unfold import unfold
from nnlab.core.arrays import Array


class ByWinograd:
    """Winograd's method takes a quarter of the multiplications.

    Between three fixed linear maps, the convolution of a tile is 36 independent matrix products:
    Y = Aᵀ [(BᵀXB)(GWGᵀ)] A. The gradients go through the same maps, transposed.
    """

    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = defaultdict(Buffer)
        self.predicting = False

    def convolve(self, x: Array, W: Array, *, training: bool) -> Array:
        """W must stay the same between two calls that are not training."""
        x, (inputs, outputs) = np.ascontiguousarray(x), W.shape[2:]
        self.shape, tiles = x.shape, winograd.tile_count(x)
        self.parts = pieces(len(x), min(256 // tiles, max((len(x) + 1) // 2, 8)))
        if training or not self.predicting:
            self._transform_weights(W.reshape(9, inputs, outputs), both_ways=training)
        self.predicting = not training
        self.V = [
            winograd.planes(self.buffers[f"V{k}"], x[part], inputs)
            for k, part in enumerate(self.parts)
        ]
        y = self.buffers["y"]((*x.shape[:3], outputs), x.dtype)

        def convolve(k: int) -> None:
            part, V = self.parts[k], self.V[k]
            M = winograd.planes(scratch["M"], x[part], outputs)
            winograd.to_tiles(x[part], winograd.B_T, V)
            np.matmul(V, self.U, out=M)
            winograd.from_tiles(M, winograd.A_T, y[part])

        parallel(convolve, range(len(self.parts)))
        return y

    def gradients(self, dy: Array, dW: Array) -> Array:
        """Fill dW, and return dx."""
        dy, dx = np.ascontiguousarray(dy), self.buffers["dx"](self.shape, dy.dtype)

        def propagate(k: int) -> Array:
            part, V = self.parts[k], self.V[k]
            dM = winograd.planes(scratch["M"], dy[part], dy.shape[-1])
            dU = scratch["dU"].like(self.U)
            winograd.to_tiles(dy[part], winograd.A, dM)
            np.matmul(V.transpose(0, 2, 1), dM, out=dU)
            dV = np.matmul(dM, self.U_T, out=V)
            winograd.from_tiles(dV, winograd.B, dx[part])
            return winograd.weight_gradient(dU).reshape(dW.shape)

        np.sum(parallel(propagate, range(len(self.parts))), axis=0, out=dW)
        return dx

    def _transform_weights(self, W: Array, both_ways: bool) -> None:
        _, inputs, outputs = W.shape
        self.U = self.buffers["U"]((36, inputs, outputs), W.dtype)
        self.U_T = self.buffers["U_T"]((36, outputs, inputs), W.dtype)
        jobs = [(W, self.U), (W.transpose(0, 2, 1), self.U_T)][: 1 + both_ways]
        parallel(lambda job: winograd.transform_weights(*job), jobs)


class ByPatches:
    """For few input channels: each patch becomes a row of one matrix product. It gives no dx.

    The result is max-pooled a few images at a time, while still in cache, and never held whole.
    """

    def __init__(self, window: int) -> None:
        self.window = window
        self.buffers: dict[str, Buffer] = defaultdict(Buffer)

    def convolve(self, x: Array, W: Array, *, training: bool) -> Array:
        n, height, width, channels = x.shape
        self.padded = self.buffers["padded"]((n, height + 2, width + 2, channels), x.dtype)
        self.padded[:, 1:-1, 1:-1] = x  # the margin stays zero
        self.parts = pieces(n, 4096 // (height * width))
        shape = pooled_shape((n, height, width, W.shape[-1]), self.window)
        y, self.argmax = self.buffers["y"](shape, x.dtype), self.buffers["argmax"](shape, np.int32)

        def convolve(part: slice) -> None:
            patches, z = self._patches_and_room(part, W.shape[-1])
            np.matmul(_rows(patches), _rows(W), out=_rows(z))
            max_pool(z, self.window, y[part], self.argmax[part] if training else None)

        parallel(convolve, self.parts)
        return y

    def gradients(self, dy: Array, dW: Array) -> None:
        def share(part: slice) -> Array:
            patches, dz = self._patches_and_room(part, dy.shape[-1])
            max_unpool(dy[part], self.window, self.argmax[part], dz)
            return np.asarray(_rows(patches).T @ _rows(dz)).reshape(dW.shape)

        np.sum(parallel(share, self.parts), axis=0, out=dW)

    def _patches_and_room(self, part: slice, outputs: int) -> tuple[Array, Array]:
        """These images' patches, and an array the size of their convolution."""
        padded = self.padded[part]
        n, height, width, channels = padded.shape
        grid = n, height - 2, width - 2
        patches = unfold(padded, 3, scratch["patches"]((*grid, 9 * channels), padded.dtype))
        return patches, scratch["z"]((*grid, outputs), padded.dtype)


def _rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])
