"""With the same parameters, the estimators give what scikit-learn's own give."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from nnlab.estimators import NetworkClassifier, NetworkRegressor, SVMClassifier, SVMRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SETTINGS = [
    {},
    {"kernel": "linear", "C": 0.3},
    {"kernel": "poly"},
    {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto", "C": 5},
    {"kernel": "sigmoid", "gamma": 0.01, "coef0": -1},
    {"kernel": laplacian_kernel},
]


def classes(count, rows=200, **options):
    x, y = make_classification(
        2 * rows, 6, n_informative=4, n_classes=count, shift=1.0, random_state=0, **options
    )
    y = np.array(["d", "a", "c", "b"])[y]
    return x[:rows], y[:rows], x[rows:], y[rows:]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (SVMClassifier, SVC),
        (SVMRegressor, SVR),
        (NetworkClassifier, MLPClassifier),
        (NetworkRegressor, MLPRegressor),
    ],
)
def test_the_defaults_are_scikit_learns(ours, theirs):
    own, usual = ours().get_params(), theirs().get_params()
    assert {name for name in own if own[name] != usual.get(name)} <= {"probability", "dropout"}


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        *SETTINGS,
        {"class_weight": "balanced", "decision_function_shape": "ovo"},
        {"class_weight": {"a": 5}, "break_ties": True},
    ],
)
def test_the_classifier_is_svc(settings, count):
    x, y, new, _ = classes(count)
    x, y = np.vstack([x, x[:30]]), np.append(y, y[:30])  # copies count twice, in gamma too
    ours, theirs = (kind(tol=1e-7, **settings).fit(x, y) for kind in (SVMClassifier, SVC))
    assert_array_equal(ours.predict(new), theirs.predict(new))
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=2e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-3)


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_regressor_is_svr_in_the_targets_own_units(settings):
    x, y = make_friedman1(200, noise=1, random_state=0)
    settings = {"C": 30, "epsilon": 2, "tol": 1e-7} | settings
    ours, theirs = (kind(**settings).fit(x, 10 * y) for kind in (SVMRegressor, SVR))
    assert_allclose(ours.predict(x + 0.1), theirs.predict(x + 0.1), atol=0.02)


@pytest.mark.parametrize("count", [0, 2, 4])
def test_weights_and_fitted_attributes(count):
    x, y, _, _ = classes(count or 2)
    kinds, y = ((SVMClassifier, SVC), y) if count else ((SVMRegressor, SVR), 5 * np.sin(x[:, 0]))
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    ours, theirs = (kind(kernel="linear", C=0.1, tol=1e-8).fit(x, y, weights) for kind in kinds)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    a, b = np.argsort(ours.support_), np.argsort(theirs.support_)
    assert_array_equal(ours.support_vectors_[a], theirs.support_vectors_[b])
    assert_allclose(ours.dual_coef_[:, a], theirs.dual_coef_[:, b], atol=1e-3)


@given(st.integers(0, 1000))
def test_a_weight_is_so_many_copies_in_any_order(seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(3, size=(40, 3)).astype(float), random.integers(3, size=40)
    weights = random.integers(4, size=40)
    copies = random.permutation(np.arange(40).repeat(weights))
    weighted, copied = SVMClassifier().fit(x, y, weights), SVMClassifier().fit(x[copies], y[copies])
    assert_array_equal(weighted.predict_proba(x), copied.predict_proba(x))
    assert_array_equal(x[weighted.support_], weighted.support_vectors_)


def test_the_same_digits_are_recognised(digits):
    x, y = digits[0].reshape(len(digits[0]), -1), digits[1]
    ours, theirs = (kind().fit(x[:700], y[:700]).predict(x[-500:]) for kind in (SVMClassifier, SVC))
    assert np.mean(ours == theirs) >= 0.998


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.4, 0.3, 0.2, 0.1]])
def test_probabilities_are_as_good_as_scikit_learns_calibration(shares):
    x, y, new, truth = classes(len(shares), 500, weights=shares, flip_y=0.05)
    ours = SVMClassifier(class_weight="balanced")
    theirs = CalibratedClassifierCV(SVC(class_weight="balanced"), ensemble=False)
    losses = [log_loss(truth, each.fit(x, y).predict_proba(new)) for each in (ours, theirs)]
    assert losses[0] < 1.03 * losses[1]


def test_probabilities_follow_the_weights():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(400, 2)), np.arange(400) % 2
    fitted = SVMClassifier().fit(x, y, np.where(y, 4.0, 1.0))
    assert fitted.predict_proba(x)[:, 1].mean() == pytest.approx(0.8, abs=0.03)


def test_probabilities_are_the_same_whenever_they_are_learnt():
    x, y, new, _ = classes(4)
    early, late = SVMClassifier(probability=True).fit(x, y), SVMClassifier().fit(x, y)
    x[:], late.C = 0, 1000  # nothing after `fit` matters
    assert_array_equal(
        pickle.loads(pickle.dumps(late)).predict_proba(new), early.predict_proba(new)
    )
    assert not hasattr(SVMClassifier(probability=False), "predict_proba")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"solver": "sgd", "learning_rate_init": 0.01, "hidden_layer_sizes": (30, 20)},
        {"activation": "logistic", "learning_rate_init": 0.02, "hidden_layer_sizes": 20},
        {"alpha": 3, "learning_rate_init": 0.01},
    ],
)
def test_the_network_does_as_well_as_mlp_classifier(settings):
    x, y, new, truth = classes(4, 400)
    kinds = NetworkClassifier, MLPClassifier
    ours, theirs = (kind(random_state=0, max_iter=100, **settings).fit(x, y) for kind in kinds)
    assert log_loss(truth, ours.predict_proba(new)) < 1.1 * log_loss(
        truth, theirs.predict_proba(new)
    )
    assert [W.shape for W in ours.coefs_] == [W.shape for W in theirs.coefs_]


def test_alpha_is_the_penalty_of_ridge_regression():
    x, y = make_friedman1(100, random_state=0)
    settings = {"alpha": 20, "solver": "sgd", "learning_rate_init": 0.05, "max_iter": 600}
    fitted = NetworkRegressor((), n_iter_no_change=600, random_state=0, **settings).fit(x, y)
    centred = x - x.mean(axis=0)
    w = np.linalg.solve(centred.T @ centred + 20 * np.eye(10), centred.T @ y)
    assert_allclose(fitted.predict(x), centred @ w + y.mean(), atol=1e-4)


def test_training_stops_as_in_scikit_learn():
    x, y, _, _ = classes(2)
    kinds = NetworkClassifier, MLPClassifier
    assert [kind(tol=10, n_iter_no_change=3).fit(x, y).n_iter_ for kind in kinds] == [5, 5]


def test_early_stopping_keeps_a_network_from_learning_noise():
    x, y, new, truth = classes(2, flip_y=0.5)
    settings = {"learning_rate_init": 0.03, "random_state": 0, "validation_fraction": 0.3}
    early, late = (
        NetworkClassifier(early_stopping=on, **settings).fit(x, y) for on in (True, False)
    )
    assert early.n_iter_ < late.n_iter_
    assert log_loss(truth, early.predict_proba(new)) < log_loss(truth, late.predict_proba(new)) / 2


def test_early_stopping_holds_out_a_share_of_each_class():
    y = np.repeat([0, 1, 2], [80, 20, 1])
    network = NetworkClassifier(early_stopping=True, validation_fraction=0.245)
    for seed in range(5):
        held_out, kept = network._split(y, 3, np.random.default_rng(seed))
        assert np.bincount(y[held_out]).tolist() == [20, 5]
        assert sorted([*held_out, *kept]) == list(range(101))
