import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from nnlab.scores.metrics import FORMULAS, confusion_matrix, score
from nnlab.scores.registry import METRICS
from nnlab.scores.scored import Scored

pairs = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=40)


def test_every_metric_has_its_formula():
    assert FORMULAS.keys() == METRICS.keys()


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(pairs)
def test_class_scores_agree_with_scikit_learn(pairs):
    truth, predicted = np.array(pairs).T
    assert score(Scored(truth, predicted)) == pytest.approx(
        {
            "n": len(pairs),
            "accuracy": oracle.accuracy_score(truth, predicted),
            "balanced_accuracy": oracle.balanced_accuracy_score(truth, predicted),
            "macro_f1": oracle.f1_score(truth, predicted, average="macro"),
        }
    )
    expected = oracle.confusion_matrix(truth, predicted, labels=range(6))
    np.testing.assert_array_equal(confusion_matrix(Scored(truth, predicted), 6), expected)


@given(st.integers(0, 99), st.integers(2, 5), st.sampled_from([3, 1000]), st.integers(0, 1))
def test_scores_of_probabilities_agree_with_scikit_learn(seed, classes, levels, rare):
    random = np.random.default_rng(seed)
    truth = np.append(np.arange(classes), random.integers(classes, size=40))
    p = random.integers(1, levels, (len(truth), classes)) / 1.0  # few levels make many ties
    p /= p.sum(axis=1, keepdims=True)
    scores = score(Scored(truth, p.argmax(axis=1), p, rare))
    assert scores["log_loss"] == pytest.approx(oracle.log_loss(truth, p))
    assert scores["roc_auc"] == pytest.approx(oracle.roc_auc_score(np.eye(classes)[truth], p))
    precision = oracle.average_precision_score(truth == rare, p[:, rare])
    assert scores.get("average_precision") == (pytest.approx(precision) if classes == 2 else None)


def test_a_class_that_is_unknown_or_absent():
    p = np.array([[0.5, 0.5], [0.9, 0.1]])
    unknown = score(Scored(np.array([2, 0]), np.array([0, 0]), p))
    assert unknown["log_loss"] == pytest.approx((52 * np.log(2) - np.log(0.9)) / 2)
    absent = score(Scored(np.array([0, 0]), np.array([0, 0]), p))
    assert np.isnan([absent["roc_auc"], absent["average_precision"]]).all()


@given(st.integers(0, 99), st.integers(2, 30), st.integers(1, 3))
def test_regression_scores_agree_with_scikit_learn(seed, rows, outputs):
    truth, predicted = np.random.default_rng(seed).normal(1e6, 10, (2, rows, outputs))
    assert score(Scored(truth, predicted)) == pytest.approx(
        {
            "n": rows,
            "rmse": oracle.root_mean_squared_error(truth, predicted),
            "mae": oracle.mean_absolute_error(truth, predicted),
            "r2": oracle.r2_score(truth, predicted),
        }
    )


def test_a_constant_target_has_a_finite_r2():
    truth = np.full((3, 1), 0.1)
    assert score(Scored(truth, truth))["r2"] == 1
    assert score(Scored(truth, truth + 5))["r2"] == 0


def test_small_integer_types_do_not_overflow_the_confusion_matrix():
    labels = np.array([25], np.uint8)
    assert confusion_matrix(Scored(labels, labels), 26)[25, 25] == 1
