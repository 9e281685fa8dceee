import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.compute.convolution import ByWinograd
from nnlab.compute.first_convolution import MOST_CHANNELS, Directly
from nnlab.compute.pooling import max_pool, max_unpool, pooled_shape
from nnlab.compute.threads import using_threads
from nnlab.compute.unfold import unfold


def windows(images):
    """[n, i, j, channel, a, b] is images[n, i + a - 1, j + b - 1, channel], or 0 outside."""
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))


def plainly(x, W, dy, window):
    """The pooled convolution y, dx and dW."""
    # n is the image; i, j the pixel; a, b the place in its window; c, d the channels in and out.
    z = np.einsum("nijcab,abcd->nijd", windows(x), W)
    argmax = np.empty(dy.shape, np.int32)
    y = max_pool(z, window, np.empty_like(dy), argmax)
    dz = max_unpool(dy, window, argmax, np.empty(z.shape))
    dW = np.einsum("nijcab,nijd->abcd", windows(x), dz, optimize=True)
    return y, np.einsum("nijdab,abcd->nijc", windows(dz), W[::-1, ::-1], optimize=True), dW


def drawn(shape, outputs, window):
    random = np.random.default_rng(0)
    shapes = shape, (3, 3, shape[-1], outputs), pooled_shape((*shape[:3], outputs), window)
    return [random.normal(size=each) for each in shapes]


def there_and_back(method, x, W, dy, **options):
    y, dW = method.convolve(x, W, training=True, **options).copy(), np.empty_like(W)
    return y, method.gradients(dy, dW).copy(), dW


SIDES, CHANNELS = st.integers(1, 10), st.integers(1, 35)


@pytest.mark.parametrize("window", [1, 2])
@given(st.tuples(st.integers(1, 20), SIDES, SIDES, CHANNELS), CHANNELS)
@example((3, 45, 62, 3), 17)  # an image has several groups of tiles
@example((70, 33, 30, 1), 2)  # the pieces are at their most
def test_it_computes_the_convolution_and_its_gradients(window, shape, outputs):
    x, W, dy = drawn(shape, outputs, window)
    ours = there_and_back(ByWinograd(pooled=window == 2), x, W, dy)
    for result, expected in zip(ours, plainly(x, W, dy, window), strict=True):
        assert_allclose(result, expected, atol=1e-8)


@given(st.tuples(st.integers(1, 20), SIDES, SIDES, st.integers(1, MOST_CHANNELS)), CHANNELS)
@example((70, 33, 30, 3), 17)  # several pieces
def test_a_first_convolution_is_summed_directly_to_the_same_result(shape, outputs):
    x, W, dy = drawn(shape, outputs, 2)
    x[:, :5] = 0  # as on a plain ground, where pixels tie
    method, (y, _, dW) = Directly(), plainly(x, W, dy, 2)
    with using_threads(3):
        our_y, _, our_dW = there_and_back(method, x, W, dy)
    assert_allclose(our_y, y, atol=1e-10)
    assert_allclose(our_dW, dW, atol=1e-8)
    assert_array_equal(method.convolve(x, W, training=False), our_y)


def test_single_precision_keeps_five_digits():
    x, W, dy = drawn((9, 12, 12, 40), 24, 1)
    ours = there_and_back(ByWinograd(), *(each.astype("f") for each in (x, W, dy)))
    for result, expected in zip(ours, plainly(x, W, dy, 1), strict=True):
        assert_allclose(result, expected, atol=2e-5 * abs(expected).max())


@pytest.mark.parametrize("channels", [(32, 64), (48, 16), (6, 34), (82, 2)])
@pytest.mark.parametrize("images", [(9, 12, 12), (7, 3, 4), (3, 45, 30)])
def test_rounding_to_bfloat16_keeps_two_digits(images, channels):
    x, W, dy = drawn((*images, channels[0]), channels[1], 1)
    method = ByWinograd(may_round=True)
    there_and_back(method, *(np.nan * each.astype("f") for each in drawn((50, 8, 8, 96), 96, 1)))
    ours = there_and_back(method, *(each.astype("f") for each in (x, W, dy)))
    for result, expected in zip(ours, plainly(x, W, dy, 1), strict=True):
        assert 1e-3 < (result - expected).std() / expected.std() < 1.5e-2


def test_results_depend_neither_on_threads_nor_on_earlier_calls():
    x, W, dy = (each.astype("f") for each in drawn((45, 15, 13, 19), 21, 2))
    with using_threads(1):
        expected = there_and_back(ByWinograd(pooled=True), x, W, dy)
    with using_threads(3):
        method = ByWinograd(pooled=True)
        there_and_back(
            method, *(np.nan * each.astype("f") for each in drawn((50, 16, 16, 32), 32, 2))
        )
        for result, other in zip(there_and_back(method, x, W, dy), expected, strict=True):
            assert_array_equal(result, other)
        _, dx, dW = there_and_back(method, x, W, dy, with_dx=False)
    assert dx.size == 0
    assert_array_equal(dW, expected[2])


def test_unfolding_lays_each_patch_out_as_a_row():
    x = np.random.default_rng(0).random((2, 6, 7, 3))
    assert_array_equal(unfold(x, 4)[1, 2, 3], x[1, 2:6, 3:7].ravel())
