"""Labels that are pure noise score no better than chance, however the file is laid out."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_rel

import nnlab
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset
from nnlab.reports.comparison import comparison
from nnlab.reports.listing import summaries

CASES = 150  # independent labels; a case may have several rows


@st.composite
def noise_files(draw):
    """A table of noise with something in it that gives labels away, and how to save it."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    repeats = draw(st.sampled_from(["once", "copies", "subjects", "subjects and copies"]))
    case = np.arange(CASES).repeat(1 if repeats == "once" else random.integers(2, 5, CASES))
    x = random.normal(size=(CASES, draw(st.integers(2, 8))))[case]
    if "subjects" in repeats:
        x += 0.01 * random.normal(size=x.shape)
    table = pd.DataFrame(x.round(4)).add_prefix("v")
    header = "subjects" in repeats or draw(st.booleans())
    if "subjects" in repeats:
        name = draw(st.sampled_from(["subject_id", "PatientID", "customer"]))
        table.insert(0, name, draw(st.sampled_from([case + 100, [f"S{n}" for n in case]])))
    table["label"] = np.where(random.permutation(CASES) % 2, "fern", "moss")[case]
    if repeats == "subjects and copies":
        table = pd.concat([table, table.sample(frac=0.5, random_state=0)])
    if draw(st.booleans()):
        table = table.sort_values("label", kind="stable")
    if step := draw(st.sampled_from([0, 1, 3, 19])):
        counter = draw(st.integers(0, 5000)) + np.cumsum(random.integers(1, step + 1, len(table)))
        table.insert(draw(st.integers(0, 2)), draw(st.sampled_from(["Nr", "q", "seq"])), counter)
    if draw(st.booleans()):
        table = table.sample(frac=1, random_state=0)
    return table, header


@settings(max_examples=60)
@given(noise_files(), st.sampled_from([{"holdout": 0.3}, {"folds": 3, "repeats": 2}]))
def test_noise_scores_as_chance_does(tmp_path_factory, file, validation):
    (table, header), folder = file, tmp_path_factory.mktemp("noise")
    table.to_csv(folder / "noise.csv", header=header, index=False)
    config = {
        "data": {"path": str(folder / "noise.csv"), "test": 0.4},
        "validation": validation,
        "model": {"type": "svm", "C": 1000, "gamma": 2},  # it remembers all that it sees
    }
    report = nnlab.train(config, out=folder).report
    for part, share in (("test", 0.4), ("validation", 0.6 * validation.get("holdout", 1))):
        error = 0.55 / math.sqrt(CASES * share)  # above 0.5, as cases differ in their rows
        assert report[part]["accuracy"] < 0.5 + 3.3 * error
    assert report["train"]["accuracy"] > 0.75


def subjects(seed, count=40, rows=10):
    random, subject = np.random.default_rng(seed), np.arange(count).repeat(rows)
    x = random.normal(size=(count, 4))[subject] + 0.05 * random.normal(size=(len(subject), 4))
    labels = np.where(random.permutation(count) % 2, "fern", "moss")[subject]
    return pd.DataFrame(x).add_prefix("v").assign(subject=subject, label=labels)


