"""How a CSV file is laid out, judged from its first lines."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from nnlab.core.errors import InputError
from nnlab.data.cells import as_number

_SEPARATORS = "\t;,| "  # of two that fit equally, the earlier
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+") for mark in ",."}

Row = list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    skipped: int  # rows, blank ones apart, before the data
    names: Row  # none without a header
    width: int
    decimal_comma: bool


def is_blank(row: Row) -> bool:
    return not (row and row[0].strip()) and not "".join(row).strip()


def sniff(lines: list[str]) -> Dialect:
    split = {separator: _split(lines, separator) for separator in _SEPARATORS}
    separator = max(split, key=lambda each: _fit(split[each]) * (0.6 if each == " " else 1))
    rows = split[separator]
    if not rows:
        raise InputError("it has no rows.")
    length = _usual_length(rows)
    # A separator at the end of every line makes no column.
    width = max(_extent(row) for row in rows if len(row) == length)
    start, has_header = _start(rows, width)
    names = rows[start][: _extent(rows[start])] if has_header else []
    body = rows[start + has_header :]
    if body and len(rows[start]) == width - 1 and names and _are_distinct(body):
        names = ["", *names]  # R's write.table gives the row names no heading
    width = max(width, len(names))
    if names:
        names += [""] * (min(width, len(rows[start])) - len(names))
        width = len(names)
    return Dialect(separator, start + has_header, names, width, _has_decimal_comma(body, separator))


def _split(lines: list[str], separator: str) -> list[Row]:
    rows = []
    with suppress(csv.Error):  # the wrong separator, or a fault that the full reading reports
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            rows += [] if is_blank(row) else [row]
    return rows


def _usual_length(rows: list[Row]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _fit(rows: list[Row]) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    if not rows or (length := _usual_length(rows)) == 1:
        return 0.01 if rows else 0
    return sum(len(row) in {length, max(length - 1, 2), length + 1} for row in rows) / len(rows)


def _extent(row: Row) -> int:
    return next(length for length in range(len(row), 0, -1) if row[length - 1].strip())


def _are_distinct(body: list[Row]) -> bool:
    first = {row[0] for row in body}
    return len(first) == len(body) and not any(re.fullmatch(r"-?\d*[.,]\d+", c) for c in first)


def _is_number(cell: str) -> bool:
    return as_number(cell.replace(",", ".")) is not None


def _start(rows: list[Row], width: int) -> tuple[int, bool]:
    """The first row of the table, below any titles, and whether that row is a header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:30]]
    enough = max(width - 1, min(width, 2))
    full = next((place for place, count in enumerate(filled) if count >= enough), 0)
    below = rows[full + 1 :]
    may_be_title = filled[full] < width or rows[full][0].startswith("# ")
    if may_be_title and len(below) > 1 and _extent(below[0]) == width:
        # A title with separators in it is nearly full too, but has the header below it.
        words = not any(map(_is_number, below[0]))
        full += words and any(map(_is_number, below[1])) and _is_header(below[0], below[1:])
    if _is_header(rows[full], rows[full + 1 :]):
        return full, True
    for place, row in enumerate(rows[:full]):  # the first row may have gaps
        if len(row) >= width and (filled[place] > 1 or _is_number(max(row, key=len))):
            return place, _is_header(row, rows[place + 1 :])
    return full, False


def _is_header(first: Row, body: list[Row]) -> bool:
    cells = [cell.strip() for cell in first]
    numbered = cells[1:] if cells[0] == "" else cells
    if len(numbered) > 2 and numbered == [str(place) for place in range(len(numbered))]:
        return True  # pandas' default names
    body = [row for row in body if len(row) >= len(first)]
    words = [place for place, cell in enumerate(cells) if not _is_number(cell)]
    columns = [[row[place].strip() for row in body] for place in words[:50]]
    if any(column and sum(map(_is_number, column)) > len(column) / 2 for column in columns):
        return True
    if any(cells[place] in column for place, column in zip(words, columns, strict=False)):
        return False
    only_words = len(words) == len([cell for cell in cells if cell])
    return only_words or any(0 < len(set(column)) <= len(column) / 5 for column in columns)


def _has_decimal_comma(body: list[Row], separator: str) -> bool:
    cells = {cell.strip() for row in body for cell in row}
    commas = [cell for cell in cells if "," in cell and DECIMAL_COMMA.fullmatch(cell)]
    points = [cell for cell in cells if "." in cell and commas and as_number(cell) is not None]
    # 1,234 may be a thousand. It then stays text, and is refused where a number is needed.
    doubtful = all(map(_GROUPED[","].fullmatch, commas))
    if not commas or (doubtful and (separator != ";" or points)):
        return False
    if grouped := sorted(filter(_GROUPED["."].fullmatch, points)):
        raise InputError(
            f"it has decimal commas ({min(commas)}), so {grouped[0]} may or may not be "
            "thousands. Save it with one decimal mark and no thousands separators."
        )
    return True
