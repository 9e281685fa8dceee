import numpy as np
import pytest
from numpy.testing import assert_allclose

from nnlab.compute.cholesky import Cholesky


@pytest.mark.parametrize("size", [1, 5, 128, 129, 700])
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-11)])
def test_one_upper_triangle_serves_several_shifts(size, dtype, error):
    random = np.random.default_rng(size)
    x, b = random.normal(size=(size, 40)), random.normal(size=(size, 3))
    A = x @ x.T / 40
    stored = np.where(np.tri(size, k=-1), np.nan, A).astype(dtype)
    for shift in (0.5, 3.0):
        expected = np.linalg.solve(A + shift * np.eye(size), b)
        assert_allclose(Cholesky(stored, shift).solve(b), expected, atol=error)


def test_an_indefinite_matrix_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        Cholesky(np.array([[1.0, 2.0], [2.0, 1.0]]), 0.5)
