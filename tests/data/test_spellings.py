"""A date or number gives its true value, or a refusal that names the doubt."""

import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_new_rows
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.r_objects import read_r

DAYS = pd.date_range("2021-01-01", periods=60, freq="5D")
HOURS = pd.date_range("2021-01-01", periods=60, freq="31h")
SHUFFLED = DAYS[np.random.default_rng(0).permutation(60)]
AMOUNTS = [950, 1200, 24173, 310, 5549, 92681, 875, 11568]


def days(moments):
    return (pd.DatetimeIndex(moments) - pd.Timestamp(0)) / pd.Timedelta(days=1)


@pytest.fixture
def file(write):
    def file(cells, name="date", separator=","):
        frame = pd.DataFrame({name: list(cells), "target": np.arange(len(cells)) % 2})
        return write(frame.to_csv(index=False, sep=separator))

    return file


@pytest.fixture
def read(load, file):
    return lambda cells, name="date", separator=",", **keys: load(
        file(cells, name, separator), test=None, **keys
    ).train.x[:, 0]


@pytest.mark.parametrize(
    "spelling",
    ["%m.%d.%Y", "%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%d/%m/%y", "%d. %m. %Y", "%B %d, %y"],
)
def test_days(spelling, read):
    assert_array_equal(read(DAYS.strftime(spelling)), days(DAYS))


@pytest.mark.parametrize(
    "spelling",
    [
        *["%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d %H:%M", "%Y-%m-%d %H"],
        *["%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S +0000 %Y", "%d%b%Y:%H:%M:%S"],
        *["%d/%b/%Y:%H:%M:%S +0100", "%Y-%m-%d %H:%M:%S,123", "%d/%m/%Y %H.%M"],
    ],
)
def test_moments(spelling, read):
    assert_allclose(read(HOURS.strftime(spelling)), days(HOURS), rtol=1e-12)


@pytest.mark.parametrize("form", ["{0.year}年{0.month:02}月{0.day:02}日", "{0.day}.{0.month}.21"])
def test_days_in_any_order_of_rows(form, read):
    assert_array_equal(read([form.format(day) for day in SHUFFLED], "when"), days(SHUFFLED))


def test_months(read):
    months = pd.date_range("1998-01-01", periods=60, freq="MS")
    assert_array_equal(read(months.strftime("%b-%y")), days(months))


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.10", "1.3.11", "2.1.12", "1.10.12"],
        ["Jan-01", "Jan-15", "Feb-07", "Mar-30"],
        ["1:10", "1:20", "1:40"],
    ],
)
def test_what_only_looks_like_a_date_or_time(cells, load, file):
    assert load(file(cells * 10, "kind"), test=None).layout.described[0].role == "category"


def test_ends_of_months_with_the_year_first(read):
    ends = pd.date_range("2013-01-01", periods=100, freq="ME")
    assert_array_equal(read(ends.strftime("%y-%m-%d")), days(ends))


def test_the_place_of_the_year_is_not_guessed(read):
    with pytest.raises(InputError, match="line 2, column date: the year may be first or last"):
        read(SHUFFLED.strftime("%y-%m-%d"))


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("dob", 1955, 1994), ("dob", 1925, 1945), ("date", 1948, 2020), ("due", 2025, 2055)],
)
def test_two_digit_years(name, first, last, read):
    moments = pd.to_datetime([f"{year}-05-{13 + year % 9}" for year in range(first, last + 1)])
    assert_array_equal(read(moments.strftime("%d/%m/%y"), name), days(moments))


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%m.%d.%Y", "%d/%m/%y"])
def test_a_new_row_has_the_training_format(spelling, load, file):
    cells = DAYS.strftime(spelling)
    layout = load(file(cells), test=None).layout
    assert read_new_rows(file(cells[1:2]), layout).x[0, 0] == days(DAYS)[1]


@pytest.mark.parametrize("spelling", ["%H:%M", "%H:%M:%S", "%H.%M.%S", "%I:%M %p"])
def test_a_time_of_day_is_its_hour(spelling, read):
    times = pd.date_range("2021-01-01", periods=200, freq="7min")
    assert_allclose(read(times.strftime(spelling), "start"), np.arange(200) * 7 / 60)


