import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import pairwise

from nnlab.config.models import Svm
from nnlab.models.svm.kernels import KERNELS
from nnlab.models.svm.points import Origin, diagonal, kernel_block

# name -> its settings, and an independent statement of it
EXPECTED = {
    "linear": ({}, pairwise.linear_kernel),
    "polynomial": ({"gamma": 0.3, "degree": 5, "coef0": 0.7}, pairwise.polynomial_kernel),
    "rbf": ({"gamma": 0.3}, pairwise.rbf_kernel),
    "exponential": (
        {"gamma": 0.3},
        lambda x, z, gamma: np.exp(-gamma * pairwise.euclidean_distances(x, z)),
    ),
    "laplacian": ({"gamma": 0.3}, pairwise.laplacian_kernel),
}


@pytest.mark.parametrize("name", Svm.variants)
def test_a_kernel_agrees_with_scikit_learn_however_it_is_computed(name):
    settings, plain = EXPECTED[name]
    kernel, (x, z) = KERNELS[name](**settings), np.random.default_rng(0).normal(size=(2, 40, 7))
    a, b = map(Origin(np.zeros(7), np.arange(7)).centre, (x, z))
    assert_allclose(kernel(x, z), plain(x, z, **settings))
    assert_allclose(kernel_block(kernel, a, b), plain(x, z, **settings))
    assert_allclose(diagonal(kernel, a), plain(x, x, **settings).diagonal())
