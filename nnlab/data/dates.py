"""Dates in their usual spellings, as days since 1970, and the calendar inputs that they give.

A time of day is taken as the clock showed it: a time zone is ignored.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, is_gap
from nnlab.data.table import Table

DAY = 86_400
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAYS = (
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?|{_YEAR}[-/]\d\d|\d\d?/{_YEAR}|{_YEAR}\d{{4}}(?=T)",
    rf"(?P<first>\d\d?)(?P<mark>[-/]|\.(?=\d\d\.|\d\.\d{{4}}))(?P<second>\d\d?)(?P=mark)(?:{_YEAR}|\d\d)",
    rf"{_NTH}[-/ ]?{_MONTH},?[-/ ]?(?:{_YEAR}|\d\d)|{_YEAR}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?",
    rf"{_MONTH}[-/ ](?:{_NTH},?[-/ ])?{_YEAR}",
)
_MOMENT = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?(?P<day>{'|'.join(_DAYS)})"
    r"(?:(?:T|,? +)(?P<hour>[01]?\d|2[0-4])(?::|(?<=T\d\d))(?P<minute>[0-5]\d)"
    r"(?::?(?P<seconds>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:[a-z]{1,4})? ?(?:[-+]\d\d:?(?:\d\d)?)?)?",
    re.IGNORECASE,
)
_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?\n)*+")
_EPOCH = datetime(1970, 1, 1)
_SPREADSHEET_EPOCH = -25_569  # its day 0


class Cycle(NamedTuple):
    days: float
    levels: tuple[str, ...]
    level_of: Callable[[Array], Array]  # from whole seconds since 1970


CALENDAR = {
    "month": Cycle(
        365.25,
        ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
        lambda seconds: seconds.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12,
    ),
    "weekday": Cycle(
        7,
        ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
        lambda seconds: (seconds // DAY + 3) % 7,
    ),
    "hour": Cycle(1, tuple(map(str, range(24))), lambda seconds: seconds % DAY // 3600),
}


def calendar_levels(days: Array, part: str) -> Array:
    seconds = np.round(np.nan_to_num(days) * DAY).astype(np.int64)
    return np.where(np.isnan(days), np.nan, CALENDAR[part].level_of(seconds))


def calendar_parts(days: Array) -> tuple[str, ...]:
    """The cycles that the dates go through more than once, and finely enough to show a pattern."""
    days = np.unique(days[~np.isnan(days)])
    if len(days) < 2:
        return ()
    span, step = days[-1] - days[0], np.median(np.diff(days))
    return tuple(
        part
        for part, cycle in CALENDAR.items()
        if span >= 1.5 * cycle.days and step <= 0.6 * cycle.days
    )


def spelt(days: float) -> str:
    return str(np.datetime64(round(days * DAY), "s")).removesuffix("T00:00:00").replace("T", " ")


def is_date(word: str) -> bool:
    return bool(_MOMENT.fullmatch(word))


def are_dates(words: Sequence[Label]) -> bool:
    """Whether nearly all are dates. The rest are then slips, to be refused with their place."""
    matches = [_MOMENT.fullmatch(str(word)) for word in words if not is_gap(word)]
    found = [match for match in matches if match]
    if not found or len(found) < 0.75 * len(matches):
        return False
    if _as_iso([match.string for match in found]) is not None:
        return True
    # 2019-20 is a season, and 12-34-56 a code.
    valid = sum(_day(match["day"], False) is not None for match in found[:50])
    return valid > 0.9 * len(found[:50])


def days_from_numbers(numbers: Array) -> Array | None:
    """Dates written as 20240131, as a spreadsheet's day numbers, or in Unix time."""
    known = numbers[~np.isnan(numbers)]
    low, high = (known.min(), known.max()) if len(known) else (20_000, 20_000)
    if 10_000 <= low <= high < 70_000:
        return numbers + _SPREADSHEET_EPOCH
    if 16e6 < low <= high < 23e6:
        distinct, index = np.unique(np.nan_to_num(numbers, nan=low), return_inverse=True)
        days = _as_iso(
            [f"{n // 10_000}-{n // 100 % 100:02}-{n % 100:02}" for n in map(int, distinct)]
        )
        return None if days is None else np.where(np.isnan(numbers), np.nan, days[index])
    for per_second in (1, 1000):
        if 3e8 < low / per_second <= high / per_second < 4e9:
            return numbers / (per_second * DAY)
    return None


def day_comes_first(table: Table, column: int) -> bool | None:
    """What the column itself shows of dates such as 01/02/2024."""
    words = table.distinct(column)[0] if column in table.levels else []
    shown: dict[bool, Label] = {}
    for word in words if _as_iso(words[:1000]) is None else []:
        if (match := _MOMENT.fullmatch(str(word))) and match["first"]:
            if int(match["first"]) > 12 or match["mark"] == ".":
                shown.setdefault(True, word)
            elif int(match["second"]) > 12:
                shown.setdefault(False, word)
    if len(shown) == 2:
        earlier, later = shown.values()
        raise InputError(
            f"{table.place_of(later, column)}: {later} has day and month in another order than "
            f"{earlier}. Write all the dates alike, best as 2024-01-31."
        )
    return next(iter(shown), None)


def read_dates(table: Table, column: int, described: Column, remedy: str) -> Array:
    """A column as days since 1970. `remedy` is for a cell that is no date."""
    words, index = table.distinct(column)
    days = _as_iso(words)
    if days is None and all(as_number(word) is not None for word in words):
        days = days_from_numbers(np.array([as_number(word) for word in words], np.float64))
    if days is None:
        shown = day_comes_first(table, column)
        day_first = described.day_first if shown is None else shown
        days = np.full(len(words), np.nan)
        for number, word in enumerate(words):
            try:
                days[number] = np.nan if is_gap(word) else _moment(str(word), day_first, remedy)
            except InputError as error:
                raise InputError(f"{table.place_of(word, column)}: {error}") from None
    return np.append(days, np.nan)[index]


def as_in_r(words: Sequence[Label]) -> Array | None:
    """R's numbers for typed dates: days, or seconds where they have a time of day."""
    days = _as_iso(words)
    return days if days is None or not (days % 1).any() else np.round(days * DAY)


def _as_iso(words: Sequence[Label]) -> Array | None:
    """The quick way, for the commonest spelling."""
    if _ISO.fullmatch("\n".join([*map(str, words), ""])):
        with suppress(ValueError):
            return np.array(words, "datetime64[s]").astype(np.int64) / DAY
    return None


def _moment(word: str, day_first: bool | None, remedy: str) -> float:
    match = _MOMENT.fullmatch(word)
    day = _day(match["day"], bool(day_first and match["first"])) if match else None
    if match is None or day is None:
        raise InputError(f"{word!r} is not a date. Write it as 2024-01-31. {remedy}")
    if day_first is None and match["first"] and int(match["first"]) != int(match["second"]):
        raise InputError(
            f"day and month cannot be told apart in {word}, nor in the other dates. Write them as "
            "2024-01-31 or, to train on this file, set data.dates to day_first or month_first."
        )
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    seconds = 3600 * hour + 60 * int(match["minute"] or 0) + int(float(match["seconds"] or 0))
    return (day * DAY + seconds) / DAY


@cache
def _day(text: str, day_first: bool) -> int | None:
    from dateutil.parser import parse

    try:
        return int((parse(text, default=_EPOCH, dayfirst=day_first) - _EPOCH).days)
    except (ValueError, OverflowError):
        return None
