import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnlab.compute.matmul import matmul
from nnlab.compute.products import gram, product
from nnlab.compute.threads import using_threads


@given(
    st.integers(1, 300),
    st.integers(1, 500),
    st.integers(1, 700),
    st.sampled_from([0, 0.1, 1]),
    st.booleans(),
)
def test_products_agree_with_numpy(rows, inner, columns, density, transposed):
    random = np.random.default_rng(0)
    a = random.random((rows, inner), "f") * (random.random((rows, inner)) < density)
    a, b = np.asfortranarray(a) if transposed else a, random.random((inner, columns), "f")
    with using_threads(2):
        assert_allclose(matmul(a, b, np.full((rows, columns), np.nan, "f")), a @ b, rtol=1e-4)
        assert_allclose(product(a, b), a @ b, rtol=1e-4)
        assert_allclose(gram(b.T), b.T @ b, rtol=1e-4)


@given(st.integers(1, 200), st.integers(1, 900), st.integers(1, 300), st.sampled_from([0.2, 1]))
def test_both_gradients_of_a_dense_layer_agree_with_numpy(batch, inputs, units, density):
    random = np.random.default_rng(0)
    x, w = random.random((batch, inputs), "f"), random.random((inputs, units), "f")
    dy = random.random((batch, units), "f") * (random.random((batch, units)) < density)
    with using_threads(2):
        assert_allclose(matmul(x.T, dy, np.full_like(w, np.nan)), x.T @ dy, rtol=1e-4)
        assert_allclose(matmul(dy, w.T, np.full_like(x, np.nan)), dy @ w.T, rtol=1e-4)


def test_shapes_that_do_not_match_are_refused():
    with pytest.raises(ValueError, match="mismatch"):
        matmul(np.zeros((100, 400)), np.zeros((300, 100)), np.empty((100, 100)))


@pytest.mark.parametrize("odd", ["a", "b", "out", "type"])
def test_arrays_of_any_layout_multiply_alike(odd):
    random = np.random.default_rng(0)
    a, b = random.random((100, 400), "f").round(), random.random((400, 100), "f")
    given = {"a": a, "b": b, "out": np.empty((100, 100), "f")}
    if odd == "type":
        given["b"] = b.astype(float)
    else:
        given[odd] = given[odd].repeat(2, axis=1)[:, ::2]
    assert_allclose(matmul(**given), a @ b, rtol=1e-4)