@pytest.mark.parametrize(
    ("columns", "group"),
    [
        *(({name: lambda n: n}, name) for name in ("USUBJID", "patid", "PATNO", "case_no")),
        ({"subject_id": lambda n: 1 + n / 100}, "subject_id"),
        ({"sample": lambda n: [f"S{each:02}" for each in n]}, "sample"),
        ({"lesion_id": lambda n: n, "image_id": lambda n: np.arange(400) // 2}, "lesion_id"),
        ({"person_id": lambda n: np.arange(400) // 2, "family_id": lambda n: n}, "family_id"),
    ],
)
def test_the_id_that_would_leak_is_the_group_and_no_id_is_an_input(columns, group):
    table = subjects(0)
    subject = table.pop("subject")
    table = table.assign(**{name: spelt(subject) for name, spelt in columns.items()})
    layout = load_dataset(Data(path=table, target="label"), 0).layout
    assert (layout.group, layout.columns) == (group, ("v0", "v1", "v2", "v3"))


def test_what_an_experimenter_varies_in_even_steps_is_no_counter():
    flow = np.arange(100, 500, 10)
    table = pd.DataFrame({"flow": flow, "noise": np.sin(flow), "y": flow / 7 + 3 * np.cos(flow)})
    assert load_dataset(Data(path=table, target="y"), 0).layout.columns == ("flow", "noise")
    ranked = table.assign(y=np.sort(table["noise"]), noise=np.cos(flow))
    assert load_dataset(Data(path=ranked, target="y"), 0).layout.columns == ("noise",)


def test_subjects_of_a_given_test_set_that_training_knows_count_nowhere(tmp_path):
    table = subjects(1, count=80)
    known = table["subject"] < 50
    data = {"path": table[known][::2], "test": table[1::2]}
    runs = [
        nnlab.train({"data": data, "model": model}, out=tmp_path) for model in ("svm", "linear")
    ]
    test, headline = runs[0].report["test"], runs[0].report["headline"]
    assert (test["copies"], test["without_copies"]["n"]) == (250, 150)
    assert headline["verdict"] != "better"
    assert summaries(tmp_path)[1].test == headline["score"] < test["accuracy"]
    verdict = comparison([run.path for run in runs])[-1]
    new = table[~known][1::2]
    right = [(run.predict(new) == new["label"]).groupby(new["subject"]).sum() for run in runs]
    assert "Of 150 test rows" in verdict
    assert f"over 30 groups, p = {ttest_rel(*right).pvalue:.2g})" in verdict


def test_held_out_rows_of_one_class_rank_nothing_and_leave_the_class_shares(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 3))
    config = {"data": {"x": x, "y": np.arange(100) < 1, "test": "none"}, "model": "linear"}
    with pytest.raises(nnlab.InputError, match="all of class False"):
        nnlab.sweep(config | {"sweep": {"space": {"model.ridge": [1, 2]}}}, out=tmp_path)
    run = nnlab.train(config, out=tmp_path)
    assert run.probabilities(x)[:, 1].mean() == pytest.approx(0.01, rel=0.1)
    assert "validation rows are all of one class" in (run.path / "report.md").read_text("utf-8")


def test_a_counter_is_found_among_thousands_of_nameless_columns():
    x, y = np.random.default_rng(0).normal(size=(100, 1500)), np.arange(100) < 50
    assert load_dataset(Data(x=x, y=y), 0).layout.width == 1500
    x[:, 700] = np.arange(100)
    assert load_dataset(Data(x=x, y=y), 0).layout.width == 1499


@pytest.mark.parametrize("longest", [19, 1000])
@pytest.mark.parametrize("rows", [150, 450])
def test_a_shuffled_counter_with_long_steps_is_left_out_but_a_measurement_is_not(rows, longest):
    random = np.random.default_rng(0)
    even = np.cumsum(random.integers(1, longest + 1, rows))
    measured = np.sort(random.choice(10**7, rows, replace=False))  # it settles the class too
    table = pd.DataFrame({"q": even, "u": measured, "v": random.permutation(even)})
    table["label"] = np.where(np.arange(rows) < rows / 2, "fern", "moss")
    data = Data(path=table.sample(frac=1, random_state=0), target="label")
    assert load_dataset(data, 0).layout.columns == ("u", "v")


@pytest.mark.parametrize("target", ["class", "value"])
def test_a_shuffled_counter_with_long_steps_hides_no_copies(target):
    random, case = np.random.default_rng(0), np.arange(CASES).repeat(3)
    table = pd.DataFrame(random.normal(size=(CASES, 3))[case], columns=["u", "v", "y"])
    table["y"] = table["y"] > 0 if target == "class" else table["y"]
    table["q"] = np.cumsum(random.integers(1, 20, len(table)))
    data = Data(path=table.sample(frac=1, random_state=0), target="y")
    assert load_dataset(data, 0).layout.columns == ("u", "v")
