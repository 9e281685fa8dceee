import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_rel

from nnlab.scores.baseline import constant_answer
from nnlab.scores.chance import (
    accuracy_interval,
    mcnemar,
    paired_t,
    verdict,
    wilson_interval,
    without_each_block,
)
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.scored import Scored


@given(st.integers(1, 10_000), st.floats(0, 1))
def test_wilson_interval_agrees_with_scipy(n, share):
    right = round(share * n)
    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson_interval(right / n, n) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize("right", [7, 10])
def test_rows_that_stand_and_fall_together_count_as_one(right):
    groups = np.arange(10).repeat(30)
    scored = Scored(np.ones(300, int), (groups < right).astype(int), groups=groups)
    assert accuracy_interval(scored) == pytest.approx(wilson_interval(right / 10, 10))


@given(st.integers(0, 500), st.integers(1, 500))
def test_mcnemar_agrees_with_the_binomial_test(a, b):
    assert mcnemar(a, b) == pytest.approx(binomtest(a, a + b).pvalue)


@given(st.integers(0, 99), st.integers(2, 50))
def test_the_paired_test_agrees_with_scipy(seed, rows):
    a, b = np.random.default_rng(seed).normal(size=(2, rows))
    assert paired_t(a - b) == pytest.approx(ttest_rel(a, b).pvalue)


@given(
    st.integers(0, 99),
    st.integers(2, 60),
    st.sampled_from(["accuracy", "balanced_accuracy", "rmse"]),
)
def test_scores_from_block_sums_are_those_of_the_rows(seed, rows, metric):
    random = np.random.default_rng(seed)
    classes, values = random.integers(5, size=(2, rows)), random.normal(size=(2, rows, 3))
    scored = Scored(*(classes if "accuracy" in metric else values))
    block = random.permutation(rows) % 20
    expected = [FORMULAS[metric](scored.take(block != each)) for each in np.unique(block)]
    assert without_each_block(scored, metric, block) == pytest.approx(expected)


def judged(truth, y, groups=None):
    scored = Scored(truth, y, groups=groups)
    return verdict(scored, constant_answer(scored, np.array([0.5, 0.5])), "accuracy")


@pytest.mark.parametrize("size", [1, 25])
def test_guessing_is_seldom_called_better(size):
    random, groups = np.random.default_rng(0), np.arange(40).repeat(size)
    verdicts = [judged(*random.integers(2, size=(2, 40))[:, groups], groups) for _ in range(200)]
    assert verdicts.count("better") <= 12
    assert min(verdicts.count("unclear"), verdicts.count("no better")) > 60


def test_a_clear_lead_is_called_better():
    truth = np.arange(200) % 2
    assert judged(truth, np.where(np.arange(200) < 60, 1 - truth, truth)) == "better"
    assert judged(truth, truth, groups=truth * 0) == "unclear"
