from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from nnlab.config.sweep import Sweep
from nnlab.core.errors import InputError
from nnlab.tuning.plan import load_plan


def plan(space, model="svm", **sweep):
    space = yaml.load(space, yaml.BaseLoader) if isinstance(space, str) else space
    return load_plan({"data": "a", "model": model, "sweep": {"space": space, **sweep}})


def values(*arguments, **options):
    return [trial.values for trial in plan(*arguments, **options).trials]


@pytest.mark.parametrize(
    ("key", "axis", "expected"),
    [
        ("model.weight_decay", "[1e-3, 0.001, 1E-2]", [0.001, 0.01]),
        ("model.weight_decay", "{log: [1e-1, 1000], steps: 5}", [0.1, 1, 10, 100, 1000]),
        ("model.dropout", "{linear: [0, 0.3], steps: 4}", [0, 0.1, 0.2, 0.3]),
        ("model.epochs", "{log: [1, 3], steps: 9}", [1, 2, 3]),
        ("model.hidden", "{log: [10, 1000], steps: 3}", [[10], [100], [1000]]),
        ("model.hidden", "[5, [5, 5], []]", [[5], [5, 5], []]),
        ("model.patience", "[none, 3]", [None, 3]),
        (
            "model.optimizer",
            "[SGD, {type: adam, lr: 1}]",
            ["sgd", {"type": "adam", "learning_rate": 1}],
        ),
        ("features", "[[], deskew, [deskew, {pca: 5}]]", [[], ["deskew"], ["deskew", {"pca": 5}]]),
        ("features.pca", "[none, 5]", [None, 5]),
        ("features.pca", "{log: [2, 8], steps: 3}", [2, 4, 8]),
        ("model.class_weight", "[none, balanced, {1: 2}]", [None, "balanced", {"1": 2}]),
    ],
)
def test_the_values_of_one_key(key, axis, expected):
    assert values(f"{key}: {axis}", "mlp") == [{key: value} for value in expected]


def test_nested_sections_and_python_sequences():
    assert values({"model": {"cost": np.logspace(0, 1, 2), "degree": range(2, 3)}}) == [
        {"model.C": 1},
        {"model.C": 10},
    ]


def test_gamma_makes_no_duplicates_of_a_linear_kernel(caplog):
    assert values("{model.kernel: [linear, rbf], model.gamma: [1, 2]}") == [
        {"model.kernel": "linear"},
        {"model.kernel": "rbf", "model.gamma": 1},
        {"model.kernel": "rbf", "model.gamma": 2},
    ]
    assert not caplog.records


def test_svms_and_networks_meet(caplog):
    space = "{model.C: [1, 2], model.type: [svm, mlp], model.optimizer.lr: [0.1]}"
    assert values(space, {"type": "svm", "kernel": "linear", "epochs": 3}) == [
        {"model.C": 1, "model.type": "svm"},
        {"model.type": "mlp", "model.optimizer.learning_rate": 0.1},
        {"model.C": 2, "model.type": "svm"},
    ]
    assert not caplog.records


def test_each_trial_has_the_defaults_of_its_own_variant():
    trials = plan("model.optimizer.type: [adam, sgd]", "mlp").trials
    assert [trial.config.model.optimizer.learning_rate for trial in trials] == [0.001, 0.1]


def test_a_steps_key_applies_where_the_step_is():
    assert values("{features.pca.components: [2, 3], features: [[], [pca]]}") == [
        {"features": []},
        {"features.pca.components": 2, "features": ["pca"]},
        {"features.pca.components": 3, "features": ["pca"]},
    ]


def test_mappings_are_searched_together():
    assert len(values("[{model.C: [1, 2]}, {model.C: [2, 3]}, {model.type: mlp}]")) == 4


def test_a_key_that_no_trial_uses_gets_one_warning(caplog):
    assert values("model.degree: [2, 3]") == [{}]
    assert caplog.messages == ["config: model.degree has no effect with kernel: rbf."]


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ("model.gama: [1]", {}, "did you mean gamma"),
        ("C: [1]", {}, "did you mean model.C"),
        ("model.C: []", {}, "no values"),
        ("model.C: [1, -1]", {}, "model.C is -1"),
        ("model.C: [1, 2, 3, x]", {"strategy": "random"}, "model.C is 'x'"),
        ("model.C: {linear: [0, 1]}", {"strategy": "random"}, "above 0"),
        ("model.C: {log: [0, 1]}", {}, "above 0"),
        ("model.C: {min: 1, max: 2}", {}, "or a range"),
        ("model.C: {log: [1, 2], steps: 1e9}", {}, "100,000"),
        ("{model.C: [1], model.cost: [2]}", {}, "twice"),
        ("seed: [1, 2]", {}, "cannot be swept"),
        ("data.path: [a, b]", {}, "cannot be swept"),
        ("validation.folds: [2, 3]", {}, "cannot be swept"),
        ("{}", {}, "needs keys"),
        ("model.C: [1]", {"time": "soon"}, "10m"),
        ("model.C: [1]", {"strategy": "random", "trials": 100_001}, "100,000"),
        ("{model.C: &a {log: [1, 9], steps: 99}, model.gamma: *a, model.coef0: *a}", {}, "970,299"),
    ],
)
def test_mistakes_are_refused_before_any_work(space, options, message):
    with pytest.raises(InputError, match=message):
        plan(space, **options)


def test_a_mistake_in_the_space_has_its_line(tmp_path):
    path = tmp_path / "sweep.yaml"
    path.write_text("data: a\nmodel: svm\nsweep:\n  space:\n    model.C: [1, 0]\n")
    with pytest.raises(InputError, match=r"line 5: model\.C is 0"):
        load_plan(path)
    with pytest.raises(InputError, match="chooses by validation"):
        load_plan(path, ["validation=none"])


@given(st.integers(1, 30), st.floats(1e-6, 1), st.floats(2, 1e6))
def test_random_trials_are_distinct_seeded_and_in_range(count, low, high):
    space = {"model.C": {"log": [low, high]}}
    drawn = [each["model.C"] for each in values(space, strategy="random", trials=count)]
    assert len(set(drawn)) == count and low <= min(drawn) and max(drawn) <= high
    assert values(space, strategy="random", trials=1) == [{"model.C": drawn[0]}]


def test_random_search_ends_when_the_space_does():
    space = "{model.kernel: linear, model.C: [1, 2, 3], model.gamma: {log: [1, 2]}}"
    assert sorted(v["model.C"] for v in values(space, strategy="random", trials=50)) == [1, 2, 3]


def test_the_example_sweeps():
    folder = Path(__file__).parents[2] / "configs/sweeps"
    sizes = {path.stem: len(load_plan(path).trials) for path in folder.glob("*.yaml")}
    assert (
        sizes.items() >= {"mnist-svm": 25, "cifar10-svm": 25, "mnist-mlp": 27, "quick": 8}.items()
    )


@pytest.mark.parametrize(
    ("typed", "seconds"), [("90s", 90), ("1.5 Minutes", 90), ("1m30s", 90), ("1 h 30 min", 5400)]
)
def test_a_time_may_have_several_units(typed, seconds):
    assert Sweep(strategy="auto", time=typed).time == seconds


@pytest.mark.parametrize("typed", ["10ms", "1m30", "0s", "1.2.3s", "-5s"])
def test_other_times_are_refused(typed):
    with pytest.raises(ValueError, match="a time such as"):
        Sweep(strategy="auto", time=typed)
