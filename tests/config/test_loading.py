import itertools
import logging
from contextlib import suppress

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from nnlab.config.dumping import to_plain, to_yaml
from nnlab.config.features import Deskew, Pca
from nnlab.config.loading import load_config
from nnlab.core.errors import InputError

RICH = """\
data: {path: mnist.small, test: 0.1}
features: [deskew, {pca: {components: 20}}]
validation: {folds: 3}
memory: 2GB
model:
  type: mlp  # a comment
  hidden: [30, 20]
  class_weight: {1: 2}
  optimizer: {type: momentum, learning_rate: 1e-2}
"""


@pytest.fixture
def load(tmp_path):
    def read(text, *overrides):
        path = tmp_path / "config.yaml"
        text = text if "data:" in text else f"data: mnist.small\n{text}"
        path.write_text(text, encoding="utf-8")
        return load_config(path, overrides)

    return read


@pytest.mark.parametrize(
    ("typed", "spelt_out"),
    [
        ("svm", {"type": "svm"}),
        ("{Type: SVM, kernel: RBF, c: 1e-3}", {"type": "svm", "kernel": "rbf", "C": 0.001}),
        ("{type: svm, kernel: radial, cost: 3}", {"type": "svm", "kernel": "rbf", "C": 3}),
        ("{type: svm, kernel: poly}", {"type": "svm", "kernel": "polynomial", "gamma": 1}),
        ("{svm: {C: 2}}", {"type": "svm", "C": 2}),
        ("{type: mlp, hidden: 100}", {"type": "mlp", "hidden": [100]}),
        ("{type: mlp, hidden: none, patience: None}", {"type": "mlp", "hidden": []}),
        ("{type: mlp, Batch-Size: 010}", {"type": "mlp", "batch_size": 10}),
        (
            "{type: mlp, epochs: 1e2, batch_norm: yes}",
            {"type": "mlp", "epochs": 100, "batch_norm": True},
        ),
        ("{type: mlp, dropout: .5}", {"type": "mlp", "dropout": {"hidden": 0.5}}),
    ],
)
def test_models_as_people_type_them(load, typed, spelt_out):
    model = load(f"model: {typed}").model
    assert model == type(model)(**spelt_out)


def test_none_is_a_word_only_where_it_is_one(load):
    config = load("model: svm\nscale: none\nvalidation: none\nfeatures: none")
    assert (config.scale, config.validation, config.features) == ("none", None, ())


def test_a_blank_section_keeps_its_default(load):
    assert load("model: svm\nvalidation:\naugment:\nfeatures:") == load("model: svm")


def test_labels_and_column_names_stay_as_spelt(load):
    config = load("data: {path: a, target: 2020}\nmodel: {type: svm, class_weight: {01: 2, no: 3}}")
    assert config.data.target == "2020"
    assert config.model.class_weight == {"01": 2, "no": 3}


def test_python_values():
    model = {"type": "mlp", "hidden": np.array([3, 4]), "class_weight": {0: np.float32(2)}}
    x = np.eye(3)
    config = load_config({"data": {"x": x, "y": [0, 1, 1]}, "model": model, "seed": np.int64(4)})
    assert (config.model.hidden, config.model.class_weight, config.seed) == ((3, 4), {"0": 2}, 4)
    assert config.data.x.value is x
    assert "given from Python" in to_yaml(config)
    with pytest.raises(InputError, match="must be a number"):
        load_config({"data": "a", "model": {"type": "svm", "C": True}})


@pytest.mark.parametrize(
    "steps", ["[deskew, {pca: 9}]", "[Deskew, {PCA: {components: 9}}]", "{deskew: , pca: 9}"]
)
def test_feature_steps(load, steps):
    assert load(f"model: svm\nfeatures: {steps}").features == (Deskew(), Pca(components=9))


