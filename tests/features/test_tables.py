"""Encodings of tables, against cases worked by hand and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import RobustScaler

import nnlab
from nnlab.config import features, recipe
from nnlab.core.dataset import Layout
from nnlab.features.level_means import LevelMeans
from nnlab.features.pipeline import Pipeline
from nnlab.features.ramps import PiecewiseLinear
from nnlab.features.tables import Encoding

NAN = np.nan


def test_robust_scaling_is_scikit_learns_with_a_soft_clip():
    x = np.random.default_rng(0).standard_cauchy((200, 3))
    pipeline = Pipeline.learn(x, Layout("regression", 3), "robust", [], 0)
    z = RobustScaler().fit_transform(x)
    assert_allclose(pipeline.finish(x), z / np.sqrt(1 + z**2 / 9))
    assert_allclose(pipeline.finish(np.array([[1e300, -1e300, 1e300]])), [[3, -3, 3]])


def test_robust_scaling_keeps_a_column_that_is_mostly_zero():
    x = np.array([[0.0]] * 9 + [[1000]])
    pipeline = Pipeline.learn(x, Layout("regression", 1), "robust", [], 0)
    z = 1000 / x.std()
    assert_allclose(pipeline.finish(x)[[0, -1], 0], [0, z / np.sqrt(1 + z**2 / 9)])


def test_ramps_worked_by_hand():
    x = np.array([[0, 5, 1], [1, 5, 0], [2, 5, 0], [4, 5, 0], [8, 5, 1]], float)
    step = PiecewiseLinear.learn(features.PiecewiseLinear(bins=4), x, None)
    expected = [[1, 1, 0.5, 0, 1], [0, 0, 0, 0, 0], [1, 1, 1, 1, 0]]
    assert_allclose(step(np.array([[3, 5, 1], [-9, 7, 0], [99, 5, 0]], float)), expected)
    assert step.terms([("a",), ("b",), ("c",)])[3:] == [("a, ramp 4",), ("c, ramp 1",)]


@given(st.integers(0, 99), st.integers(2, 40), st.integers(2, 60))
def test_ramps_rise_with_their_column_and_put_its_ends_two_apart(seed, bins, rows):
    x = np.sort(np.random.default_rng(seed).exponential(size=(rows + 1, 1)), axis=0)
    ramps = PiecewiseLinear.learn(features.PiecewiseLinear(bins=bins), x, None)(x)
    assert (np.diff(ramps, axis=0) >= 0).all()
    assert np.linalg.norm(ramps[-1] - ramps[0]) == pytest.approx(2)


def test_indicators_and_the_commonest_levels():
    layout = Layout("regression", 3, ("a", "town", "b"), {1: ("p", "q", "r")})
    x = np.array([[1, 2, 5], [NAN, 2, 6], [3, 0, 7], [2, 1, 8]])
    settings = recipe.Encoding(missing_indicators=True, most_levels=1)
    encoding = Encoding.with_settings(settings, x, np.ones((4, 1)), layout)
    names = ["a", "b", "town, mean 1", "town = r", "a is missing"]
    assert encoding.column_terms(layout) == [(name,) for name in names]
    assert_array_equal(encoding(x[1:3]), [[2, 6, 0, 1, 1], [3, 7, 0, 0, 0]])
    assert Encoding.most_columns(settings, layout) >= len(names)


def test_level_means_worked_by_hand():
    # Within: 4 / (4 - 2) = 2. Between: (16 - 2) / 4 = 3.5. So 7 / (7 + 2) of each mean is kept.
    x, y = np.array([[0.0], [0], [1], [1]]), np.array([[0.0], [2], [4], [6]])
    means = LevelMeans.of(x, 0, 3, y)
    assert_allclose(means(np.array([[0], [1], [2], [NAN]]))[:, 0], [-14 / 9, 14 / 9, 0, 0])


@pytest.mark.parametrize(("effect", "least", "most"), [(0, -0.05, 0.02), (2, 0.7, 1)])
def test_level_means_find_a_real_effect_and_invent_none(effect, least, most, tmp_path):
    random = np.random.default_rng(0)
    town = random.integers(300, size=3000)
    frame = pd.DataFrame({"town": [f"t{n}" for n in town], "size": random.normal(size=3000)})
    frame["price"] = effect * random.normal(size=300)[town] + random.normal(size=3000)
    data = {"path": frame, "target": "price", "categorical": "town", "group": "none"}
    config = {"data": data, "encoding": {"most_levels": 4}, "model": "linear"}
    run = nnlab.train(config, tmp_path)
    assert len(run.report["weights"]) == 7
    assert least < run.report["test"]["r2"] < most
    assert least < run.report["train"]["r2"] < most  # a row's own target is not in its inputs
    assert_allclose(nnlab.load(run.path).predict(frame[:5]), run.predict(frame[:5]))
