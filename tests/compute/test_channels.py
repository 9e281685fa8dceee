import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnlab.compute.channels import linear_map, mean_and_covariance, mean_and_variance, scale_and_add
from nnlab.compute.threads import using_threads


@given(st.sampled_from([(1, 1), (7, 5), (130, 19), (40, 30, 10, 32)]), st.booleans())
def test_each_operation_agrees_with_numpy(shape, reversed_rows):
    random, axes = np.random.default_rng(0), tuple(range(len(shape) - 1))
    a, x = random.normal(100, 1, (2, *shape))[:, :: -1 if reversed_rows else 1]
    centre, slope, shift, scale = random.normal(size=(4, shape[-1]))
    linear = slope * (x - centre) + shift
    with using_threads(2):
        assert_allclose(mean_and_variance(x), [x.mean(axes), x.var(axes)])
        expected = a.mean(axes), (a * (x - centre)).mean(axes)
        assert_allclose(mean_and_covariance(a, x, centre), expected)
        assert_allclose(linear_map(x, centre, slope, shift, np.empty(shape)), linear)
        expected = scale * a + linear
        assert_allclose(scale_and_add(a, scale, x, centre, slope, shift), expected)
