import importlib
import pkgutil
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.extending import is_jitted
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

import nnlab
from nnlab.compute.blocks import gram, product
from nnlab.compute.jit import helpers_digest
from nnlab.compute.memory import container_room
from nnlab.compute.sparse import multiply
from nnlab.compute.threads import parallel, pieces, using_threads


@given(st.integers(0, 5000), st.integers(0, 600), st.sampled_from([1, 16]))
def test_pieces_cover_a_range_once(length, most, multiple):
    parts = pieces(length, most, multiple)
    assert [k for part in parts for k in range(length)[part]] == list(range(length))
    assert all(part.stop - part.start <= max(most, 1) + multiple - 1 for part in parts)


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
        assert_allclose(multiply(a, b, np.full((rows, columns), np.nan, "f")), a @ b, rtol=1e-4)
        assert_allclose(product(a, b), a @ b, rtol=1e-4)
        assert_allclose(gram(b.T), b.T @ b, rtol=1e-4)


def test_parallel_uses_threads_keeps_order_and_passes_errors_on():
    together = threading.Barrier(2)
    with using_threads(2):
        assert parallel(lambda k: together.wait(20) * 0 + k, range(4)) == [0, 1, 2, 3]
        with pytest.raises(ZeroDivisionError):
            parallel(lambda k: 1 / k, [3, 2, 1, 0])


def test_blas_threads_are_given_back():
    def counts():
        return [pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]]

    before = counts()
    with using_threads(2), using_threads():
        assert counts() == [1] * len(before)
    assert counts() == before


def test_a_containers_limit_counts(tmp_path):
    (tmp_path / "memory.max").write_text("max\n")
    assert container_room(tmp_path) == []
    (tmp_path / "memory.max").write_text(f"{10**11}\n")
    assert 9e10 < container_room(tmp_path)[0] < 1e11


def test_an_edited_helper_leaves_no_stale_compiled_code(tmp_path):
    (tmp_path / "helper.py").write_text("A = 1")
    before = helpers_digest(tmp_path)
    (tmp_path / "helper.py").write_text("A = 2")
    assert helpers_digest(tmp_path) != before


def test_compiled_loops_call_only_helpers_whose_edits_are_noticed():
    names = [module.name for module in pkgutil.walk_packages(nnlab.__path__, "nnlab.")]
    modules = [
        importlib.import_module(n) for n in names if n.split(".")[1] in ("models", "features")
    ]
    loops = {value for module in modules for value in vars(module).values() if is_jitted(value)}
    assert len(loops) > 20
    for loop in loops:
        for name in loop.py_func.__code__.co_names:
            if is_jitted(helper := loop.py_func.__globals__.get(name)):
                assert helper.__module__.startswith((loop.__module__, "nnlab.compute"))


@given(st.integers(1, 200), st.integers(1, 900), st.integers(1, 300), st.sampled_from([0.2, 1]))
def test_both_gradients_of_a_dense_layer_agree_with_numpy(batch, inputs, units, density):
    random = np.random.default_rng(0)
    x, w = random.random((batch, inputs), "f"), random.random((inputs, units), "f")
    dy = random.random((batch, units), "f") * (random.random((batch, units)) < density)
    with using_threads(2):
        assert_allclose(multiply(x.T, dy, np.full_like(w, np.nan)), x.T @ dy, rtol=1e-4)
        assert_allclose(multiply(dy, w.T, np.full_like(x, np.nan)), dy @ w.T, rtol=1e-4)
