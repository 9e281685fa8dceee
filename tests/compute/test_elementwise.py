import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from nnlab.compute.elementwise import PIECE, bernoulli, elementwise, standard_normal
from nnlab.compute.threads import using_threads


@elementwise
def add_multiple(total, x, factor):
    for i in range(len(x)):
        total[i] += factor * x[i]


@pytest.mark.parametrize("rows", [3, PIECE])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda a: a[::-1]])
def test_a_loop_reaches_every_element_of_any_layout(rows, layout):
    total, x = map(layout, np.random.default_rng(0).random((2, rows, 3)))
    expected = total + 2 * x
    with using_threads(2):
        assert_allclose(add_multiple(total, x, 2.0), expected)


def test_draws_are_independent_and_have_their_probability():
    random = np.random.default_rng(0)
    first, second = (bernoulli(0.2, random, np.empty((300, 300), "f")) for _ in range(2))
    assert set(np.unique(first)) == {0, 1}
    assert first.mean() == pytest.approx(0.2, abs=0.005)
    assert (first * second).mean() == pytest.approx(0.04, abs=0.003)
    assert (first[:, 1:] * first[:, :-1]).mean() == pytest.approx(0.04, abs=0.003)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_normal_distribution_agrees_with_scipy(dtype):
    x = np.append(np.linspace(-9, 9, 1801), [-1e30, 1e30]).astype(dtype)
    cdf, pdf = np.transpose([standard_normal(value) for value in x])
    assert_allclose(cdf, stats.norm.cdf(x), atol=1.5e-6)
    assert_allclose(pdf, stats.norm.pdf(x.astype(float)), atol=5e-6)
