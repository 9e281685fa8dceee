import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from nnlab.compute.threads import parallel, pieces, using_threads


@given(st.integers(0, 5000), st.integers(0, 600), st.sampled_from([1, 16]))
def test_pieces_cover_a_range_once(length, most, multiple):
    parts = pieces(length, most, multiple)
    assert [k for part in parts for k in range(length)[part]] == list(range(length))
    assert all(part.stop - part.start <= max(most, 1) + multiple - 1 for part in parts)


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