@pytest.mark.parametrize(
    ("mark", "unit", "separator", "decimal"),
    [
        (".", " €", ",", "comma"),
        (".", " kg", ",", "comma"),
        (".", "", ",", "comma"),
        (",", "", ";", "point"),
    ],
)
def test_thousands_are_not_taken_for_decimals(mark, unit, separator, decimal, read):
    cells = [f"{amount:,}{unit}".replace(",", mark) for amount in AMOUNTS]
    with pytest.raises(InputError, match=r"line 3, column a: '1.200.*thousands.*data\.decimal"):
        read(cells, "a", separator)
    assert read(cells, "a", separator, decimal=decimal).tolist() == AMOUNTS


def test_new_rows_have_the_training_thousands(load, file):
    layout = load(file(["950 €", "1.200 €"] * 3, "a"), test=None, decimal="comma").layout
    assert read_new_rows(file(["24.173 €"], "a"), layout).x[0, 0] == 24173


@pytest.mark.parametrize(("mark", "separator"), [".,", ".\t", ",;"])
@pytest.mark.parametrize("unit", ["", " kg"])
def test_three_decimals_are_measurements(mark, separator, unit, read):
    numbers = [*np.random.default_rng(0).uniform(1, 900, 99).round(3), 500]
    cells = [f"{number:.3f}{unit}".replace(".", mark) for number in numbers]
    assert_allclose(read(cells, "a", separator), numbers)


@pytest.mark.parametrize("units", [("mW", "MW"), ("mPa", "MPa"), ("Mb", "MB")])
def test_letter_case_can_make_another_unit(units, read):
    with pytest.raises(InputError, match="one unit"):
        read([f"{n}.5 {units[n % 2]}" for n in range(30)], "a")


@pytest.mark.parametrize("units", [("Kg", "kg"), ("Miles", "mile"), ("ml", "mL"), ("MPG", "mpg")])
def test_letter_case_mostly_does_not(units, read):
    assert_array_equal(read([f"{n}.5 {units[n % 2]}" for n in range(30)], "a"), np.arange(30) + 0.5)


@pytest.mark.parametrize("gap", ["null bhp", "NA bhp", "bhp"])
def test_a_gap_may_have_the_unit(gap, read):
    assert_array_equal(read(["50.8 bhp", gap, "76 bhp", "81 bhp"], "a"), [50.8, np.nan, 76, 81])


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="changes the time zone")
def test_times_from_r_are_as_r_prints_them(load, run_r, tmp_path):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "America/New_York")
            time.tzset()
            run_r("""d <- data.frame(t = as.POSIXct("2021-03-01 08:30") + 0:39 * 5e4, target = 0:1)
                d$t[3] <- NA; write.csv(d, "t.csv", row.names = FALSE); saveRDS(d, "ct.rds")
                d$t <- strptime(format(d$t), "%Y-%m-%d %H:%M:%S"); saveRDS(d, "lt.rds")""")
            text, *others = (load(tmp_path / n, test=None) for n in ("t.csv", "ct.rds", "lt.rds"))
    finally:
        time.tzset()
    for other in others:
        assert_array_equal(other.train.x, text.train.x)


def test_a_workbook_s_numbers_are_in_no_doubt(load, tmp_path):
    numbers = [950, 1.201, 24.173, 310, 5.549, 875]
    pd.DataFrame({"a": numbers, "target": [0, 1] * 3}).to_excel(tmp_path / "t.xlsx", index=False)
    assert load(tmp_path / "t.xlsx", test=None).train.x[:, 0].tolist() == numbers


def test_long_integers_from_r_are_exact(run_r, tmp_path):
    codes = np.array([2**53 + 1, -(2**63), 7], "<i8")  # the lowest is bit64's NA
    codes.tofile(tmp_path / "codes")
    run_r("""x <- readBin("codes", "double", 3, endian = "little")
        saveRDS(structure(x, class = "integer64"), "t.rds")""")
    [table] = read_r((tmp_path / "t.rds").read_bytes(), Hints()).values()
    assert table.cells(0) == [2**53 + 1, None, 7]
