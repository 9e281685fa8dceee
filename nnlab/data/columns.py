"""Reading input columns by their description, in training and in prediction alike."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nnlab.compute.rows import rows_in_cache
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Layout
from nnlab.core.errors import InputError
from nnlab.data import dates
from nnlab.data.calendars import CALENDAR, calendar_levels, calendar_parts
from nnlab.data.cells import listing
from nnlab.data.levels import matching, ordered
from nnlab.data.quantities import read_numbers
from nnlab.data.table import Table, as_bytes

log = logging.getLogger("nnlab")


def inputs_of(layout: Layout) -> list[Column]:
    return [column for column in layout.described if column.is_input]


def converted(x: Table, inputs: Sequence[Column], remedy: Callable[[Column], str]) -> Table:
    """With numbers for all but the categories. Without `inputs`, every column is a number."""
    numbers = {}
    for place in sorted({*x.levels, *(k for k, each in enumerate(inputs) if each.role == "date")}):
        column = inputs[place] if inputs else Column(x.name(place))
        if column.takes_dates and (counts := dates.as_in_r(x.distinct(place)[0])) is not None:
            numbers[place] = np.append(counts, np.nan)[x.distinct(place)[1]]
        elif column.role == "date":
            numbers[place] = dates.read_dates(x, place, column, remedy(column)).on_the_clock
        elif column.role != "category":
            numbers[place] = read_numbers(x, place, column, remedy(column))
    if numbers:
        levels = {place: words for place, words in x.levels.items() if place not in numbers}
        x = replace(x, values=x.values.astype(np.float64), levels=levels)
        for place, values in numbers.items():
            x.values[:, place] = values
    check_finite(x)
    return x


def check_finite(table: Table) -> None:
    values = table.values
    if values.dtype.kind == "f" and np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{table.place(row, column)}: the value is infinite. Correct it, or leave it blank."
        )


def learnt(x: Table, layout: Layout, notes: list[str]) -> tuple[Layout, list[int]]:
    """The layout from the converted training rows, and which of their columns it uses."""
    if not layout.described:
        return layout, list(range(x.width))
    gaps = np.zeros(x.width)
    if x.values.dtype.kind == "f" and np.isnan(x.values.min()):
        gaps = np.isnan(x.values).mean(axis=0)
    x.count_levels()
    shares, columns, used = enumerate(gaps.tolist()), [], []
    for column in layout.described:
        if column.is_input:
            place, share = next(shares)
            if share == 1 and not layout.image:
                notes.append(f"Column {column.name} is left out: it is empty.")
                columns.append(Column(column.name, "unused"))
                continue
            used.append(place)
            column = replace(column, gaps=share) if share else column
            if column.role == "category":
                column = replace(column, levels=tuple(map(str, ordered(x.distinct(place)[0]))))
            elif column.role == "date":
                column = replace(column, calendar=calendar_parts(x.values[:, place]))
        columns.append(column)
    if not used:
        raise InputError(f"{x.source} has no input columns, or only empty ones.")
    return _with_columns(layout, columns, named=bool(x.names) or len(used) < x.width), used


def _with_columns(layout: Layout, described: Sequence[Column], *, named: bool) -> Layout:
    """The layout of the `Rows.x` that these columns give: the inputs, then dates' calendars."""
    inputs = [column for column in described if column.is_input]
    inputs += [
        Column(f"{column.name} ({part})", "category", levels=CALENDAR[part].levels)
        for column in inputs
        for part in column.calendar
    ]
    return replace(
        layout,
        width=len(inputs),
        columns=tuple(column.name for column in inputs) if named else (),
        categories={k: each.levels for k, each in enumerate(inputs) if each.role == "category"},
        described=tuple(described),
    )


def encoded(x: Table, layout: Layout) -> Array:
    """The `x` of `Rows`, from the converted input columns."""
    values, inputs = x.values, inputs_of(layout)
    if layout.categories:
        values = _with_level_numbers(x, inputs, layout.width)
    if layout.image:
        values = as_bytes(values)
    if values.dtype != np.float32 and not (layout.image and values.dtype == np.uint8):
        return np.ascontiguousarray(values, np.float64)
    return np.ascontiguousarray(values)


def _with_level_numbers(x: Table, inputs: Sequence[Column], width: int) -> Array:
    x.count_levels()
    values = np.empty((len(x), width))
    categories = {
        place: (_level_numbers(x, place, column.levels), x.distinct(place)[1])
        for place, column in enumerate(inputs)
        if column.role == "category"
    }
    calendar = [(place, part) for place, column in enumerate(inputs) for part in column.calendar]

    def fill(rows: slice) -> None:
        block = values[rows]
        block[:, : len(inputs)] = x.values[rows]
        for place, (numbers, index) in categories.items():
            block[:, place] = numbers[index[rows]]
        for place, (date, part) in enumerate(calendar, len(inputs)):
            block[:, place] = calendar_levels(block[:, date], part)

    parallel(fill, pieces(len(x), max(rows_in_cache(width), 1024)))
    return values


def _level_numbers(x: Table, column: int, levels: tuple[str, ...]) -> Array:
    """For each of the column's distinct words, and then for a gap."""
    words = x.distinct(column)[0]
    codes = matching(words, levels)
    if new := [word for word, code in zip(words, codes, strict=True) if code is None]:
        log.warning(
            f"{x.source}, column {x.name(column)}: no training row has {listing(new, 5)}, "
            "so it counts as missing."
        )
    return np.array([*codes, None], np.float64)
