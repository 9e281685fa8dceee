import gzip
import os
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nnlab.config.data import Data
from nnlab.config.dumping import to_yaml
from nnlab.config.loading import load_config
from nnlab.core.errors import InputError
from nnlab.data.loading import load_dataset

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(60, 3)), np.arange(60) % 3


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.arange(600) % 10, "classification"),
        (np.arange(600) % 100, "classification"),
        (np.arange(600) % 2 * 2.0 - 1, "classification"),
        (np.tile([3, 5, 8], 200), "classification"),
        (np.eye(3)[np.arange(600) % 3], "classification"),
        (np.arange(600) % 2 == 0, "classification"),
        (pd.Categorical(np.arange(600) % 20 * 500), "classification"),
        (RANDOM.integers(100, 900, 600) * 1000, "regression"),
        (RANDOM.integers(1, 6, 600) * 1000, "regression"),
        (RANDOM.integers(18, 80, 600), "regression"),
        (np.arange(600), "regression"),
        (RANDOM.normal(size=(600, 2)), "regression"),
    ],
)
def test_the_task_is_inferred_and_stated(y, task, load):
    y = pd.Series(y) if isinstance(y, pd.Categorical) else y
    dataset = load(x=np.zeros((600, 2)), y=y)
    assert dataset.layout.task == task
    assert f"The task is {task}" in dataset.notes[0]


@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("iris", "Species", (150, 4)),
        ("cars", "dist", (50, 1)),
        ("longley", "Employed", (16, 6)),
        ("mtcars", "mpg", (32, 10)),
        ("xor", "label", (4, 2)),
    ],
)
def test_bundled_sets_are_found_from_anywhere(name, target, shape, load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = load(name, test=None)
    assert (dataset.layout.targets, dataset.train.x.shape) == ((target,), shape)


def test_names_are_looked_up_in_order(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNLAB_DATA", "mine")
    for folder in ("data", "mine"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "iris.csv").write_text(f"{folder},label\n1,a\n2,b\n")
        assert load("iris", test=None).layout.columns == (folder,)
    with pytest.raises(InputError, match="nnlab data get cifar10-small"):
        load("cifar10-small")
    with pytest.raises(InputError, match=r"Did you mean mnist\.small"):
        load("mnist-small")


@pytest.mark.skipif(os.name != "posix", reason="names a pipe by its descriptor")
@pytest.mark.parametrize("key", ["path", "test"])
def test_a_pipe_is_refused_as_a_pipe(key):
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w"):
        data = {"path": "iris", key: f"/dev/fd/{reading}"}
        config = load_config({"data": data, "model": {"type": "linear"}})
        with pytest.raises(InputError, match=rf"/dev/fd/{reading} is a pipe.*Save the data"):
            load_dataset(config.data, 0)


def test_several_targets_and_columns_left_out(load):
    dataset = load("mtcars", target=["QSEC", "mpg"], drop=["hp"], categorical="cyl", test=None)
    assert dataset.layout.targets == ("qsec", "mpg")
    assert dataset.train.y[0].tolist() == [16.46, 21]
    assert dataset.layout.columns[:3] == ("cyl", "disp", "drat")
    assert dataset.layout.categories == {0: ("4", "6", "8")}
    with pytest.raises(InputError, match="no column mgp. Did you mean mpg"):  # noqa: RUF043
        load("mtcars", target="mgp")


@pytest.mark.parametrize("header", ["city,size,price", "label,size,target", "colour,y,z"])
def test_the_target_is_not_guessed(header, load, write):
    with pytest.raises(InputError, match="Which column"):
        load(write(f"{header}\nred,1,2\nblue,3,4\n"))


def test_an_identifier_does_not_become_thousands_of_categories(load):
    frame = pd.DataFrame({"name": [f"n{i}" for i in range(3000)], "a": 1.0, "label": [0, 1] * 1500})
    dataset = load(frame)
    assert dataset.layout.columns == ("a",)
    assert "Column name is left out" in " ".join(dataset.notes)


def test_test_rows_do_not_touch_the_training_side(load):
    frame = pd.DataFrame({"a": X[:, 0], "colour": ["red", "blue"] * 30})
    odd = pd.DataFrame({"colour": ["amber", "red"], "a": [1e9, None]})
    plain = load(x_train=frame, y_train=Y, test=None)
    dataset = load(x_train=frame, y_train=Y, x_test=odd, y_test=[-1, 2])
    assert dataset.layout == plain.layout
    assert_array_equal(dataset.train.x, plain.train.x)
    assert_array_equal(dataset.test.x, [[1e9, np.nan], [np.nan, 1]])
    assert (dataset.test.y.tolist(), dataset.test.unseen) == ([3, 2], (-1,))
    assert "test class -1" in " ".join(dataset.notes)


def test_levels_come_from_the_training_side_of_a_drawn_split(load):
    frame = pd.DataFrame({"a": X[:, 0], "colour": "red", "label": Y})
    frame.loc[load(frame).test.sources - 1, "colour"] = "blue"
    assert load(frame).layout.categories == {1: ("red",)}


def test_images_stay_bytes_whatever_the_test_rows_hold(load, digits):
    pixels = digits[0][:60].astype(int)
    dataset = load(x_train=pixels, y_train=Y, x_test=pixels + 0.5, y_test=Y)
    assert_array_equal(dataset.train.x, pixels.astype(np.uint8), strict=True)
    assert_array_equal(dataset.test.x, pixels + 0.5)
    assert load(x=pixels - 100, y=Y).layout.image is None
    with pytest.raises(InputError, match=r"data\.image"):
        load(x=pixels, y=Y, image=[3, 32, 32])


def test_a_separate_test_file_is_matched_by_name(load, write):
    test = write("label,b,a\nyes,1,2\n", "test.csv")
    dataset = load(write("a,b,label\n1,2,no\n3,4,yes\n"), test=str(test))
    assert (dataset.test.x.tolist(), dataset.test.y.tolist()) == ([[2, 1]], [1])


def test_arrays_are_not_copied(load):
    for x in (X, X.astype(np.float32), np.zeros((60, 28, 28), np.uint8)):
        assert np.shares_memory(load(x=x, y=Y, test=None).train.x, x)


def test_lists_pandas_and_npz_equal_arrays(load, tmp_path):
    np.savez(tmp_path / "xy.npz", x=X, y=Y)
    others = [
        load(x=X.tolist(), y=Y.tolist()),
        load(x=pd.DataFrame(X), y=pd.Series(Y)),
        load(tmp_path / "xy.npz"),
    ]
    assert {other.fingerprint for other in others} == {load(x=X, y=Y).fingerprint}


def test_a_compressed_npz_equals_arrays(load, tmp_path):
    np.savez(tmp_path / "xy.npz", x=X, y=Y)
    (tmp_path / "xy.npz.gz").write_bytes(gzip.compress((tmp_path / "xy.npz").read_bytes()))
    assert load(tmp_path / "xy.npz.gz").fingerprint == load(x=X, y=Y).fingerprint


def test_fingerprints_follow_the_rows(load):
    first = load(x_train=X, y_train=Y, x_test=X[:5], y_test=Y[:5])
    second = load(x_train=X + 1, y_train=Y, x_test=X[:5], y_test=Y[:5])
    third = load(x_train=X, y_train=Y, x_test=X[:5], y_test=Y[1:6])
    assert len({first.fingerprint, second.fingerprint, third.fingerprint}) == 3
    assert first.test_fingerprint == second.test_fingerprint != third.test_fingerprint


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"x": X, "y": Y[1:]}, "one row for each example"),
        ({"x": [[1, 2], [3]], "y": [0, 1]}, "one length"),
        ({"x": X[:0], "y": Y[:0]}, "no rows"),
        ({"x": X, "y": Y, "x_test": X}, "no labels"),
        ({"x": X, "y": Y, "x_test": X[:, :2], "y_test": Y}, "2 columns"),
        ({"x": X, "y": Y, "x_test": X[:1], "y_test": ["cat"]}, "Spell them alike"),
        ({"x": X, "y": ["a", "b"] * 30, "task": "regression"}, "Regression needs numbers"),
        ({"x": "a", "y": "b"}, r"data\.path"),
    ],
)
def test_wrong_arrays_are_refused(keys, message, load):
    with pytest.raises(InputError, match=message):
        load(**keys)


