"""Each row keeps its label, its id and its place: none is dropped or paired by a guess."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_labelled, read_new_rows

AGES = np.random.default_rng(0).integers(18, 80, 30)
SHUFFLED = np.random.default_rng(1).permutation(30)
FILES = [f"img_{row}.png" for row in range(30)]
PEOPLE = "name,age,bmi,sex,y\n" + "".join(
    f"p{row},{age},{age / 3:.1f},{'FM'[row % 2]},{age}.5\n" for row, age in enumerate(AGES)
)
KNOWN = "Bob,20,20,M\nCy,30,30,M\nDi,40,25,M\nEd,50,22,M\n"


@pytest.fixture
def layout(load, write):
    return load(write(PEOPLE, "people.csv"), test=None).layout


@pytest.fixture
def joined(load, write):
    def joined(x_keys, y_keys, **settings):
        x = pd.DataFrame({**x_keys, "age": AGES})
        y = pd.DataFrame({**y_keys, "cost": AGES + 0.5}).iloc[SHUFFLED]
        x, y = (write(f.to_csv(index=False), name) for f, name in ((x, "x.csv"), (y, "y.csv")))
        return load(x=str(x), y=str(y), test=None, **settings).train

    return joined


def sheet(rows, number_format="General"):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = number_format
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("settings", [{}, {"target": "cost"}])
@pytest.mark.parametrize(
    ("x_keys", "y_keys"),
    [
        ({"filename": FILES}, {"filename": FILES}),
        ({"picture": FILES}, {"file": FILES}),
        ({"key": range(30)}, {"key": range(30)}),
        ({"id": range(30)}, {"sample_id": range(30)}),
        ({"": range(30)}, {"": range(30)}),
        ({"": range(30), "name": FILES}, {"": np.argsort(SHUFFLED), "name": FILES}),
    ],
)
def test_labels_follow_any_shared_key(x_keys, y_keys, settings, joined):
    rows = joined(x_keys, y_keys, **settings)
    assert rows.y.tolist() == (rows.x + 0.5).tolist()


def test_keys_that_do_not_settle_the_pairs_are_refused(joined):
    with pytest.raises(InputError, match=r"line 2, column picture: .* has no row with this value"):
        joined({"picture": FILES}, {"file": ["other.png", *FILES[1:]]})
    with pytest.raises(InputError, match="more than one way"):
        joined({"id": range(30), "name": FILES}, {"id": SHUFFLED, "name": FILES})
    with pytest.raises(InputError, match="more than one way"):
        joined({"": range(30)}, {"id": range(30)})


def test_a_target_is_no_key(joined):
    rows = joined({"id": range(30)}, {"rank": range(30)}, target="rank")
    assert rows.y[:, 0].tolist() == SHUFFLED.tolist()


def test_a_first_row_with_only_a_name_is_no_title(layout, write):
    rows = read_new_rows(write("Ann,,,\n" + KNOWN), layout, ["V1"])
    assert rows.kept["V1"] == ["Ann", "Bob", "Cy", "Di", "Ed"]
    assert len(rows.x) == 5


@pytest.mark.parametrize(
    ("body", "empty"),
    [
        ("unit,years,kg/m2,\n" + KNOWN, 0),
        ('"unit",years,kg/m2,\n' + KNOWN, 0),
        (KNOWN + "Ann Lee,,,\n", 4),
        (KNOWN + "Ann Lee\n", 4),
        (KNOWN + "Sum,30,30,\n", 4),
        (KNOWN + "Men Total,140,97,\nFay,30,30,F\n", 4),
        (KNOWN + "\nSource: ONS, 2020, table 3, men\n", 4),
    ],
)
def test_a_row_that_is_no_data_keeps_its_place_and_its_id(body, empty, layout, write):
    rows = read_new_rows(write("name,age,bmi,sex\n" + body), layout, ["name"])
    names = [line.split(",")[0].strip('"') for line in body.splitlines() if line]
    assert rows.kept["name"] == names
    assert rows.is_data.tolist() == [row != empty for row in range(len(names))]


def test_a_first_row_with_a_known_category_holds_no_units(layout, write):
    with pytest.raises(InputError, match="line 2, column age: 'unknown' is not a number"):
        read_new_rows(write("name,age,bmi,sex\nAnn,unknown,,F\n" + KNOWN), layout)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", object])
def test_long_ids_are_kept_exactly(dtype, load, tmp_path):
    ids = [1541815603606036481, 1541815603606036483]
    frame = pd.DataFrame({"id": pd.Series(ids, dtype=dtype), "speed": [4.5, 7]})
    frame.to_parquet(tmp_path / "new.parquet")
    for source in (frame, frame.set_index("id"), tmp_path / "new.parquet"):
        assert read_new_rows(source, load("cars").layout, ["id"]).kept["id"] == ids


def test_a_sheet_keeps_sixteen_digits(load, write):
    path = write(sheet([["id", "speed"], [1541815603606031, 4]]), "new.xlsx")
    assert read_new_rows(path, load("cars").layout, ["id"]).kept["id"] == ["1541815603606031"]


def test_percentages_without_their_sign(load, write):
    layout = load(write("rate,y\n10%,1.5%\n80%,2.5%\n130%,4.5%\n"), test=None).layout
    for text in ("rate\n50%\n120%\n", "rate\n50\n120\n"):
        assert read_new_rows(write(text), layout).x.tolist() == [[50], [120]]
    shown = write(sheet([["rate"], [1.5], [1.2]], '0.0"%"'), "new.xlsx")
    for source in (shown, pd.DataFrame({"rate": [0.5, 1.2]})):
        with pytest.raises(InputError, match="rate may hold fractions or percentages"):
            read_new_rows(source, layout)
    with pytest.raises(InputError, match="y may hold fractions or percentages"):
        read_labelled(write(sheet([["y", "rate"], [0.015, "10%"]], "0.000"), "new.xlsx"), layout)
    shown = write(sheet([["y", "rate"], [0.015, "10%"]], "0%"), "new.xlsx")
    assert read_labelled(shown, layout).y.tolist() == [[1.5]]


def test_a_named_index_is_a_column(load, tmp_path):
    days = pd.date_range("2021-01-01", periods=30, name="date")
    frame = pd.DataFrame({"age": AGES, "y": AGES + 0.5}, index=days)
    frame.to_parquet(tmp_path / "days.parquet")
    for source in (frame, tmp_path / "days.parquet"):
        assert load(source).layout.time == "date"
    assert load(x=frame[["age"]], y=frame[["y"]]).layout.targets == ("y",)
    nameless = load(x=AGES, y=AGES + 0.5).layout
    assert read_new_rows(frame[["age"]], nameless).x[:, 0].tolist() == AGES.tolist()


def test_subtotals_and_totals_by_any_name_are_left_out(load, write):
    def block(name):
        return "".join(f"{name},{k},{100 + 3 * k}\n" for k in range(10))

    for body in (
        f"{block('N')}N Total,45,1135\n{block('S')}S Total,45,1135\nGrand Total,90,2270\n",
        f"{block('N')}{block('S')}World,90,2270\n",
        f"{block('Total Care')}{block('S')}",
    ):
        dataset = load(write("region,x,y\n" + body), test=None, task="regression")
        assert dataset.train.y[:, 0].tolist() == [100 + 3 * k for k in range(10)] * 2


def test_a_repeated_name_is_refused_if_it_is_ambiguous(layout, load, write):
    with pytest.raises(InputError, match="columns 1 and 4 differ, and either may be age"):
        read_new_rows(write("age,bmi,sex,age\n20,21,M,70\n"), layout)
    assert read_new_rows(write("age,bmi,sex,age\n20,21,M,20\n"), layout).x.tolist() == [[20, 21, 1]]
    twice = load(write("a,a,y\n1,2,0.5\n4,3,1.5\n2,2,3.5\n"), test=None).layout
    assert read_new_rows(write("a,a\n5,6\n"), twice).x.tolist() == [[5, 6]]


@pytest.mark.parametrize("footer", ["Source: ONS, 2020, table 3", "From the ONS, 2020, 3, 4"])
def test_a_footer_with_commas_is_no_row(footer, load, write):
    dataset = load(write(f"a,b,y\n1,2,0.5\n4,3,1.5\n2,2,3.5\n\n{footer}\n"), test=None)
    assert dataset.train.x.tolist() == [[1, 2], [4, 3], [2, 2]]
    assert "it is a note" in dataset.notes[0]


def test_a_row_with_a_colon_is_no_footer_if_the_table_goes_on(layout, write):
    text = "name,age,bmi,sex\nBob,20,20,M\n\nDr: Ann,30,30,F\nCy,40,30,M\n"
    assert read_new_rows(write(text), layout).x[:, 0].tolist() == [20, 30, 40]


def test_thousands_are_read_as_in_training(load, write):
    layout = load(write('rent,y\n"1,200.5",0.5\n"2,400.5",1.5\n"3,100.5",2.5\n'), test=None).layout
    assert read_new_rows(write("rent;z\n1,200;3\n"), layout).x.tolist() == [[1200]]


def test_a_row_of_gaps_is_never_predicted_in_silence(load, write, caplog):
    layout = load(write("kind,size,y\na,1.5,2.5\nb,2.5,3.5\na,4,1.5\n"), test=None).layout
    rows = read_new_rows(write("kind,size\n,-\na,1\nNA,NA\nb,3\n"), layout)
    assert rows.is_data.tolist() == [False, True, True, True]
    assert "gets an empty prediction (line 2)" in caplog.text
    assert "the prediction for an average one (line 4)" in caplog.text
