import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.compute import rounded
from nnlab.compute.matmul import _share_nonzero, matmul
from nnlab.compute.products import gram, product, symmetric, symmetric_tiles
from nnlab.compute.threads import using_threads

TWO_BOOLEANS = st.tuples(st.booleans(), st.booleans())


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


@given(st.integers(1, 70), st.integers(1, 600), st.integers(1, 600), TWO_BOOLEANS)
def test_a_rounded_product_is_that_of_pytorchs_bfloat16_numbers(rows, inner, columns, transposed):
    torch, random = pytest.importorskip("torch"), np.random.default_rng(0)
    a, b = (random.standard_normal(shape, "f") for shape in ((rows, inner), (inner, columns)))
    for each in a, b:
        each.view("u4")[:] |= 1  # PyTorch rounds ties otherwise
    out = np.full((rows, columns), np.nan, "f")
    given = (x.T.copy() if turn else x for x, turn in zip((a, b), transposed, strict=True))
    rounded.multiply(*given, out, transposed, slice(0, rows), slice(0, columns))
    a, b = (torch.tensor(each).bfloat16().double() for each in (a, b))
    assert_allclose(out, a @ b, atol=2e-4)


@pytest.mark.parametrize("shape", [(100, 333, 301), (333, 100, 301)])
def test_a_product_is_rounded_only_if_it_may_be_and_alike_on_any_threads(shape):
    rows, inner, columns = shape
    random = np.random.default_rng(0)
    a, b = random.standard_normal((rows, inner), "f"), random.standard_normal((inner, columns), "f")

    def error(threads, **options):
        with using_threads(threads):
            return (matmul(a, b, np.empty((rows, columns), "f"), **options) - a @ b) / inner**0.5

    assert error(2).std() < 1e-6
    assert 1e-3 < error(1, may_round=True).std() < 3e-3
    assert_array_equal(error(1, may_round=True), error(3, may_round=True))
    a[5, 7] = np.nan  # as when training diverges
    assert np.isnan(matmul(a, b, np.empty((rows, columns), "f"), may_round=True)[5]).all()


def test_the_tiles_of_a_gram_matrix_make_the_whole():
    a = np.random.default_rng(0).random((1100, 7))
    tiles = symmetric_tiles(1100, float, lambda i, j, out: np.matmul(a[i], a[j].T, out=out))
    whole = symmetric(
        np.empty((1100, 1100)), lambda i, j, out: np.copyto(out, tiles[i.start, j.start])
    )
    assert_allclose(whole, a @ a.T)


@pytest.mark.parametrize("batch", [32, 100, 128, 256])
def test_zeros_are_counted_over_whole_images(digits, batch):
    x = digits[0][:batch].reshape(batch, -1)
    assert _share_nonzero(x) == pytest.approx(np.mean(x != 0), abs=0.08)