def test_a_config_with_arrays_is_saved_and_sent_without_them(write):
    config = load_config({"data": {"x": X, "y": Y.tolist()}, "model": "svm"})
    assert len(load_dataset(config.data, 0).train) == 48
    assert len(pickle.dumps(Data(x=X, y=Y))) < X.nbytes
    saved = load_config(write(to_yaml(config), "config.yaml"))
    with pytest.raises(InputError, match="given from Python"):
        load_dataset(saved.data, 0)


def test_encoded_columns_and_filled_values_are_stated(load, write):
    path = write("a,b,colour,label\n1,,red,no\n,2,blue,yes\n,3,,no\n4,5,green,yes\n")
    assert load(path, test=None).notes[-3:] == (
        "Categories are encoded as one 0/1 column for each level: colour (3).",
        "Missing values are filled with their column's training mean: a (2), b (1).",
        "Missing or unknown categories are 0 in all their columns: colour (1).",
    )
    assert len(load(x=X, y=Y, test=None).notes) == 1


@pytest.mark.parametrize("labels", [Y, np.array(["c", "a", "b"])[Y], X[:, 1]])
def test_a_target_among_the_inputs_is_left_out(labels, load):
    frame = pd.DataFrame({"a": X[:, 0], "y": labels})
    dataset = load(x=frame, y=frame["y"])
    assert dataset.layout.columns == ("a",)
    assert "as the target: y" in dataset.notes[0]
    assert load(x=frame, y=frame["y"][::-1]).layout.columns == ("a", "y")


def test_a_target_named_twice_counts_once(load):
    assert load("iris", target=["Species", "Species"]).layout.targets == ("Species",)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"path": "iris", "categorical": "Species"}, "Species is the target"),
        ({"path": "cars", "drop": ["speed", "dist"]}, "data.drop leaves"),
        ({"path": "iris", "target": "Petal.Width", "image": [1, 2, 2]}, "Species holds categories"),
        ({"x": X, "y": Y, "y_test": Y}, "Give data.x_test"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(keys, message, load):
    with pytest.raises(InputError, match=message):
        load(**keys)


def test_a_table_that_is_long_enough_for_threads(load, tmp_path):
    random, rows = np.random.default_rng(0), 70_000
    size, kind = random.normal(size=rows).round(9), random.integers(3, size=rows)
    words = np.array(["b", "", "a"])[kind]
    frame = pd.DataFrame({"size": size, "kind": words, "label": random.integers(2, size=rows)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    dataset = load(tmp_path / "t.csv")
    expected = np.c_[size, np.array([1, np.nan, 0])[kind], frame["label"]]
    for part in (dataset.train, dataset.test):
        np.testing.assert_array_equal(np.c_[part.x, part.y], expected[part.sources - 2])