def test_overrides(load):
    config = load(
        "model: {type: mlp, optimizer: momentum}\nvalidation: {holdout: 0.1}\nfeatures: [deskew]",
        "model.optimizer.learning_rate=1e-3",
        "MODEL.hidden=[5, 6]",
        "validation.folds=4",
        "features.pca.components=7",
        "features.pca.whiten=true",
        "features.deskew=none",
        "model.class_weight.1.5=2",
    )
    assert (config.model.optimizer.type, config.model.optimizer.learning_rate) == ("momentum", 1e-3)
    assert (config.model.hidden, config.model.class_weight) == ((5, 6), {"1.5": 2})
    assert (config.validation.holdout, config.validation.folds) == (None, 4)
    assert config.features == (Pca(components=7, whiten=True),)


def test_an_override_replaces_its_synonym_and_leaves_an_alias_alone(load):
    assert load("model: {type: svm, cost: 1}", "model.C=2").model.C == 2
    config = load("features: [&p {pca: 5}]\nmodel: {<<: {type: svm, C: 1}, C: 3}")
    assert config.model.C == 3


def test_paths_are_relative_to_their_source(load, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    config = load("data: {path: a.csv, test: b.csv}\nmodel: svm", "data.test=c.csv")
    assert (config.data.path, config.data.test) == (
        str(tmp_path / "a.csv"),
        str(elsewhere / "c.csv"),
    )
    assert load("model: svm").data.path == "mnist.small"


@pytest.mark.parametrize(
    ("text", "overrides", "warning"),
    [
        (
            "model:\n  type: svm\n  kernel: linear\n  gamma: 0.1",
            [],
            "line 5: model.gamma has no effect with kernel: linear",
        ),
        (
            "model: {type: mlp, optimizer: {momentum: 0.5}}",
            [],
            "model.optimizer.momentum has no effect with type: adam",
        ),
        ("model: {type: svm, C: 3}", ["model.type=mlp"], "model.C has no effect with type: mlp"),
    ],
)
def test_a_key_without_effect_gets_a_warning(load, caplog, text, overrides, warning):
    config = load(text, *overrides)
    [record] = caplog.records
    assert warning in record.getMessage() and record.levelno == logging.WARNING
    assert load_config(to_plain(config)) == config
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model:\n  type: svm\n  gama: 0.1", "line 4: unknown key model.gama; did you mean gamma"),
        ("model:\n  type: svm\n  C: 1\n  C: 2", "line 5: C is given twice .first at .*line 4"),
        ("model:\n  type: svm\n  C: 1\n  cost: 2", "line 5: C is given twice"),
        ("model: svm\nC: 1", "line 3: unknown key C; did you mean model.C"),
        ("modle: svm", "did you mean model"),
        ("", "model is missing"),
        ("model: {C: 1}", "needs a type"),
        ("model: {type: smv}", "'smv', but must be `svm`, `mlp`"),
        ("model: {type: svm, kernel: liner}", "did you mean linear"),
        ("model: {type: svm, C: true}", "model.C is 'true', but must be a number"),
        ("model: {type: svm, C: nan}", "model.C is nan"),
        ("model: {type: svm, C: }", "model.C is empty"),
        ("model: {type: svm, C: 0,5}", "decimal point"),
        ("model: {type:svm}", "space after the colon"),
        ("model: {type: mlp, C: 1}", "setting of svm, not of mlp"),
        ("model: {type: mlp, epochs: 2.5}", "must be a whole number"),
        ("model:\n  type: mlp\n  hidden:\n  - 5\n  - x", "line 6: model.hidden is 'x'"),
        ("model: svm\nfeatures: [{pca: {compnents: 3}}]", "features.pca.compnents; did you mean"),
        ("model: svm\nfeatures: [dskew]", "did you mean deskew"),
        ("model: svm\nvalidation: {holdout: 0.2, folds: 3}", "line 3: validation"),
        ("model:\n\ttype: svm", "line 3: not valid YAML"),
        ("model: !!python/object/apply:os.getcwd []", "no YAML tags"),
        ("model: &a [*a]", "anchor"),
        ("model: svm\n---\nseed: 1", "several YAML documents"),
        ("model: " + "[" * 100, "nested"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_place(load, text, message):
    with pytest.raises(InputError, match=rf"config\.yaml.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.C", "KEY=VALUE"),
        ("model.C=", "KEY=VALUE"),
        ("model.C=-1", "above 0"),
        ("model.gama=1", "did you mean gamma"),
        ("model.C.x=1", "as a whole"),
        ("model.hidden=[1", "not valid YAML"),
    ],
)
def test_a_wrong_override_is_quoted(load, override, message):
    with pytest.raises(InputError, match=message) as raised:
        load("model: svm", override)
    assert str(raised.value).startswith(f"--set {override}:")


