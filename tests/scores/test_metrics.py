import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as oracle

from nnlab.scores.metrics import confusion_matrix, mean_scores, score, wilson_interval

pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=40)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(pairs)
def test_class_scores_agree_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    assert score(truth, predicted, "classification") == pytest.approx(
        {
            "n": len(pairs),
            "accuracy": oracle.accuracy_score(truth, predicted),
            "balanced_accuracy": oracle.balanced_accuracy_score(truth, predicted),
            "macro_f1": oracle.f1_score(truth, predicted, average="macro"),
        }
    )
    expected = oracle.confusion_matrix(truth, predicted, labels=range(6))
    np.testing.assert_array_equal(confusion_matrix(truth, predicted, 6), expected)


@given(st.integers(0, 99), st.integers(2, 30), st.integers(1, 3))
def test_regression_scores_agree_with_scikit_learn(seed, rows, outputs):
    truth, predicted = np.random.default_rng(seed).normal(1e6, 10, (2, rows, outputs))
    assert score(truth, predicted, "regression") == pytest.approx(
        {
            "n": rows,
            "rmse": oracle.root_mean_squared_error(truth, predicted),
            "mae": oracle.mean_absolute_error(truth, predicted),
            "r2": oracle.r2_score(truth, predicted),
        }
    )


def test_a_constant_target_has_a_finite_r2():
    truth = np.full((3, 1), 0.1)
    assert score(truth, truth, "regression")["r2"] == 1
    assert score(truth, truth + 5, "regression")["r2"] == 0


def test_small_integer_types_do_not_overflow_the_confusion_matrix():
    labels = np.array([25], np.uint8)
    assert confusion_matrix(labels, labels, 26)[25, 25] == 1


@given(st.integers(1, 10_000), st.floats(0, 1))
def test_wilson_interval_agrees_with_scipy(n, share):
    right = round(share * n)
    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson_interval(right / n, n) == pytest.approx(tuple(expected), abs=1e-12)


def test_folds_are_averaged_and_their_rows_added():
    folds = [{"n": 3, "accuracy": 1.0}, {"n": 2, "accuracy": 0.5}]
    assert mean_scores(folds) == {"n": 5, "accuracy": 0.75}
    assert mean_scores([]) is None
