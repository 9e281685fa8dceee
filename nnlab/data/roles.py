"""Deciding what each column of the training file is: a number, category, date or identifier."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nnlab.config.data import Data, names_in
from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Label, Role, Task
from nnlab.core.errors import InputError
from nnlab.data import clocks, dates, identifiers
from nnlab.data.cells import is_gap, listing, spaced
from nnlab.data.levels import are_too_many, check_spelling
from nnlab.data.quantities import (
    check_thousands,
    describe_numbers,
    is_gap_in,
    quantity,
    read_numbers,
    some,
    unit_key,
)
from nnlab.data.table import Table

_EVENTS = (
    "visit|order|sales?|transaction|invoice|purchase|obs(ervation)?|record(ed)?|event|"
    "measure(d|ment)|sampl(e|ing)|collection|report|trade|created|pickup|survey|admission|admit|"
    "application|booking|exam|test|scan|interview|issue|post(ed|ing)?|billing|period|as of"
)
_ROWS_DATE = re.compile(
    rf"(({_EVENTS}) ?)?(date|time|date ?time|time ?stamp|day|month|week|at|ds|dt|datum|fecha)"
    rf"( utc| start(ing)?| end(ing)?)?|date (of )?({_EVENTS})"
)
_CODE = re.compile(r"[A-Za-z][\w/.-]*\d|\d+[A-Za-z]")
FEWEST_TIMES = 8  # with fewer, the dates are batches rather than a course of time


def role_of(table: Table, column: int) -> Role:
    """What a column's values look like, whatever its name."""
    if column not in table.levels:
        return "number"
    every, index = table.distinct(column)
    words = some(every)
    if dates.are_dates(words, table.name(column)):
        return "date"
    if clocks.are_times(words, table.name(column)):
        return "number"
    if column in table.fractions and all(quantity(str(word).removesuffix("%")) for word in words):
        return "number"  # some typed as text, 25%, among a sheet's own percentages
    if column not in table.factors and _are_numbers(words, index if len(every) <= 30 else None):
        return "number"
    return "identifier" if are_too_many(len(every), int((index >= 0).sum())) else "category"


def _are_numbers(words: Sequence[Label], index: Array | None) -> bool:
    """Numbers in one unit, perhaps with slips; not codes, or kinds such as 2, 4, more.

    `index` gives each row's word, where there are few words.
    """
    quantities = {word: quantity(word) for word in words if not is_gap(word)}
    units = Counter(unit_key(each.unit) for each in quantities.values() if each)
    unit = max(units, key=units.__getitem__, default="")
    if unit:
        spelt = next(q.unit for q in quantities.values() if q and unit_key(q.unit) == unit)
        quantities = {word: q for word, q in quantities.items() if not is_gap_in(word, spelt)}
    odd = [word for word, each in quantities.items() if not each or unit_key(each.unit) != unit]
    if not odd:
        return True
    if units.total() <= max(len(quantities) / 2, 5 if len(units) == 1 else 12):
        return False
    if index is not None and not unit:  # a word that keeps recurring is meant
        rows = np.isin(index, [words.index(word) for word in odd])
        if rows.sum() > max(2 * len(odd), len(index) / 100):
            return False
    if any(min(each.values.values()) % 1 for each in quantities.values() if each):
        return True
    are_codes = not unit and len(odd) > 1 and all(_CODE.fullmatch(str(word)) for word in odd)
    strays = len(quantities) - units.total()
    return not are_codes and len(units) <= 3 and strays <= max(2, len(quantities) / 20)


