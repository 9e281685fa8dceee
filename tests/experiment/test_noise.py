"""Labels that are pure noise score no better than chance, however the file is laid out."""

import math

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import nnlab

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
    if step := draw(st.sampled_from([0, 1, 3])):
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
