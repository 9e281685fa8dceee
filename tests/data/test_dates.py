import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nnlab.core.errors import InputError
from nnlab.data.new_rows import read_new_rows

DAYS = pd.date_range("2022-12-20", periods=200, freq="4D")
HOURS = pd.date_range("2024-03-28", periods=200, freq="67min")


def table(dates):
    return pd.DataFrame({"date": dates, "target": np.sin(np.arange(len(dates)))})


def expected(moments, *parts):
    days = (moments - pd.Timestamp(0)) / pd.Timedelta(days=1)
    calendar = {"month": moments.month - 1, "weekday": moments.day_of_week, "hour": moments.hour}
    return np.column_stack([days, *(calendar[part] for part in parts)])


@pytest.mark.parametrize(
    "spelling",
    [
        *[
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y%m%d",
            "%Y%m%dT000000",
            "%Y-%m-%d 00:00:00",
            "%Y-%m-%dT00:00:00.000Z",
        ],
        *["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y", "%d-%m-%Y"],
        *["%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y"],
    ],
)
def test_days_in_any_usual_spelling(spelling, load, write):
    dataset = load(write(table(DAYS.strftime(spelling)).to_csv(index=False)), test=None)
    assert_array_equal(dataset.train.x, expected(DAYS, "month", "weekday"))
    assert dataset.layout.columns == ("date", "date (month)", "date (weekday)")


@pytest.mark.parametrize(
    "dates",
    [
        HOURS,
        HOURS.tz_localize("Asia/Tokyo"),
        HOURS.strftime("%m/%d/%Y %I:%M %p"),
        HOURS.strftime("%Y-%m-%dT%H:%M:%S+09:00"),
        HOURS.to_pydatetime().tolist(),
        (HOURS - pd.Timestamp(0)).total_seconds(),
        (HOURS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
)
def test_times_of_day_are_as_the_clock_showed_them(dates, load):
    assert_allclose(load(table(dates), test=None).train.x, expected(HOURS, "hour"), rtol=1e-12)


def test_every_format_gives_the_same_dates(load, tmp_path, run_r):
    frame = table(HOURS).round({"target": 3})
    frame.loc[3, "date"] = None
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    run_r("""d <- read.csv("t.csv", na.strings = "")
        d$date <- as.POSIXct(d$date, tz = "America/New_York"); saveRDS(d, "t.rds")""")
    dataset = load(frame, test=None)
    for path in tmp_path.glob("t.*"):
        assert load(path, test=None).fingerprint == dataset.fingerprint
        assert_array_equal(read_new_rows(path, dataset.layout).x, dataset.train.x)


def test_day_and_month_are_not_guessed_between(load):
    firsts = pd.date_range("2020-01-01", periods=30, freq="MS")
    frame = table(firsts.strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match=r"row 2, column date: day and month.*data\.dates"):
        load(frame)
    dataset = load(frame, dates="day_first", test=None)
    assert_array_equal(dataset.train.x, expected(firsts, "month"))
    assert_array_equal(read_new_rows(frame[1:2], dataset.layout).x, dataset.train.x[1:2])
    with pytest.raises(InputError, match="day and month cannot be told apart"):
        read_new_rows(frame[1:2], load(table(DAYS)).layout)


@pytest.mark.parametrize(
    ("slip", "message"),
    [("01/13/2023", "in another order"), ("31/02/2023", "not a date"), ("soon", "not a date")],
)
def test_a_slip_is_refused_with_its_place(slip, message, load):
    with pytest.raises(InputError, match=f"row 201, column date.*{message}"):
        load(table([*DAYS.strftime("%d/%m/%Y"), slip]))


def in_zones(spelling, zones):
    moments = pd.date_range("2024-03-28", periods=200, freq="7min", tz="UTC")
    return [spelling(m.tz_convert(zones[k % len(zones)])) for k, m in enumerate(moments)]


@pytest.mark.parametrize(
    "spelling",
    [
        str,
        lambda moment: moment.to_pydatetime(),
        lambda moment: moment.isoformat().replace("+00:00", "Z"),
        lambda moment: moment.isoformat(timespec="minutes"),
        lambda moment: moment.strftime("%a, %d %b %Y %H:%M:%S %z"),
        lambda moment: moment.strftime("%a %b %d %H:%M:%S %z %Y"),
        lambda moment: moment.strftime("%m/%d/%Y %I:%M %p GMT%z"),
        lambda moment: moment.strftime("%Y-%m-%d %H:%M%z"),
    ],
)
def test_rows_from_several_zones_are_split_by_the_true_time(spelling, load):
    zones = ["Asia/Kolkata", "America/St_Johns", "UTC", "America/Los_Angeles"]
    frame = pd.DataFrame({"seen": in_zones(spelling, zones), "target": np.sqrt(np.arange(200))})
    dataset = load(frame)
    assert dataset.layout.time == "seen"
    assert dataset.train.y.max() < dataset.test.y.min()
    assert_allclose(np.diff(dataset.train.times) * 24 * 60, 7)


def test_a_file_sorted_by_local_clocks_is_split_by_the_true_time(load):
    seen = in_zones(str, ["Europe/Paris", "UTC"])
    frame = pd.DataFrame({"seen": seen, "target": np.sqrt(np.arange(200))}).sort_values("seen")
    dataset = load(frame)
    assert dataset.train.y.max() < dataset.test.y.min()


def test_one_zone_gives_the_same_data_set_as_none(load):
    dates = in_zones(str, ["Asia/Tokyo"])
    plain = [date.removesuffix("+09:00") for date in dates]
    assert load(table(dates)).fingerprint == load(table(plain)).fingerprint


def test_the_end_of_a_time_slot_is_no_zone(load):
    starts = pd.date_range("2024-03-28", periods=200, freq="h")
    slots = [f"{start:%Y-%m-%d %H:%M}-{(start.hour + 1) % 24:02}:00" for start in starts]
    assert load(table(slots)).fingerprint == load(table(starts)).fingerprint
