import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from nnlab.scores.calibration import calibrate


def drawn(logits, random):
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def shares(truth, classes):
    return np.bincount(truth, minlength=classes) / len(truth)


@given(st.integers(0, 99), st.floats(-3, 3), st.floats(-50, 50))
def test_two_classes_get_the_logistic_regression_of_their_score(seed, log_unit, offset):
    random = np.random.default_rng(seed)
    z = random.normal(size=2000)
    truth = drawn(np.column_stack([0 * z, 2 * z - 2]), random)
    scores = np.column_stack([0 * z, (z + offset) * 10**log_unit])
    expected = LogisticRegression(alpha=1e-6).fit(z[:, None], truth).predict_proba(z[:, None])
    assert calibrate(scores, truth, shares(truth, 2))(scores) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("slope", [0.2, 1, 5])
def test_true_probabilities_are_recovered_from_too_timid_or_too_bold_scores(slope):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(20_000, 6)) + np.arange(6) / 2
    truth = drawn(logits, random)
    calibration = calibrate(logits / slope, truth, shares(truth, 6))
    assert calibration.slope == pytest.approx(slope, rel=0.03)
    assert np.abs(calibration(logits / slope) - softmax(logits, axis=1)).mean() < 0.005


def test_scores_that_mislead_are_not_turned_round():
    truth = np.arange(100) % 4 == 0
    scores = np.eye(2)[1 - truth]
    p = calibrate(scores, truth.astype(int), np.array([0.75, 0.25]))(scores)[:, 1]
    assert p[truth].max() < p[~truth].min()
    assert p == pytest.approx(np.full(100, 0.25), abs=0.02)


@pytest.mark.parametrize("scores", [np.zeros((30, 3)), np.eye(3)[np.arange(30) % 3] * 1e30])
def test_constant_or_flawless_scores_stay_short_of_certainty(scores):
    p = calibrate(scores, np.arange(30) % 3, np.full(3, 1 / 3))(scores)
    assert 0.005 < p.min() <= p.max() < 0.99


def test_many_classes_with_few_rows_are_not_overfitted():
    random = np.random.default_rng(0)
    logits = 3 * random.normal(size=(5200, 100))
    truth = drawn(logits, random)
    calibration = calibrate(logits[:200], truth[:200], shares(truth, 100))
    ideal = log_loss(truth, softmax(logits, axis=1))
    assert log_loss(truth, calibration(logits)) < 1.03 * ideal