def test_the_size_limit_counts_aliases_as_expanded(load):
    laughs = "a0: &a0 [ha, ha]\n" + "".join(
        f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
    )
    for text in (laughs, "model: svm\n#" + "x" * 2**20):
        with pytest.raises(InputError, match="1 MiB"):
            load(text)
    assert load("model: svm\n#" + "x" * (2**20 - 100)).model.type == "svm"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(load, tmp_path, encoding):
    path = tmp_path / "windows.yaml"
    path.write_bytes(RICH.replace("\n", "\r\n").encode(encoding))
    assert load_config(path, ["name=same"]) == load(RICH, "name=same")


def test_what_is_not_a_config(tmp_path):
    (tmp_path / "latin.yaml").write_bytes("data: é".encode("cp1252"))
    (tmp_path / "empty.yaml").touch()
    cases = {
        "latin.yaml": "UTF-8",
        "empty.yaml": "two lines",
        "a.csv": "nnlab init",
        "": "cannot read",
    }
    for name, message in cases.items():
        with pytest.raises(InputError, match=message):
            load_config(tmp_path / name)


@pytest.mark.parametrize("model", ["svm", "mlp", "cnn", "linear"])
def test_a_saved_config_loads_as_itself(load, model):
    config = load(RICH, f"model.type={model}")
    assert load(to_yaml(config)) == config
    assert yaml.safe_load(to_yaml(config)) == to_plain(config)


WORDS = ["type", "svm", "mlp", "pca", "C", "hidden", "optimizer", "path", "folds", "none", "", "1"]
VALUES = st.recursive(
    st.sampled_from([*WORDS, None, True, -1, 0.5, 10**400]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*WORDS, 1]), inner, max_size=3)
    ),
    max_leaves=5,
)
KEYS = ["data", "features", "features.pca", "features.pca.components", "model", "model.type"]
KEYS += [
    "model.optimizer.type",
    "model.class_weight",
    "model.class_weight.a",
    "validation",
    "memory",
]


@settings(max_examples=300)
@given(
    st.sampled_from(["data", "features", "model", "validation", "augment"]),
    VALUES,
    st.sampled_from(KEYS),
    VALUES,
)
def test_any_input_gives_a_config_that_reloads_or_a_message(section, value, key, override):
    for source, overrides in [
        ({section: value}, []),
        ({}, [f"{key}={yaml.safe_dump(override)}"]),
        ({section: value}, [f"{key}={yaml.safe_dump(override)}"]),
    ]:
        config = None
        with suppress(InputError):
            config = load_config({"data": "a", "model": "mlp"} | source, overrides)
        assert config is None or to_plain(load_config(to_plain(config))) == to_plain(config)


def test_memory_without_its_unit_is_refused():
    with pytest.raises(InputError, match="Give it with a unit"):
        load_config({"data": "iris", "model": "svm", "memory": 4})


def test_repeats_outlast_a_change_from_holdout_to_folds():
    given = {"data": "iris", "model": "svm", "validation": {"holdout": 0.3}}
    for sets in itertools.permutations(["validation.repeats=3", "validation.folds=4"]):
        validation = load_config(given, sets).validation
        assert (validation.holdout, validation.folds, validation.repeats) == (None, 4, 3)
