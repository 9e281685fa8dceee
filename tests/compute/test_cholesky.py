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


@pytest.mark.parametrize("outputs", [1, 4])
def test_one_factor_solves_for_other_shifts_or_says_that_it_did_not(outputs):
    random = np.random.default_rng(0)
    x, b = random.normal(size=(400, 3)), random.normal(size=(400, outputs))
    A, b = np.exp(-np.linalg.norm(x[:, None] - x, axis=2) / 10), np.hstack([b, -b])
    factor, shifts = Cholesky(A.astype(np.float32), 0.1), np.array([0.003, 0.1, 3])
    for shift, found in zip(shifts, factor.solve_shifted(b, shifts - 0.1, 60), strict=True):
        assert_allclose(A @ found + shift * found, b, atol=3e-3)
    assert [x is None for x in factor.solve_shifted(b, shifts - 0.1, 2)] == [True, False, True]
