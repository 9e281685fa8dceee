import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap

from nnlab.scores.comparing import holm, score_interval
from nnlab.scores.scored import Scored


def test_holm_agrees_with_r():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@given(st.lists(st.floats(0, 1), min_size=1).map(np.array))
def test_holm_lies_between_no_correction_and_bonferronis(p):
    assert np.all(p <= holm(p)) and np.all(holm(p) <= np.minimum(len(p) * p, 1))


def test_the_bootstrap_agrees_with_scipy_and_a_group_counts_once():
    errors = np.random.default_rng(0).normal(size=200)
    expected = bootstrap(
        [errors], lambda e, axis: np.sqrt(np.mean(e**2, axis)), method="percentile", random_state=0
    ).confidence_interval
    scored = Scored(np.zeros((200, 1)), errors[:, None], groups=np.arange(200))
    for rows in (np.arange(200), np.arange(200).repeat(5)):
        assert score_interval(scored.take(rows), "rmse") == pytest.approx(expected, abs=0.015)
