import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from nnlab.compute.pairwise import INNER_PRODUCT, SQUARED_DISTANCE, exp, l1_distances, sqrt


@pytest.mark.parametrize(
    ("expression", "plain"),
    [
        (exp(-0.5 * SQUARED_DISTANCE), lambda d: np.exp(-0.5 * d)),
        (exp(-2 * sqrt(SQUARED_DISTANCE)), lambda d: np.exp(-2 * np.sqrt(d))),
        (2 * (3 * (1 + INNER_PRODUCT)) ** 5 + 4, lambda p: 2 * (3 * (1 + p)) ** 5 + 4),
        (sqrt(SQUARED_DISTANCE).then(lambda r: 1 / (1 + r)), lambda d: 1 / (1 + np.sqrt(d))),
    ],
)
@pytest.mark.parametrize("in_place", [False, True])
def test_an_expression_computes_what_it_says(expression, plain, in_place):
    measure = np.random.default_rng(0).random((300, 500))
    expected, half = plain(measure), np.full(500, expression.intercept / 2)
    out = measure if in_place else np.empty_like(measure)
    assert_allclose(expression.evaluate(expression.slope, measure, half[:300], half, out), expected)


def test_rounding_cannot_make_a_distance_negative():
    rounded, zero = np.array([[-1e-9]]), np.zeros(1)
    assert sqrt(SQUARED_DISTANCE).evaluate(1, rounded, zero, zero, rounded) == 0


@given(st.integers(0, 20), st.integers(1, 600), st.integers(1, 80))
def test_l1_distances_agree_with_scipy(rows, others, columns):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(rows, columns)), random.normal(size=(others, columns))
    assert_allclose(l1_distances(x, z), cdist(x, z, "cityblock"))
