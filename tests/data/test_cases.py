"""Small invented files, each with a fault that real ones have, through the commands."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import nnlab
from nnlab.cli.main import main
from nnlab.core.errors import InputError

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def case(tmp_path, monkeypatch):
    def enter(name):
        monkeypatch.chdir(shutil.copytree(CASES / name, tmp_path / name))

    return enter


def command(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def predicted(file):
    return [row[0] for row in csv.reader(command(f"predict latest {file}").stdout.splitlines())][1:]


def trained(data, model="svm", **keys):
    return nnlab.train({"data": data, "model": model, **keys})


@pytest.mark.parametrize(
    "file",
    [
        "duplicates-leak/copies.csv",
        "subjects/subjects.csv",
        "rownumber-kept/sorted.csv",
        "rownumber-kept/sorted.data",
    ],
)
def test_noise_scores_near_chance(file, tmp_path):
    configs = ({"data": CASES / file, "model": "svm", "seed": seed} for seed in range(5))
    scores = [nnlab.train(config, tmp_path).report["test"]["accuracy"] for config in configs]
    assert np.mean(scores) < 0.7


def test_the_score_on_dated_rows_foretells_the_future(case):
    case("dates")
    run = trained("panel.csv")
    future = json.loads(command("evaluate latest panel_future.csv --json").stdout)
    assert run.report["test"]["r2"] < 0
    assert future["r2"] < 0
    assert any("run forward in date" in note for note in run.report["notes"])


@pytest.mark.parametrize("file", ["daily.csv", "thrice.csv", "daily.rds"])
def test_dates_give_the_same_inputs_from_any_file(file, case):
    case("dates")
    run = trained({"path": file, "target": "sales"}, "linear")
    assert run.predictor.layout.columns == ("day", "noise", "day (weekday)")
    assert run.predict("new.csv") == pytest.approx([40], abs=1)


@pytest.mark.parametrize(
    ("name", "file", "expected"),
    [
        ("header-numeric-at-predict", "new.csv", [4, 6]),
        ("shift-headerless-predict", "new.data", [10, 20]),
    ],
)
def test_new_rows_are_read_as_the_training_file_was(name, file, expected, case):
    case(name)
    command("train c.yaml")
    assert list(map(float, predicted(file))) == pytest.approx(expected, abs=0.2)


def test_a_blank_row_gets_an_empty_prediction(case):
    case("blank-rows")
    run = trained("train.csv")
    assert predicted("new.csv") == ["", "b", "b", "a"]
    assert run.predict("new.csv").tolist() == [None, "b", "b", "a"]
    assert np.isnan(run.probabilities("new.csv")).all(axis=1).tolist() == [
        True,
        False,
        False,
        False,
    ]


def test_a_blank_column_is_refused(case):
    case("empty-column-at-predict")
    command("train c.yaml")
    assert "column flow is blank" in command("predict latest new.csv", status=2).stderr


def test_signed_labels_are_written_as_spelt(case):
    case("signed-labels")
    trained("signs.csv")
    assert set(predicted("signs.csv")) == {"+ve", "-ve"}


def test_a_total_is_left_out(case):
    case("total-row")
    report = nnlab.train("c.yaml").report
    assert report["test"]["r2"] > 0.98
    assert any("Line 42" in note and "totals" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("file", "target", "rows", "columns", "classes"),
    [
        ("labels-merged/codes.csv", None, 45, "size", ("4.1", "4.10", "5.2")),
        ("header-repeated/joined.csv", None, 30, "legs,wings", (0, 1)),
        ("units-become-categories/carts.csv", None, 40, "load,use,age", ()),
        ("escaped-quotes/esc.tsv", None, 60, "a,t", ("u", "v")),
        ("escaped-quotes/esc.txt", None, 60, "a,t", ("u", "v")),
        ("score-as-classes/marks.csv", "mark", 200, "hours", ()),
        ("codes-refused/passes.csv", None, 40, "size", ("in", "out")),
        ("codes-refused/answers.csv", None, 40, "member,size", ("in", "out")),
        ("spaces-and-tab/carts.data", "V1", 40, "V2,V3", ()),
        ("missing-target/pay.csv", None, 37, "years", ()),
        ("windows-1252/temps.csv", None, 40, "Temp (°C)", ("dry", "wet")),
        ("compression/bz6.rda", None, 60, "a", ("u", "v")),
        ("compression/zstd.rds", None, 60, "a", ("u", "v")),
        ("other-formats/savetxt.txt", None, 40, "a,b", (0, 1)),
        ("other-formats/tiny.arff", None, 40, "w,h", ("flat", "round")),
        ("other-formats/tiny.libsvm", None, 40, "x1,x2,x3", ("-1", "+1")),
        ("other-formats/tiny.mat", None, 40, "", (0, 1)),
    ],
)
def test_what_is_read(file, target, rows, columns, classes, load):
    dataset = load(CASES / file, target=target, test=None)
    layout = dataset.layout
    assert (len(dataset.train), ",".join(layout.columns), layout.classes) == (
        rows,
        columns,
        classes,
    )


@pytest.mark.parametrize(
    ("file", "row", "expected"),
    [
        ("units-become-categories/carts.csv", 0, [19, 26.4, 0.26]),
        ("other-formats/tiny.libsvm", 4, [-0.08, 0, 1]),
        ("other-formats/tiny.arff", 0, [-1.03, -0.45]),
    ],
)
def test_values(file, row, expected, load):
    assert_array_equal(load(CASES / file, test=None).train.x[row], expected)


def test_levels_and_gaps(load):
    def levels(file, **keys):
        return [*load(CASES / file, test=None, **keys).layout.categories.values()]

    assert levels("escaped-quotes/esc.txt") == [('3" disk', '5" disk')]
    assert levels("codes-refused/answers.csv") == [("1. Yes", "2. No")]
    assert "NA" in levels("na-is-a-category/zones.csv")[0]
    assert "NA" not in levels("na-is-a-category/zones.csv", missing=["NA"])[0]
    assert np.isnan(load(CASES / "spss-missing/poll.rds", test=None).train.x).sum() == 8
    assert "3 rows are left out" in " ".join(load(CASES / "missing-target/pay.csv").notes)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("first-row-dropped/rows.data", "line 1 has 2 cells"),
        ("thousands-point/flats.csv", "line 2, column rent: '1.071' may or may not be thousands"),
        ("target-last-category/huts.csv", "(?s)Which column.*target: price"),
        ("bad-suggestion/notes.rdata", "x: notes\n    y: topic$"),
    ],
)
def test_what_is_refused(file, message, load):
    with pytest.raises(InputError, match=message):
        load(CASES / file)


def test_the_remedies_work(load):
    assert load(CASES / "bad-suggestion/notes.rdata", x="notes", y="topic").layout.width == 10
    for mark, rent in [("comma", 1071), ("point", 1.071)]:
        assert load(CASES / "thousands-point/flats.csv", decimal=mark, test=None).train.x[0] == rent
