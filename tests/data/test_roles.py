"""What columns are taken for: numbers with units, counters, groups and times."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_labelled, read_new_rows

RANDOM = np.random.default_rng(0)
NOISE, SORTED = RANDOM.normal(size=120), np.repeat(["a", "b"], 60)
DAYS = pd.date_range("2024-01-01", periods=120)


def frame(**columns):
    return pd.DataFrame({**columns, "noise": NOISE, "label": SORTED})


def column(*cells, separator=","):
    rows = [f'"{cell}"{separator}{"ab"[k % 2]}' for k, cell in enumerate(cells)]
    return "\n".join([f"v{separator}label", *rows])


@pytest.mark.parametrize(
    ("cells", "separator", "expected", "unit"),
    [
        (["$1,200", "$35.50", "-$4", "($7)"], ",", [1200, 35.5, -4, -7], "$"),
        (["1.234,50 €", "1.200 €", "3,5 €"], ";", [1234.5, 1200, 3.5], "€"),
        (["1\xa0234,5", "12", "−3"], ";", [1234.5, 12, -3], ""),
        (["1'234.5", "1,23,456", "0.5"], "\t", [1234.5, 123456, 0.5], ""),
        (["1,250", "2,500"], ";", [1.25, 2.5], ""),
        (["1,250", "945"], ",", [1250, 945], ""),
        (["12%", "7.5 %", "-"], ",", [12, 7.5, np.nan], "%"),
        (["1 day", "3 days", "4 Days"], ",", [1, 3, 4], "day"),
        (["50 m2", "64 m2", "#DIV/0!"], ",", [50, 64, np.nan], "m2"),
    ],
)
def test_numbers_as_people_write_them(cells, separator, expected, unit, load, write):
    dataset = load(write(column(*cells, separator=separator)), test=None)
    assert_array_equal(dataset.train.x[:, 0], expected)
    assert dataset.layout.described[0].unit == unit


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["0", "1", "2", "3+"],
        ["2019-20", "2020-21"],
        ["1.2.10", "1.3.11"],
        ["0", "0.5", "1", "2", "3", "4", "5", "some", "some", "some"],
    ],
)
def test_kinds_that_look_like_numbers_or_dates(cells, load, write):
    assert set(load(write(column(*cells)), test=None).layout.categories[0]) == set(cells)


def test_a_second_unit_is_refused_in_training_and_in_prediction(load, write):
    kilograms = [f"{k}kg" for k in range(20)]
    with pytest.raises(InputError, match="line 22, column v: '500g' is in g.*is in kg"):  # noqa: RUF043
        load(write(column(*kilograms, "500g")), test=None)
    layout = load(write(column(*kilograms)), test=None).layout
    assert read_new_rows(write("v\n3 KG\n4\n"), layout).x.tolist() == [[3], [4]]
    with pytest.raises(InputError, match="'7 lb' is in lb"):
        read_new_rows(write("v\n7 lb\n"), layout)


def test_fractions_are_not_taken_for_percentages(load, write):
    layout = load(write(column("12%", "40%")), test=None).layout
    with pytest.raises(InputError, match="fractions or percentages"):
        read_new_rows([[0.12], [0.4]], layout)


def test_the_training_file_settles_the_decimal_mark(load, write):
    layout = load(write("a;b;label\n1.071;2,5;u\n945;3,5;v\n"), test=None).layout
    assert read_new_rows(write("a;b\n1.200;3\n"), layout).x.tolist() == [[1200, 3]]


def test_other_spellings_of_a_gap(load, write):
    path = write("a,zone,label\n-99,NA,u\n1,EU,v\n2,-99,u\n3,EU,-99\n")
    dataset = load(path, missing=["", "-99"], test=None)
    assert dataset.layout.categories == {1: ("EU", "NA")}
    assert_array_equal(dataset.train.x, [[np.nan, 1], [1, 0], [2, np.nan]])
    assert_array_equal(read_new_rows(path, dataset.layout).x[:3], dataset.train.x)


def test_a_level_called_na_needs_no_quotes_in_a_file_that_has_none(load, write):
    layout = load(write('a,zone,label\n1,"NA",u\n2,"EU",v\n3,NA,u\n'), test=None).layout
    assert read_new_rows(write("a,zone\n1,NA\n"), layout).x.tolist() == [[1, 1]]
    assert_array_equal(read_new_rows(write('a,zone\n1,NA\n1,"NA"\n'), layout).x[:, 1], [np.nan, 1])


@pytest.mark.parametrize(
    "counter",
    [
        np.arange(120),
        np.arange(120)[::-1] * 10,
        np.sort(RANDOM.choice(400, 120, replace=False)) + 1000,
        np.r_[1001:1061, 5001:5061],
        RANDOM.permutation(120),
        np.where(np.arange(120) % 9, np.arange(120), np.nan),
        [f"{k:04}" for k in range(120)],
    ],
)
def test_a_counter_is_no_input(counter, load):
    assert load(frame(depth=counter)).layout.columns == ("noise",)
    assert load(frame(depth=counter), numeric="depth").layout.columns == ("depth", "noise")


@pytest.mark.parametrize(
    "columns",
    [
        {"age": np.sort(RANDOM.integers(18, 90, 120))},
        {"price": np.sort(RANDOM.choice(10**5, 120, replace=False))},
        {"mass": np.sort(RANDOM.normal(size=120))},
        {"Year": np.arange(1900, 2020)},
    ],
)
def test_a_measurement_that_the_file_is_sorted_by_stays(columns, load):
    assert load(frame(**columns)).layout.columns == (*columns, "noise")


def test_a_counter_that_was_copied_with_its_row_is_no_input(load):
    table = frame(n=np.arange(120))
    for copied in (pd.concat([table] * 3), table.loc[table.index.repeat(3)]):
        assert load(copied).layout.columns == ("noise",)


def test_what_an_experiment_varies_stays(load):
    x = np.arange(1, 21)
    assert load(x=x, y=x > 10).layout.width == 1
    assert (
        load(pd.DataFrame({"dose": x, "z": NOISE[:20], "target": NOISE[20:40]})).layout.width == 2
    )


@pytest.mark.parametrize("name", ["subject_id", "PatientID", "Participant", "id", "user"])
@pytest.mark.parametrize("spelling", ["{}", "P{:02}"])
def test_a_repeated_identifier_is_the_group(name, spelling, load, write):
    who = np.array([spelling.format(k // 6) for k in range(120)])
    dataset = load(write(frame(**{name: who}).to_csv(index=False)))
    assert (dataset.layout.columns, dataset.layout.group) == (("noise",), name)
    assert not set(who[dataset.train.sources - 2]) & set(who[dataset.test.sources - 2])
    assert any(f"keep the rows of each {name} together" in note for note in dataset.notes)


def test_the_group_can_be_chosen_or_switched_off(load):
    table = frame(site=np.arange(120) // 10, class_id=np.arange(120) % 3, pid=np.arange(120) // 4)
    assert load(table).layout.columns == ("site", "class_id", "noise")
    assert load(table, drop="pid").layout.group == "pid"
    assert load(table, group=None).train.groups is None
    chosen = load(table, group="site", test=table[:30])
    assert "site" not in chosen.layout.columns
    assert (len(set(chosen.train.groups)), len(set(chosen.test.groups))) == (12, 3)


@pytest.mark.parametrize(
    ("name", "days", "forward"),
    [
        ("when", DAYS, True),
        ("when", DAYS[::-1], True),
        ("when", np.tile(DAYS[:40], 3), True),
        ("visit_date", RANDOM.permutation(DAYS), True),
        ("expiry", RANDOM.permutation(DAYS), False),
        ("birth_date", DAYS, False),
    ],
)
def test_the_rows_date_makes_splits_run_forward(name, days, forward, load):
    table = frame(**{name: days}).assign(label=NOISE > 0)
    dataset = load(table)
    assert (dataset.train.x[:, 0].max() < dataset.test.x[:, 0].min()) == forward
    assert (dataset.train.times is not None) == forward
    assert (load(table, drop=name).train.times is not None) == forward
    assert load(table, time=None).train.times is None


def test_any_number_can_be_the_time_and_unused_rows_are_counted(load):
    table = frame(year=np.tile(np.arange(2001, 2011), 12), patient=np.arange(120) // 10)
    dataset = load(table, time="year")
    assert dataset.train.times.max() < dataset.test.times.min()
    unused = 120 - len(dataset.train) - len(dataset.test)
    assert any(f"leaves {unused} rows unused" in note for note in dataset.notes)


def test_a_file_without_a_header_goes_by_the_training_file(load, write):
    table = frame(n=np.arange(120), size=NOISE**2)
    layout = load(write(table.to_csv(index=False, header=False))).layout
    for line in ("7,1.5,2.5,a", "7,1.5,2.5", "1.5,2.5"):
        assert read_new_rows(write(line), layout).x.tolist() == [[1.5, 2.5]]
    assert read_labelled(write("7,1.5,2.5,b"), layout).y.tolist() == [1]
    with pytest.raises(InputError, match="column 1 does not look like V1"):
        read_new_rows(write("1.5,2.5,0"), layout)


def test_784_columns_are_images_only_if_they_look_so(load, digits):
    pixels, y = digits[0][:100], digits[1][:100]
    spectra = np.abs(np.cumsum(RANDOM.normal(size=(100, 784)), axis=1))
    assert load(x=pixels, y=y).layout.image == load(x=pixels / 255, y=y).layout.image == (1, 28, 28)
    for table in (spectra, RANDOM.poisson(3, (100, 784)), RANDOM.random((100, 3072))):
        assert load(x=table, y=y).layout.image is None


SUBJECT = np.arange(240) // 6 + 1
CLASS_OF = np.random.default_rng(1).integers(2, size=41)


@pytest.mark.parametrize(
    ("who", "label"),
    [
        (SUBJECT, CLASS_OF[SUBJECT]),
        (SUBJECT, SUBJECT > 20),
        (SHUFFLED := np.random.default_rng(2).permutation(SUBJECT) + 100, CLASS_OF[SHUFFLED - 100]),
    ],
    ids=["in turn", "sorted by class", "shuffled"],
)
def test_a_subjects_number_needs_no_name(who, label, load, write):
    table = pd.DataFrame({"a": who, "b": np.tile(NOISE, 2) + who % 7, "c": 1 * label})
    path = write(table.to_csv(index=False, header=False))
    dataset = load(path, target="V3")
    assert (dataset.layout.columns, dataset.layout.group) == (("V2",), "V1")
    assert not set(who[dataset.train.sources - 1]) & set(who[dataset.test.sources - 1])
    assert load(path, target="V3", numeric="V1").layout.width == 2


@pytest.mark.parametrize(
    "label",
    [SUBJECT > 20, SUBJECT // 10, SUBJECT == 9, SUBJECT, RANDOM.integers(2, size=240)],
    ids=["threshold", "bands", "one value", "the class's own code", "no link"],
)
def test_a_measurement_that_settles_the_class_stays(label, load):
    table = pd.DataFrame({"v": SUBJECT + 17, "noise": RANDOM.normal(size=240), "label": 1 * label})
    assert load(table, task="classification").layout.columns == ("v", "noise")


def test_the_decimal_mark_holds_for_targets_that_are_given_apart(load):
    amounts = ["1.250", "2.500", "3.750"]
    train = load(x=amounts, y=amounts, decimal="comma", task="regression", test=None).train
    assert train.x.tolist() == train.y.tolist() == [[1250], [2500], [3750]]
