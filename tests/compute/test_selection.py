import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnlab.compute.selection import FLAT, aligned_rows, best_partner, most_violating


@given(st.integers(2, 70), st.integers(0, 1000))
def test_both_searches_agree_with_their_plain_statements(rows, seed):
    random, length = np.random.default_rng(seed), aligned_rows(1, rows, np.dtype("f")).size
    residual, k_i, k_j, diagonal = random.normal(size=(4, length))
    up, down = (np.where(random.random(length) < 0.3, bound, 0) for bound in (-np.inf, np.inf))
    up[0], up[rows:], down[rows:] = 0, -np.inf, np.inf
    numbers, moved = np.arange(float(length)), residual - 0.5 * (k_i - k_j)

    i, gain = most_violating(residual, 0.5, np.array([k_j, k_i]), 1, 0, up, numbers)
    assert_allclose(residual, moved)
    assert (i, gain) == (np.argmax(residual + up), np.max(residual + up))

    slope = np.maximum(gain - residual - down, 0)
    drop = slope**2 / np.maximum(diagonal[i] + diagonal - 2 * k_i, FLAT)
    j, violation = best_partner(i, gain, np.array([k_j, k_i]), 1, residual, down, diagonal, numbers)
    assert j == (drop.argmax() if drop.any() else -1)
    assert violation == pytest.approx(slope.max())


@pytest.mark.parametrize("dtype", ["f", "d"])
def test_aligned_rows_start_on_cache_lines(dtype):
    for length in range(1, 40):
        rows = aligned_rows(3, length, np.dtype(dtype))
        assert length <= rows.shape[1] < length + 16
        assert [row.ctypes.data % 64 for row in rows] == [0, 0, 0]
