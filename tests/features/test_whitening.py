import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from nnlab.features.whitening import Whiten


@given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 20), st.integers(1, 20))
def test_each_pixel_is_its_patch_times_the_filters(seed, channels, height, width):
    random = np.random.default_rng(seed)
    x = random.standard_normal((2, channels, height, width), "f")
    W, bias = random.standard_normal((5, 5, channels, channels), "f"), random.random(channels, "f")
    padded = np.pad(x, [(0, 0), (0, 0), (2, 2), (2, 2)], "edge")
    expected = np.einsum("ncijab,abcd->ndij", sliding_window_view(padded, (5, 5), (2, 3)), W)
    whitened = Whiten(W.reshape(-1, channels), bias)(x)
    assert_allclose(whitened, expected + bias[:, None, None], atol=1e-4)
