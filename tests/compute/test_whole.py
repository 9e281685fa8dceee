import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.compute import whole
from nnlab.compute.whole import DEPTH, HEIGHT, MOST_UNITS, are_whole, inner_products, likely_unit


@pytest.fixture(autouse=True, scope="module")
def on_any_processor():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(whole, "QUICK", True)
        yield


def counts(rows, columns, most=255, seed=0):
    return np.random.default_rng(seed).integers(-most, most + 1, (rows, columns))


@given(st.integers(32, 90), st.integers(32, 2 * DEPTH + 9), st.integers(32, 300))
@example(HEIGHT + 1, 33, 33)
def test_products_are_those_of_the_integers(rows, terms, columns):
    a, b = counts(rows, terms), counts(columns, terms, seed=1)
    frame = np.full((rows + 2, columns + 2), np.nan, "f")
    out = inner_products((a / 255).astype("f"), (b / 255).astype("f"), 1 / 255, frame[1:-1, 1:-1])
    assert_allclose(out, a.astype(float) @ b.T / 255**2, atol=2e-5)
    assert np.isnan(frame).sum() == frame.size - out.size


@given(st.integers(32, 600), st.integers(32, DEPTH + 99))
@example(2 * HEIGHT + 7, DEPTH + 1)
def test_rows_with_themselves_fill_the_whole_matrix(rows, terms):
    a = counts(rows, terms, most=50).astype("f")
    out = inner_products(a[:], a[:], 1.0, np.full((rows, rows), np.nan, "f"))
    assert_array_equal(out, a @ a.T)


def test_other_rows_of_the_same_array_are_not_taken_for_the_same():
    a = counts(400, 400, most=50).astype("f")
    for left, right in (a[:200], a[::2]), (a[:200], a[:300]), (a[:200], a[1:201]):
        out = inner_products(left, right, 1.0, np.empty((len(left), len(right)), "f"))
        assert_array_equal(out, left @ right.T)


def test_values_are_taken_as_the_nearest_whole_numbers():
    a = counts(40, 101)
    nearly = (a + 0.25).astype("f")
    assert_array_equal(inner_products(nearly, nearly, 1.0, np.empty((40, 40), "f")), a @ a.T)


@pytest.mark.parametrize("terms", [DEPTH, 2 * DEPTH, 70_000])
def test_the_largest_values_do_not_overflow(terms):
    a = np.full((32, terms), MOST_UNITS, "f") * np.resize(np.float32([1, -1]), (32, 1))
    out = inner_products(a, a, 1.0, np.empty((32, 32), "f"))
    assert_allclose(out, a.astype(float) @ a.T, rtol=1e-6)


@pytest.mark.parametrize("unit", [1, 1 / 255, 0.5, 3e-9, 7e9])
@pytest.mark.parametrize("most", [1, 255, MOST_UNITS])
def test_the_unit_is_found(unit, most):
    x = (counts(16, 500, most) * unit).astype("f")
    assert likely_unit(x) == pytest.approx(unit, rel=1e-7)


def test_other_values_have_no_unit():
    pixels = (counts(16, 500) / 255).astype("f")
    noise = np.random.default_rng(0).normal(size=pixels.shape).astype("f")
    many = counts(16, 500, MOST_UNITS + 1).astype("f")
    for x in noise, pixels + 1e-5 * noise, many, 0 * pixels, pixels.astype(float):
        assert likely_unit(x) == 0


@pytest.mark.parametrize("odd", [0.5, 3.1, MOST_UNITS + 1, -70_000, np.inf, np.nan])
def test_one_odd_value_is_noticed_among_many(odd):
    x = counts(200, 784).astype("f")
    assert are_whole(x, 1.0)
    x[123, 456] = odd
    assert not are_whole(x, 1.0)
