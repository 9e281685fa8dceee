import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nnlab.compute.rows import LazyRows, map_rows, subset
from nnlab.compute.threads import using_threads


def test_lazy_rows_are_computed_on_request_only():
    x, asked = np.arange(20).reshape(10, 2), []
    lazy = subset(
        LazyRows(lambda rows: asked.append(len(rows)) or rows / 2, x), np.array([7, 1, 4])
    )
    assert len(lazy) == 3 and not asked
    assert_array_equal(lazy[1:], x[[1, 4]] / 2)
    assert asked == [2]


@given(st.integers(0, 50), st.integers(1, 9))
def test_mapping_rows_in_parts_equals_mapping_them_all(rows, at_once):
    x = np.arange(rows * 3).reshape(rows, 3)
    with using_threads(2):
        assert_array_equal(map_rows(lambda x: x.sum(axis=1), x, at_once), x.sum(axis=1))
