import numpy as np
from numpy.testing import assert_allclose

from nnlab.compute.orthogonal import each_orthogonalised
from nnlab.compute.threads import using_threads


def by_plain_steps(G):
    X = G / np.linalg.norm(G)
    for _ in range(3):
        A = X.T @ X
        X = 3.4445 * X + X @ (-4.775 * A + 2.0315 * A @ A)
    return X


def test_it_agrees_with_the_plain_steps_in_single_precision_whatever_the_conditioning():
    random, matrices = np.random.default_rng(0), []
    for rows, columns, decay in (27, 32, 1), (576, 64, 0.7), (1, 5, 1), (300, 40, 0), (9, 9, 0.9):
        scales = random.normal(size=(columns, columns)) * decay ** np.arange(columns)[:, None]
        matrices.append(random.normal(size=(rows, columns)) @ scales)
    with using_threads(2):
        results = each_orthogonalised([G.astype("f") for G in matrices])
    for G, result in zip(matrices, results, strict=True):
        assert result.dtype == np.float32
        assert_allclose(result, by_plain_steps(G), atol=1e-5)


def test_a_zero_matrix_stays_zero():
    assert not each_orthogonalised([np.zeros((5, 3), "f")])[0].any()
