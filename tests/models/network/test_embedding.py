import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnlab
from nnlab.config.networks import Mlp
from nnlab.core.dataset import Split
from nnlab.experiment.learners.base import Problem, Session
from nnlab.experiment.learners.network import NetworkLearner
from nnlab.models.network import training
from nnlab.models.network.activations import Silu
from nnlab.models.network.embedding import CosineEmbedding, many_valued

RECIPE = {
    "hidden": [32, 32],
    "activation": "silu",
    "optimizer": {"type": "adamw", "learning_rate": 0.01},
    "schedule": "one_cycle",
}


@given(st.integers(0, 99), st.integers(1, 70))
def test_cosines_are_right_in_float32_over_many_turns(seed, rows):
    x = np.random.default_rng(seed).uniform(-50, 50, (rows, 1)).astype("f")
    one = np.ones((1, 1), "f")
    y = CosineEmbedding(np.array([0]), one, 0 * one, one[None]).forward(x, None)
    assert_allclose(y, np.hstack([x, np.cos(2 * np.pi * x.astype(float))]), atol=2e-5)


def test_silu_is_right_in_float32_far_from_zero():
    x = np.append(np.linspace(-40, 40, 8001), [-1e30, 1e30]).astype("f")
    expected = x * (1 + np.tanh(x.astype(float) / 2)) / 2
    assert_allclose(Silu().forward(x, None), expected, rtol=2e-6, atol=2e-6)


def test_only_columns_of_more_than_two_values_are_embedded():
    x = np.array([[0, 5, -1, 1], [1, 5, 0, 2], [0, 5, 1, 2]])
    assert_array_equal(many_valued(x), [2])


def test_an_embedding_finds_a_winding_effect_and_is_saved(tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, (600, 4))
    table = np.column_stack([x, np.sin(12 * x[:, 0]) + x[:, 1]])
    np.savetxt(path := tmp_path / "t.csv", table, delimiter=",", header="a,b,c,d,y", comments="")

    def error(embedding):
        model = {"type": "mlp", "embedding": embedding, **RECIPE}
        run = nnlab.train({"data": {"path": str(path), "target": "y"}, "model": model}, tmp_path)
        return np.std(np.ravel(run.predict(x)) - table[:, -1])

    assert error(16) < 0.15 < 0.4 < error(None)


def fit(x, session, **settings):
    learner = NetworkLearner(Problem(x, (x[:, 0] > 0).astype(int), ("no", "yes")))
    split = Split(np.arange(80), np.arange(80, 100))
    return learner.fit([Mlp(**RECIPE, **settings)], split, session)[0]


def test_a_table_without_numeric_columns_needs_no_cosines():
    x = np.random.default_rng(0).integers(0, 2, (100, 3)).astype("f")
    assert_array_equal(fit(x, Session(), embedding=16).held_out.y, x[80:, 0])


def test_progress_is_told_within_a_long_epoch_and_can_stop_it(monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_REPORTS", 0)
    x, told = np.random.default_rng(0).normal(size=(100, 3)), []

    def progress(*report):
        told.append(report)
        if len(told) == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        fit(x, Session(progress=progress), batch_size=20, epochs=3)
    assert told == [("training", 0, 3, "25% of epoch 1"), ("training", 0, 3, "50% of epoch 1")]
