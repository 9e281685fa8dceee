"""3 × 3 convolutions with zero padding, and their gradients.

Images are (examples, height, width, channels), and W is (3, 3, input channels, output channels).
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from nnlab.compute import planes, winograd
from nnlab.compute.jit import compiled
from nnlab.compute.memory import Buffer, scratch
from nnlab.compute.planes import room_for_tiles, room_for_weights
from nnlab.compute.pooling import pooled_shape
from nnlab.compute.rows import IN_CACHE
from nnlab.compute.simd import LANES
from nnlab.compute.threads import parallel, pieces
from nnlab.compute.transposing import transpose
from nnlab.core.arrays import Array

PIECE = 256  # tiles for one thread at a time
MOST_PIECES = 8  # each has its own share of dW


class ByWinograd:
    """Winograd's method takes a quarter of the multiplications.

    Between three fixed linear maps, the convolution of a tile is 36 independent matrix products:
    Y = Aᵀ [(BᵀXB)(GWGᵀ)] A. The gradients go through the same maps, transposed.

    If `pooled`, each tile is max-pooled in 2 × 2 windows before it is stored. With
    `may_round`, the factors of those products may be rounded to bfloat16: the error is then 1%.
    """

    def __init__(self, pooled: bool = False, may_round: bool = False) -> None:
        self.pooled, self.may_round, self.predicting = pooled, may_round, False
        self.buffers: dict[str, Buffer] = defaultdict(Buffer)

    def convolve(self, x: Array, W: Array, *, training: bool, with_dx: bool = True) -> Array:
        """W must stay the same between two calls that are not training, and x until `gradients`."""
        n, height, width, inputs = x.shape
        outputs, dtype = W.shape[-1], x.dtype
        self.rounded = self.may_round and dtype == np.float32 and inputs % 2 == outputs % 2 == 0
        if training or not self.predicting:
            self._transform_weights(W.astype(dtype, copy=False), both_ways=training and with_dx)
        self.x, self.predicting, self.with_dx = x, not training, with_dx
        self.pixels = winograd.tile_pixels(height, width)
        self.group = planes.group_size(inputs, outputs)
        most = min(PIECE // len(self.pixels), max((n + 1) // 2, 8))
        self.parts = pieces(n, max(most, -(-n // MOST_PIECES)))
        y = self.buffers["y"](pooled_shape((n, height, width, outputs), 1 + self.pooled), dtype)
        self.argmax = self.buffers["argmax"](
            _padded(y if self.pooled and training else y[:0]), dtype
        )

        loop = _convolving(self.rounded)

        def convolve(part: slice) -> None:
            V = room_for_tiles(scratch["V"], inputs, dtype)
            M = room_for_tiles(scratch["M"], outputs, dtype)
            source, target = _staged(x[part], "x"), _stage(y[part], "y")
            tiling, argmax = (self.pixels, self.group), self.argmax[part]
            loop(source, *tiling, self.U, inputs, V, M, self.pooled, target, argmax)
            _unstage(target, y[part])

        parallel(convolve, self.parts)
        return y

    def gradients(self, dy: Array, dW: Array) -> Array:
        """Fill dW, and return dx, which is empty unless `convolve` was called `with_dx`."""
        x, dy, (inputs, outputs) = self.x, dy.astype(self.x.dtype, copy=False), dW.shape[2:]
        dx = self.buffers["dx"].like(x if self.with_dx else x[:0])
        loop = _propagating(self.rounded)

        def propagate(part: slice, share: Array) -> None:
            dU = room_for_weights(scratch["dU"], inputs, outputs, x.dtype)
            V = room_for_tiles(scratch["V"], inputs, x.dtype)
            dM = room_for_tiles(scratch["M"], outputs, x.dtype)
            sources = _staged(x[part], "x"), _staged(dy[part], "y"), self.argmax[part]
            target = _stage(dx[part], "dx")
            loop(*sources, self.pixels, self.group, self.U_T, outputs, V, dM, dU, target)
            _unstage(target, dx[part])
            winograd.weight_gradient(dU, share)

        sum_of_shares(propagate, self.parts, dW)
        return dx

    def _transform_weights(self, W: Array, both_ways: bool) -> None:
        inputs, outputs = W.shape[2:]
        W = np.ascontiguousarray(W).reshape(9, inputs, outputs)
        ins, outs = (inputs // 2, outputs // 2) if self.rounded else (inputs, outputs)
        self.U = room_for_weights(self.buffers["U"], ins, outputs, W.dtype)
        self.U_T = room_for_weights(self.buffers["U_T"], outs, inputs * both_ways, W.dtype)
        loop = winograd.transform_and_pair_weights if self.rounded else winograd.transform_weights

        def transform(U: Array) -> None:
            weights = W
            if U is self.U_T:
                weights = scratch["W_T"]((9, outputs, inputs), W.dtype)
                _transpose_each(W, weights)
            loop(weights, U)

        parallel(transform, [self.U_T] * both_ways + [self.U])


def sum_of_shares(fill: Callable[[slice, Array], None], parts: Sequence[slice], dW: Array) -> None:
    """Each part of a batch fills in its share of a contiguous dW, as (9, inputs, outputs)."""
    shares = scratch["dW"]((len(parts), 9, *dW.shape[2:]), dW.dtype)
    parallel(lambda k: fill(parts[k], shares[k]), range(len(parts)))
    shares, total = shares.reshape(len(parts), -1), dW.reshape(-1)
    parallel(lambda some: shares[:, some].sum(0, out=total[some]), pieces(dW.size, IN_CACHE))


@compiled
def _transpose_each(W: Array, out: Array) -> None:
    for k in range(len(W)):
        transpose(W[k], (0, 0), W.shape[1:], out[k], (0, 0))


@cache
def _convolving(rounded: bool) -> Callable[..., None]:
    multiply, _ = planes.products(rounded)

    @compiled
    def convolve(
        x: Array,
        pixels: Array,
        group: int,
        U: Array,
        inputs: int,
        V: Array,
        M: Array,
        pooled: bool,
        y: Array,
        argmax: Array,
    ) -> None:
        tiles = len(x) * len(pixels)
        for start in range(0, tiles, group):
            stop = min(start + group, tiles)
            winograd.transform_inputs(x, pixels, start, stop, V)
            multiply(V, U, stop - start, inputs, M)
            if pooled:
                winograd.pooled_outputs(M, pixels, start, stop, y, argmax)
            else:
                winograd.outputs(M, pixels, start, stop, y)

    return convolve


@cache
def _propagating(rounded: bool) -> Callable[..., None]:
    multiply, correlate = planes.products(rounded)

    @compiled
    def propagate(
        x: Array,
        dy: Array,
        argmax: Array,
        pixels: Array,
        group: int,
        U_T: Array,
        outputs: int,
        V: Array,
        dM: Array,
        dU: Array,
        dx: Array,
    ) -> None:
        """It transforms x again, which is quicker than fetching 2¼ times as much from memory."""
        tiles = len(x) * len(pixels)
        for start in range(0, tiles, group):
            stop = min(start + group, tiles)
            winograd.transform_inputs(x, pixels, start, stop, V)
            if len(argmax):
                winograd.transform_pooled_gradient(dy, argmax, pixels, start, stop, dM)
            else:
                winograd.transform_gradient(dy, pixels, start, stop, dM)
            correlate(V, dM, stop - start, start > 0, dU)
            if len(dx):
                multiply(dM, U_T, stop - start, outputs, V)
                winograd.input_gradient(V, pixels, start, stop, dx)

    return propagate


# The transforms need contiguous images whose channels fill whole vectors. Others pass through a
# stage that has such a shape. What its spare channels hold never reaches a result.


def _padded(images: Array) -> tuple[int, ...]:
    return *images.shape[:3], images.shape[3] + -images.shape[3] % LANES


def _stage(images: Array, name: str) -> Array:
    if images.flags.c_contiguous and not images.shape[3] % LANES:
        return images
    return scratch[f"staged {name}"](_padded(images), images.dtype)


def _staged(images: Array, name: str) -> Array:
    if (stage := _stage(images, name)) is not images:
        _copy(images, stage)
    return stage


def _unstage(stage: Array, images: Array) -> None:
    if stage.shape != images.shape:
        images[...] = stage[..., : images.shape[3]]


@compiled
def _copy(x: Array, out: Array) -> None:
    """NumPy is slow at this when the channels are few."""
    n, height, width, channels = x.shape
    for image in range(n):
        for row in range(height):
            for c in range(channels):
                for column in range(width):
                    out[image, row, column, c] = x[image, row, column, c]
