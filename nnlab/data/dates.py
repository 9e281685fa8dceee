"""Dates in their usual spellings, as days since 1970.

A time of day is taken as the clock showed it. Its zone counts only in putting rows in order.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, is_gap, spaced
from nnlab.data.clocks import TIME, seconds_of
from nnlab.data.table import Table

DAY = 86_400
_YEAR = r"(?:1[6-9]|2[0-2])\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_DAYS = (
    rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?|{_YEAR}[-/]\d\d|\d\d?/{_YEAR}|{_YEAR}\d{{4}}(?=T| \d\d?:)",
    rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<third>{_YEAR}|\d\d)",
    rf"{_NTH}[-/ ]?{_MONTH},?[-/ ]?(?:{_YEAR}|\d\d)|{_YEAR}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?",
    rf"{_MONTH}[-/ ](?:{_NTH},?[-/ ])?{_YEAR}|{_MONTH}[-/ ]{_NTH}(?:, |[-/])\d\d",
    rf"(?P<month>{_MONTH})-(?P<year>\d\d)$",
)
_MOMENT = (  # compiled at its first use, as that takes longer than loading a small table
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?(?P<day>{'|'.join(_DAYS)})"
    rf"(?:(?:[T:]|,? +)(?=\d[\d:.]|\d ?[ap]m){TIME}"
    r" ?(?:[a-z]{1,4})? ?(?P<offset>[-+]\d\d:?(?:\d\d)?)?)?"
)
_RESPELLINGS = {  # into one of the forms above
    re.compile(r"(\w{3} \w{3}) +(\d\d?) ([\d:]{5,8})(?:( [-+]\d{4})| \S+)? (\d{4})$"): (  # C's
        r"\1 \2 \5 \3\4"
    ),
    re.compile(r"(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일] ?"): r"\1-\2-\3 ",
    re.compile(r"(\d{1,4})\. ?(\d\d?)\. ?(\d{1,4})\.?"): r"\1.\2.\3",
}
_DATE_WORDS = {"date", "datetime", "timestamp", "datum", "fecha", "dteday"}
_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?\n)*+")
_SLOT = re.compile(r" \d\d?:\d\d ?-\d\d(?::\d\d)?$")  # 09:00-10:00
_EPOCH = datetime(1970, 1, 1)
_ORDERS = _DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = "%d %m %Y", "%m %d %Y", "%Y %m %d"
_SPREADSHEET_EPOCH = -25_569  # its day 0


def spelt(days: float) -> str:
    return str(np.datetime64(round(days * DAY), "s")).removesuffix("T00:00:00").replace("T", " ")


def is_date(word: str) -> bool:
    return bool(_match(word))


def is_named_as_date(name: str) -> bool:
    return not _DATE_WORDS.isdisjoint(spaced(name).split())


def is_named_as_birth(name: str) -> bool:
    return bool(re.search("birth|born|dob", spaced(name)))


def are_dates(words: Sequence[Label], name: str) -> bool:
    """Whether nearly all are dates. The rest are then slips, to be refused with their place."""
    matches = [_match(word) for word in words if not is_gap(word)]
    found = [match for match in matches if match]
    if not found or len(found) < 0.75 * len(matches):
        return False
    if _as_iso([match.string for match in found]) is not None:
        return True
    if _lack_years(found) or (_are_versions(found, name) and not is_named_as_date(name)):
        return False
    # 2019-20 is a season, and 12-34-56 a code.
    valid = sum(any(_day(match, order) is not None for order in _ORDERS) for match in found[:50])
    return valid > 0.9 * len(found[:50])


def _lack_years(found: Sequence[re.Match[str]]) -> bool:
    """Whether the 21 of Jan-21 runs through a month as days do."""
    numbers = {int(match["year"] or 0) for match in found}
    if min(numbers) < 1 or max(numbers) > 31:
        return False
    months = {match["month"] for match in found}
    return max(numbers) - min(numbers) > 26 or len(months) <= 3 < len(numbers)


def _are_versions(found: Sequence[re.Match[str]], name: str) -> bool:
    """As 1.2.10 is, unless the first numbers are as varied as days."""
    if not all(match["mark"] == "." and re.fullmatch(r"[\d.]{6,8}", match[0]) for match in found):
        return False
    if re.search("version|release|build|firmware", spaced(name)):
        return True
    is_padded = all(len(match[0]) == 8 for match in found)
    return not is_padded and len({match["first"] for match in found}) <= 12


def days_from_numbers(numbers: Array) -> Array | None:
    """Dates written as 20240131 or 2024013123, as a spreadsheet's day numbers, or in Unix time."""
    known = numbers[~np.isnan(numbers)]
    low, high = (known.min(), known.max()) if len(known) else (20_000, 20_000)
    if 10_000 <= low <= high < 70_000:
        return numbers + _SPREADSHEET_EPOCH
    for scale in (1, 100, 10**4, 10**6):  # with hours, minutes and seconds
        earliest, latest = (19e6, 21e6) if scale == 100 else (16e6, 23e6)  # Unix time is as long
        if earliest < low / scale <= high / scale < latest:
            whole, time = np.divmod(np.nan_to_num(numbers, nan=low).astype(np.int64), scale)
            distinct, index = np.unique(whole, return_inverse=True)
            days = np.array([_parsed(str(day), "%Y%m%d") for day in distinct], np.float64)[index]
            time = time * (10**6 // scale)
            seconds = time // 10**4 * 3600 + time // 100 % 100 * 60 + time % 100
            valid = ~np.isnan(days) & (seconds <= DAY)
            if valid.all():
                return np.where(np.isnan(numbers), np.nan, (days * DAY + seconds) / DAY)
            if valid.mean() > 0.5:
                return None
    for per_second in (1, 1000):
        if 3e8 < low / per_second <= high / per_second < 4e9:
            return numbers / (per_second * DAY)
    return None


def with_format(table: Table, column: int, described: Column) -> Column:
    """With the one order and century of the column's dates: as they show, or else as described."""
    words, index = table.distinct(column) if column in table.levels else ([], np.empty(0, int))
    if _as_iso(words[:1000]) is not None:
        return described
    codes, first_rows = np.unique(index[index >= 0], return_index=True)
    matches = {words[code]: _match(words[code]) for code in codes[first_rows.argsort()].tolist()}
    found = {word: match for word, match in matches.items() if match}
    numbered = {word: match for word, match in found.items() if match["first"]}
    if numbered:
        year_first = _year_comes_first(list(numbered.values()), described)
        if year_first is None:
            word = next(iter(numbered))
            raise InputError(
                f"{table.place_of(word, column)}: the year may be first or last in {word}, and in "
                "the other dates. Write them as 2024-01-31 or, to train on a file where it is "
                "last, set data.dates to day_first or month_first."
            )
        described = replace(described, year_first=year_first)
        if not year_first:
            day_first = _day_comes_first(table, column, numbered, described.day_first)
            described = replace(described, day_first=day_first)
    years = {_short_year(match, described.year_first) for match in found.values()} - {""}
    if years and described.first_year is None:
        described = replace(described, first_year=_first_year(years, described.name))
    return described


def _year_comes_first(found: Sequence[re.Match[str]], described: Column) -> bool | None:
    """In dates such as 21-01-06, which stand in the rows' order. None if it is in doubt."""
    found = list({match["day"]: match for match in found}.values())
    if any(len(match["first"]) != 2 or len(match["third"]) != 2 for match in found):
        return False
    days = {order: np.array([_day(m, order) for m in found], np.float64) for order in _ORDERS}
    slips = {order: np.isnan(each).sum() for order, each in days.items()}
    fewest = min(slips.values())
    possible = [order for order in _ORDERS if slips[order] <= fewest + len(found) // 50]
    if _YEAR_FIRST not in possible or described.year_first or len(possible) == 1:
        return _YEAR_FIRST in possible
    if described.day_first is not None:
        return False
    firsts, thirds = ({int(match[part]) for match in found} for part in ("first", "third"))
    # Days vary more than years do, unless they are the ends of months.
    looks_last = len(firsts) > len(thirds) and not thirds <= {1, 28, 29, 30, 31}
    rises = {order: np.diff(days[order][~np.isnan(days[order])]) > 0 for order in possible}
    in_order = {order == _YEAR_FIRST for order in possible if len(set(rises[order])) == 1}
    if len(found) >= 8 and in_order == {True}:
        return None if looks_last else True  # they may have been sorted as text
    return False if looks_last or (len(found) >= 8 and in_order == {False}) else None


def _day_comes_first(
    table: Table, column: int, found: dict[Label, re.Match[str]], known: bool | None
) -> bool | None:
    shown: dict[bool, Label] = {}
    for word, match in found.items():
        if max(int(match["first"]), int(match["second"])) > 12:
            shown.setdefault(int(match["first"]) > 12, word)
    if len(shown) == 2:
        earlier, later = shown.values()
        raise InputError(
            f"{table.place_of(later, column)}: {later} has day and month in another order than "
            f"{earlier}. Write all the dates alike, best as 2024-01-31."
        )
    if not shown and known is None and all(match["mark"] == "." for match in found.values()):
        return True  # as is the custom wherever dates have points
    return next(iter(shown), known)


def _short_year(match: re.Match[str], year_first: bool) -> str:
    """The year, if it has two digits."""
    if re.search(r"\d{4}", match["day"]):
        return ""
    return match["first"] if year_first and match["first"] else match["day"][-2:]


def _first_year(years: set[str], name: str) -> int:
    """Of the hundred in which two-digit years lie closest together: if in doubt, 1950 to 2049.

    Births end by 2029.
    """
    starts = np.arange(1900, 1931) if is_named_as_birth(name) else np.arange(1920, 1970)
    full = starts[:, None] + (np.array([*map(int, years)]) - starts[:, None]) % 100
    best = full[np.lexsort((abs(starts - 1950), np.ptp(full, axis=1)))[0]]
    # Centred on them, which leaves room on both sides for the years of new rows.
    return int(np.clip((best.min() + best.max() + 1) // 2 - 50, starts[0], starts[-1]))


class Moments(NamedTuple):
    """As days since 1970."""

    on_the_clock: Array
    in_one_zone: Array  # the westernmost of those that are written


def read_dates(table: Table, column: int, described: Column, remedy: str) -> Moments:
    """`remedy` is for a cell that is no date."""
    words, index = table.distinct(column)
    days = _as_iso(words)
    if days is None and all(as_number(word) is not None for word in words):
        days = days_from_numbers(np.array([as_number(word) for word in words], np.float64))
    if days is not None:
        days = np.append(days, np.nan)[index]
        return Moments(days, days)
    described = with_format(table, column, described)
    seconds, offsets = np.full((2, len(words) + 1), np.nan)  # the last are for empty cells
    for number, word in enumerate(words):
        try:
            if not is_gap(word):
                seconds[number], offsets[number] = _moment(str(word), described, remedy)
        except InputError as error:
            raise InputError(f"{table.place_of(word, column)}: {error}") from None
    ahead = offsets - np.fmin.reduce(offsets)
    return Moments(seconds[index] / DAY, (seconds - ahead)[index] / DAY)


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


def _match(word: Label) -> re.Match[str] | None:
    if match := re.fullmatch(_MOMENT, text := str(word)):
        return match
    for form, usual in _RESPELLINGS.items():
        if start := form.match(text):
            return re.fullmatch(_MOMENT, (start.expand(usual) + text[start.end() :]).strip())
    return None


def _moment(word: str, described: Column, remedy: str) -> tuple[int, int]:
    """The clock's seconds since 1970, and how many of them it is ahead of UTC."""
    match = _match(word)
    year_last = _DAY_FIRST if described.day_first else _MONTH_FIRST
    order = _YEAR_FIRST if described.year_first else year_last
    day = _day(match, order, described.first_year or 1950) if match else None
    if match is None or day is None:
        raise InputError(f"{word!r} is not a date. Write it as 2024-01-31. {remedy}")
    is_open = described.day_first is None and not described.year_first
    if is_open and match["first"] and int(match["first"]) != int(match["second"]):
        raise InputError(
            f"day and month cannot be told apart in {word}, nor in the other dates. Write them as "
            "2024-01-31 or, to train on this file, set data.dates to day_first or month_first."
        )
    return day * DAY + seconds_of(match), _offset(match)


def _offset(match: re.Match[str]) -> int:
    if not match["offset"] or _SLOT.search(match.string):
        return 0
    hours, minutes = divmod(int(match["offset"][1:].replace(":", "").ljust(4, "0")), 100)
    return (3600 * hours + 60 * minutes) * (-1 if match["offset"][0] == "-" else 1)


def _day(match: re.Match[str], order: str, first_year: int = 1950) -> int | None:
    """`order` is for three numbers that do not begin with a full year."""
    numbered = match["first"] is not None
    text = " ".join(match.group("first", "second", "third")) if numbered else match["day"]
    if short := _short_year(match, order == _YEAR_FIRST):
        year = str(first_year + (int(short) - first_year) % 100)
        text = year + text[2:] if numbered and order == _YEAR_FIRST else text[:-2] + year
    return _parsed(text, order if numbered else "")


@cache
def _parsed(text: str, form: str) -> int | None:
    from dateutil.parser import parse

    try:
        return (
            (datetime.strptime(text, form) if form else parse(text, default=_EPOCH)) - _EPOCH
        ).days
    except ValueError, OverflowError:
        return None