def describe(
    x: Table, y: Table, targets: Sequence[int], settings: Data, task: Task, notes: list[str]
) -> tuple[list[Column], int | None, int | None]:
    """Every column's role, and the columns that give the rows' groups and times.

    `targets` are the columns of `x` that hold `y`, if any do.
    """
    roles: dict[int, Role] = dict.fromkeys(x.find(names_in(settings.numeric)), "number")
    roles |= dict.fromkeys(x.find(names_in(settings.categorical)), "category")
    roles |= dict.fromkeys(dropped := x.find(names_in(settings.drop)), "unused")
    roles |= dict.fromkeys(targets, "target")
    given = set(roles)
    x.count_levels()
    roles |= {column: role_of(x, column) for column in x.levels if column not in given}
    roles |= dict.fromkeys(_numbered_dates(x, roles, given), "date")
    reasons = {
        column: "it has too many different texts (data.categorical keeps it)"
        for column, role in roles.items()
        if role == "identifier"
    }
    spared = given | {column for column, role in roles.items() if role == "date"}
    labels = identifiers.row_labels(x, spared)
    reasons |= dict.fromkeys(labels, "it only numbers or names the rows")
    if settings.group == "auto":
        # A column that is dropped as an input still tells which rows belong together.
        ids = identifiers.repeated_ids(x, (spared - set(dropped)) | set(labels), reasons)
        group = ids[0] if ids else None
        reasons |= dict.fromkeys(set(ids[1:]) - given, "it names rows within the groups")
    else:
        group = x.find([settings.group])[0] if settings.group else None
    if group is not None and group not in given:
        reasons[group] = "it names the groups of rows"
    if not isinstance(settings.image, tuple):
        counters = identifiers.counters(
            x, spared | set(reasons), targets, y.values, regression=task == "regression"
        )
        if len(counters) < x.width - len({*reasons, *dropped, *targets}):  # a lone x = 1..20 stays
            reasons |= dict.fromkeys(counters, "it counts the rows (data.numeric keeps it)")
        has_others = x.width - len({*reasons, *dropped, *targets}) > 1
        if settings.group == "auto" and group is None and task == "classification" and has_others:
            group = identifiers.numbered_subject(x, spared | set(reasons), y.values)
            if group is not None:
                reasons[group] = "it numbers groups of rows of one class (data.numeric keeps it)"
    roles |= dict.fromkeys(reasons, "identifier")

    columns = [_described(x, c, roles.get(c, "number"), settings) for c in range(x.width)]
    for column in sorted(x.levels.keys() - given - set(x.factors)):
        if roles[column] == "category":
            check_spelling(x, column, remedy_for(columns[column]))
    time = _find_time(x, columns) if settings.time == "auto" else None
    if settings.time and settings.time != "auto":
        [time] = x.find([settings.time])
        columns[time] = _with_day_order(x, time, columns[time], settings)
    left_out = [f"Left out as asked: {listing(map(x.name, dropped))}."] if dropped else []
    left_out += [f"Column {x.name(c)} is left out: {why}." for c, why in sorted(reasons.items())]
    if not any(column.is_input for column in columns):
        raise InputError(" ".join([f"{x.source} has no input columns.", *left_out]))
    notes += left_out
    return columns, group, time


def remedy_for(column: Column) -> str:
    return f"Or list {column.name} under data.categorical or data.drop."


def _described(x: Table, column: int, role: Role, settings: Data) -> Column:
    if role in {"number", "target"}:
        numbers = describe_numbers(x, column, role)
        if settings.decimal == "auto":
            check_thousands(x, column, numbers)
        return numbers
    described = Column(x.name(column), role)
    return _with_day_order(x, column, described, settings) if role == "date" else described


def _with_day_order(x: Table, column: int, described: Column, settings: Data) -> Column:
    told = None if settings.dates == "auto" else settings.dates == "day_first"
    return dates.with_format(x, column, replace(described, day_first=told))


def _numbered_dates(x: Table, roles: dict[int, Role], given: Collection[int]) -> list[int]:
    """Columns that are named as dates, and hold numbers that can be dates."""
    named = (c for c, name in enumerate(x.names) if dates.is_named_as_date(name))
    numeric = (c for c in named if c not in given and roles.get(c, "number") == "number")
    return [
        column
        for column in numeric
        if column not in x.levels
        and dates.days_from_numbers(x.values[:, column].astype(np.float64)) is not None
    ]


def _find_time(x: Table, columns: Sequence[Column]) -> int | None:
    """The first date column that is named as the rows' date or, failing that, orders them.

    It may be one that is dropped as an input.
    """
    ordering = []
    for number, column in enumerate(columns):
        if column.role != "date" and not (column.role == "unused" and role_of(x, number) == "date"):
            continue
        if dates.is_named_as_birth(column.name):
            continue
        try:
            moments = dates.read_dates(x, number, column, remedy="")
        except InputError:  # which an input will raise again, with its own remedy
            continue
        days = moments.in_one_zone[~np.isnan(moments.in_one_zone)]
        if len(days) < len(x) / 2 or len(np.unique(days)) < FEWEST_TIMES:
            continue
        if _ROWS_DATE.fullmatch(spaced(column.name)):
            return number
        if any(map(_is_in_order, moments)):
            ordering.append(number)
    return ordering[0] if ordering else None


def _is_in_order(days: Array) -> bool:
    """Mostly: a file of one series after another turns back at the start of each."""
    steps = np.sign(np.diff(days[~np.isnan(days)]))
    return bool(abs(steps.sum()) > 0.75 * np.abs(steps).sum())


def read_times(x: Table, column: int, described: Column) -> Array:
    """The column that orders the rows in time: dates, or any numbers."""
    remedy = "Or list the column under data.drop, or choose another data.time."
    if described.role == "date" or role_of(x, column) == "date":
        return dates.read_dates(x, column, described, remedy).in_one_zone
    return read_numbers(x, column, described, remedy)
