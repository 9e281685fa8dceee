"""scikit-learn's own checks, and its tools that wrap an estimator."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from nnlab.estimators import NetworkClassifier, NetworkRegressor, SVMClassifier, SVMRegressor
from tests.test_docs import example

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

KINDS = [SVMClassifier, SVMRegressor, NetworkClassifier, NetworkRegressor]
X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize(
    "estimator", [*(kind() for kind in KINDS), SVMClassifier(probability=True)], ids=repr
)
def test_it_passes_every_check(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    } == {}
    assert sum(each["status"] == "passed" for each in results) > 50


@pytest.mark.parametrize("kind", KINDS)
def test_a_grid_search_of_a_pipeline_is_the_same_in_several_jobs(kind):
    svm = kind in (SVMClassifier, SVMRegressor)
    pipeline = make_pipeline(StandardScaler(), kind() if svm else kind(random_state=0, max_iter=30))
    key = f"{kind.__name__.lower()}__{'C' if svm else 'learning_rate_init'}"
    grid = {key: [1e-5, 1 if svm else 0.02]}
    folds = KFold(2, shuffle=True, random_state=0)
    one, two = (GridSearchCV(pipeline, grid, cv=folds, n_jobs=n).fit(X, Y) for n in (1, 2))
    assert two.best_params_ == {key: grid[key][1]} and two.best_score_ > 0.85
    np.testing.assert_allclose(*(each.cv_results_["mean_test_score"] for each in (one, two)))


@pytest.mark.parametrize("kind", KINDS)
def test_it_writes_no_files(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNLAB_CACHE", str(tmp_path))
    fitted = kind().fit(X, Y)
    assert len((fitted.predict_proba if is_classifier(fitted) else fitted.predict)(X)) == len(X)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVMClassifier(C=0), "'C' parameter of SVMClassifier must be a number above 0. Got 0"),
        (SVMClassifier(kernel="precomputed"), "'rbf'.*or a function. Got 'precomputed'"),
        (SVMRegressor(gamma="big"), "a number above 0, or 'scale' or 'auto'"),
        (NetworkClassifier(solver="lbfgs"), "must be 'adam' or 'sgd'"),
        (NetworkRegressor((10, 0)), "hidden_layer_sizes"),
        (NetworkRegressor(early_stopping=True, validation_fraction=0), "cannot hold out"),
        (NetworkRegressor(solver="sgd", learning_rate_init=50), "lower learning_rate_init"),
    ],
)
def test_a_bad_parameter_is_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, Y)


def test_column_names_are_checked_and_forgotten_at_the_next_fit():
    table = pd.DataFrame(X, columns=list("abcd"))
    fitted = SVMClassifier().fit(table, Y)
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(table[list("badc")])
    assert not hasattr(fitted.fit(X, Y), "feature_names_in_")


def test_sparse_rows_too_wide_to_hold_are_refused():
    with pytest.raises(MemoryError, match="TruncatedSVD"):
        SVMClassifier().fit(sparse.eye(1000, 10**9, format="csr"), np.arange(1000) % 2)


def test_without_scikit_learn_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import nnlab.estimators"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install scikit-learn" in done.stderr.splitlines()[-1]


def test_the_manuals_example_runs():
    names = example("estimators.md")
    assert np.mean(names["probabilities"].argmax(axis=1) == names["y"]) > 0.98
