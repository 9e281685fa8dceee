import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nnlab.compute.pooling import max_pool, max_unpool, pooled_shape


@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 40), st.integers(1, 4))
def test_pooling_takes_each_windows_first_maximum(height, width, channels, window):
    random = np.random.default_rng(0)
    x = random.integers(-3, 3, (2, height, width, channels)).astype("f")  # with many ties
    shape = pooled_shape(x.shape, window)
    argmax, dy = np.empty(shape, np.int32), random.random(shape, "f")
    y = max_pool(x, window, np.full(shape, np.nan, "f"), argmax)
    assert_array_equal(max_pool(x, window, np.full(shape, np.nan, "f")), y)
    expected = np.zeros_like(x)
    for n, i, j, c in np.ndindex(shape):
        area = n, slice(i * window, (i + 1) * window), slice(j * window, (j + 1) * window), c
        assert y[n, i, j, c] == x[area].max()
        expected[area][np.unravel_index(x[area].argmax(), x[area].shape)] = dy[n, i, j, c]
    assert_array_equal(max_unpool(dy, window, argmax, np.full_like(x, np.nan)), expected)
