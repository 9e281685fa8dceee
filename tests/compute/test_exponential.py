import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlab.compute.exponential import exp_in_place


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(exponents=st.lists(st.floats(-60, 80, width=32), min_size=1, max_size=40))
def test_it_is_exp_to_within_rounding(dtype, exponents):
    x = np.array(exponents, dtype)
    error = exp_in_place(x.copy()) / np.exp(exponents) - 1
    assert (np.abs(error) <= 2 * np.finfo(dtype).eps * (1 + np.abs(x))).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_ends_of_its_range(dtype):
    x = np.array([0, np.nan, 1000, -1000, -np.inf], dtype).repeat(9)
    expected = np.array([1, np.nan, np.inf, np.exp(-60), np.exp(-60)]).repeat(9)
    np.testing.assert_allclose(exp_in_place(x), expected, rtol=1e-5)
    assert (x[:9] == 1).all()


def test_a_tile_is_changed_where_it_lies():
    matrix = np.zeros((5, 50), np.float32)
    exp_in_place(matrix[1:3, 10:40])
    assert matrix.sum() == matrix[1:3, 10:40].sum() == 60
