"""Every model and preparation of tables gives nnlab's predictions in onnxruntime."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from onnx import helper, numpy_helper

import nnlab
from nnlab.core.dataset import Column, Layout
from nnlab.data.calendars import CALENDAR, calendar_levels
from nnlab.export.graph import OPSETS, Graph
from nnlab.export.inputs import declared
from nnlab.models.network.activations import ACTIVATIONS
from nnlab.models.svm.kernels import KERNELS
from tests.export.exporting import assert_same_predictions, metadata, session_of, visits

TABLE, VALUES = visits()
NEW = visits(60, seed=1)[0].replace({"ward": {"I": "unheard of"}})
TARGETS = {
    "two": np.where(VALUES > 1.5, "high", "low"),
    "four": np.digitize(VALUES, [0, 1, 2]) * 10,
    "value": np.exp(VALUES / 2),
}
MLP = {
    "type": "mlp",
    "hidden": [12, 8],
    "epochs": 15,
    "optimizer": {"type": "adam", "learning_rate": 0.02},
}
COMPACT = {"missing_indicators": True, "most_levels": 4}
RECIPES = [
    *({"model": {"type": kind, "kernel": k}} for kind in ("svm", "kernel_ridge") for k in KERNELS),
    *({"model": MLP | {"activation": name}} for name in ACTIVATIONS),
    {"model": MLP | {"batch_norm": True, "dropout": 0.1, "output": "sigmoid"}},
    {"model": MLP | {"batch_norm": True, "learn_scale": False}},
    {"model": MLP | {"embedding": {"frequency": 1}}},
    {"model": {"type": "kernel_ridge", "column_weights": "full", "centers": 30}},
    {"model": {"type": "svm", "multiclass": "one_vs_rest"}},
    {"model": {"type": "svm", "multiclass": "one_vs_rest", "kernel": "linear"}},
    {"model": {"type": "svm", "column_weights": "diagonal"}, "scale": "minmax"},
    {"model": "linear", "scale": "robust", "encoding": COMPACT},
    {"model": "kernel_ridge", "features": ["piecewise_linear"]},
    {"model": "linear", "features": [{"pca": {"components": 4}}, {"polynomial": {"degree": 3}}]},
    {"model": "linear", "features": [{"gaussian": {"centers": 20}}]},
]


def trained(y, folder, table=TABLE, **config):
    data = {"x": table, "y": y, "test": "none", "time": "none"}
    return nnlab.train({"data": data, "validation": {"holdout": 0.3}} | config, folder)


@pytest.mark.parametrize("target", ["four", "value"])
@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_each_recipe(recipe, target, tmp_path):
    run = trained(TARGETS[target], tmp_path, **recipe)
    assert len(set(assert_same_predictions(run, NEW, tmp_path))) > 1


@pytest.mark.parametrize("threshold", ["none", "balanced", 0.1])
@pytest.mark.parametrize("model", ["svm", "logistic"])
def test_two_classes_and_their_threshold(model, threshold, tmp_path):
    run = trained(TARGETS["two"], tmp_path, model=model, threshold=threshold)
    assert set(assert_same_predictions(run, NEW, tmp_path)) == {"high", "low"}


@pytest.mark.parametrize("target", TARGETS)
def test_a_blend_of_fold_models(target, tmp_path):
    members = [
        {"model": "svm", "weight": 2, "log_target": target == "value"},
        {"model": MLP, "scale": "robust", "encoding": COMPACT},
        {"model": "kernel_ridge", "features": ["piecewise_linear"]},
    ]
    model = {"type": "blend", "members": members}
    assert_same_predictions(
        trained(TARGETS[target], tmp_path, model=model, validation={"folds": 3}), NEW, tmp_path
    )


@pytest.mark.parametrize("target", ["two", "value"])
def test_auto_on_a_table_with_categories_and_gaps(target, tmp_path):
    TABLE.assign(outcome=TARGETS[target]).to_csv(tmp_path / "visits.csv", index=False)
    run = nnlab.auto(
        str(tmp_path / "visits.csv"), time=4, target="outcome", out=tmp_path, workers=1
    )
    assert_same_predictions(run, NEW, tmp_path, tolerance=1e-3)


def test_a_log_target(tmp_path):
    run = trained(TARGETS["value"], tmp_path, model="linear", log_target=True)
    assert_same_predictions(run, NEW.assign(dose=NEW.dose * 5), tmp_path)


@pytest.mark.parametrize("labels", [[False, True], [-1, 7], [0.5, 2.5], ["007", "né"]], ids=str)
def test_labels_are_as_the_data_spells_them(labels, tmp_path):
    data = {"x": VALUES[:, None], "y": np.array(labels)[1 * (VALUES > 1)], "task": "classification"}
    run = nnlab.train({"data": data, "model": "linear"}, tmp_path)
    assert len(set(assert_same_predictions(run, VALUES[:, None], tmp_path))) == 2


def test_a_table_of_numbers_is_one_matrix_with_gaps(tmp_path):
    numbers = TABLE[["dose", "age"]]
    run = trained(np.column_stack([VALUES, -VALUES]), tmp_path, numbers, model="svm")
    assert assert_same_predictions(run, numbers, tmp_path).shape == (160, 2)
    [x] = (session := session_of(run, tmp_path)).get_inputs()
    assert (x.name, x.type, x.shape) == ("x", "tensor(float)", ["rows", 2])
    assert metadata(session, "inputs")["x"]["columns"] == ["dose", "age"]


def test_a_table_of_categories_alone(tmp_path):
    run = trained(VALUES, tmp_path, TABLE[["city", "ward"]], model=MLP | {"embedding": 4})
    assert_same_predictions(run, NEW, tmp_path)


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_svm_without_support_vectors(kernel, tmp_path):
    run = trained(VALUES, tmp_path, model={"type": "svm", "kernel": kernel, "epsilon": 10})
    assert len(run.predictor.model.points) == 0
    assert_same_predictions(run, NEW, tmp_path)


def test_a_class_that_the_model_was_not_trained_on(tmp_path):
    y = np.append([5], TARGETS["four"][1:])
    model = {"type": "blend", "members": [{"model": "svm"}]}
    run = trained(y, tmp_path, model=model, validation={"folds": 3})
    assert_same_predictions(run, NEW, tmp_path)


def test_columns_may_have_the_names_of_outputs(tmp_path):
    names = {"dose": "prediction", "age": "prediction_", "city": "x"}
    run = trained(VALUES, tmp_path, TABLE.rename(columns=names), model="linear")
    assert_same_predictions(run, NEW.rename(columns=names), tmp_path)


def rows_from(column, values):
    """The rows that a graph makes of one column."""
    graph = Graph()
    [given], rows = declared(graph, Layout("regression", 1, described=(column,)))
    constants = [numpy_helper.from_array(array, name) for name, array in graph.constants.items()]
    body = helper.make_graph(graph.nodes, "rows", [given.tensor.info], [rows.info], constants)
    opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
    model = helper.make_model(body, opset_imports=opsets, ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {column.name: values})[
        0
    ]


@given(st.lists(st.integers(-(10**10), 10**10), min_size=1))
def test_the_calendar_is_nnlabs_on_both_sides_of_1970(seconds):
    days = np.array([*seconds, 951_782_400, 951_868_799, 951_868_800, -1, np.nan]) / 86_400
    rows = rows_from(Column("day", "date", calendar=tuple(CALENDAR)), days)
    assert_array_equal(rows.T, [days, *(calendar_levels(days, part) for part in CALENDAR)])


@pytest.mark.parametrize(
    ("levels", "words", "numbers"),
    [
        (("FALSE", "TRUE", "maybe"), ["True", "MAYBE", "", "perhaps"], [1, 2, np.nan, np.nan]),
        (("01", "2", "2.5"), ["1", "2.0", "2.5", "nan"], [0, 1, 2, np.nan]),
        (("a", "A", "b"), ["A", "a", "B"], [1, 0, np.nan]),
    ],
)
def test_levels_are_known_as_other_readers_spell_them(levels, words, numbers):
    rows = rows_from(Column("kind", "category", levels=levels), np.array(words, object))
    assert_allclose(rows[:, 0], numbers)


@pytest.mark.parametrize("columns", [["dose", "age"], ["dose", "age", "city"]])
def test_a_code_for_gaps_is_a_gap(columns, tmp_path):
    TABLE[columns].fillna({"dose": -99.9}).assign(y=VALUES).to_csv(
        file := tmp_path / "coded.csv", index=False
    )
    data = {"path": str(file), "target": "y", "missing": ["?", "-99.9"]}
    run = nnlab.train({"data": data, "model": "linear"}, tmp_path)
    assert NEW.dose.isna().any()
    predicted = assert_same_predictions(run, NEW[columns].fillna({"dose": -99.9}), tmp_path)
    assert_allclose(predicted, run.predict(NEW[columns]))
