import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.compute.convolution import ByPatches, ByWinograd
from nnlab.compute.unfold import unfold


def windows(images):
    """[n, i, j, channel, a, b] is images[n, i + a - 1, j + b - 1, channel], or 0 outside."""
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))


@given(st.integers(1, 20), st.integers(1, 10), st.integers(1, 10), st.integers(1, 20))
def test_both_methods_compute_the_convolution_and_its_gradients(n, height, width, channels):
    random = np.random.default_rng(0)
    x, W = (
        random.normal(size=(n, height, width, channels)),
        random.normal(size=(3, 3, channels, 17)),
    )
    dy = random.normal(size=(n, height, width, 17))
    # n is the image; i, j the pixel; a, b the place in its window; c, d the channels in and out.
    y = np.einsum("nijcab,abcd->nijd", windows(x), W)
    dW = np.einsum("nijcab,nijd->abcd", windows(x), dy)
    dx = np.einsum("nijdab,abcd->nijc", windows(dy), W[::-1, ::-1])
    winograd, patches, (by_winograd, by_patches) = (
        ByWinograd(),
        ByPatches(1),
        np.empty((2, *W.shape)),
    )
    assert_allclose(winograd.convolve(x, W, training=True), y, atol=1e-9)
    assert_allclose(patches.convolve(x, W, training=True), y, atol=1e-9)
    assert_allclose(winograd.gradients(dy, by_winograd), dx, atol=1e-9)
    patches.gradients(dy, by_patches)
    assert_allclose([by_winograd, by_patches], [dW, dW], atol=1e-9)


def test_unfolding_lays_each_patch_out_as_a_row():
    x = np.random.default_rng(0).random((2, 6, 7, 3))
    assert_array_equal(unfold(x, 4)[1, 2, 3], x[1, 2:6, 3:7].ravel())
