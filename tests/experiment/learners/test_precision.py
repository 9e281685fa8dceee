"""Where `mixed_precision` rounds, on any processor."""

import numpy as np
import pytest

from nnlab.config.networks import Cnn, Mlp
from nnlab.core.dataset import Split
from nnlab.experiment.learners.base import Problem, Session
from nnlab.experiment.learners.network import NetworkLearner
from nnlab.models.network import fusion

X = np.random.default_rng(0).standard_normal((256, 4, 8, 8), "f")
VALUES = X[:, 0].mean(axis=(1, 2))
each_network = pytest.mark.parametrize(
    "settings", [Mlp(hidden=(128,), epochs=2), Cnn(channels=(16,), epochs=2)], ids=["mlp", "cnn"]
)


@pytest.fixture(autouse=True)
def as_if_quick(monkeypatch):
    monkeypatch.setattr(fusion, "QUICK", True)


def losses(settings, y, classes=()):
    """With and without."""
    learner, split = NetworkLearner(Problem(X, y, classes)), Split(np.arange(256), np.arange(0))
    both = (settings.model_copy(update={"mixed_precision": mixed}) for mixed in (True, False))
    return [learner.fit([each], split, Session())[0].history[-1]["train_loss"] for each in both]


@each_network
def test_classes_are_learnt_about_alike(settings):
    mixed, single = losses(settings, (VALUES > 0).astype(int), ("a", "b"))
    assert mixed != single
    assert mixed == pytest.approx(single, rel=0.02)


@each_network
def test_regression_is_never_rounded(settings):
    mixed, single = losses(settings, VALUES[:, None])
    assert mixed == single
