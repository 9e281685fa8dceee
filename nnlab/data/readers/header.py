"""Finding the table among a file's first rows: below any titles, with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare, is_gap
from nnlab.data.dates import is_date
from nnlab.data.quantities import quantity
from nnlab.data.readers.hints import Hints

Row = list[str]
MOST_TITLES = 50
_NO_UNIT = {"", "-", "\N{EN DASH}", "\N{EM DASH}"}


class CellRow(NamedTuple):
    line: int  # where it starts
    last_line: int  # further down, if a cell has several lines
    cells: Row


class Frame(NamedTuple):
    """Where the rows of data are."""

    first_line: int
    width: int
    names: Row  # none without a header
    sample: list[Row]  # the first of the rows
    notes: tuple[str, ...] = ()
    units_line: int | None = None  # a row below the header that holds no data


def is_blank(row: Row) -> bool:
    return not (row and row[0].strip()) and not "".join(row).strip()


def usual_length(rows: Sequence[Row]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def is_value(cell: str) -> bool:
    """A number, a date or a gap: what no column is usually called."""
    word = cell.strip()
    return as_number(word) is not None or quantity(word) is not None or is_date(word)


def known_names(row: Row, hints: Hints) -> int:
    """How many of a model's columns the row names. One number proves nothing."""
    known = [cell for cell in row if bare(cell) in hints.bare_names] if hints.names else []
    convincing = len(set(known)) > len(hints.bare_names) / 2 and len(set(known)) > 1
    return len(known) if convincing else sum(not is_value(cell) for cell in known)


def find_frame(records: Sequence[CellRow], hints: Hints, *, quoted: bool = False) -> Frame:
    """`quoted` says that rows begin with a quotation mark, as row names do."""
    records = [record for record in records if not is_blank(record.cells)]
    if not records:
        raise InputError("it has no rows.")
    rows = [record.cells for record in records]
    length = usual_length(rows)
    # A separator at the end of every line makes no column.
    width = max(_extent(row) for row in rows if len(row) == length)
    start, has_header = _start(rows, width, hints)
    if not has_header:
        above = records[start - 1].last_line if start else 0
        notes = (f"Down to line {above}, the file holds a title, not rows.",) if above else ()
        return Frame(above + 1, width, [], rows[start:], notes)
    header, body = _uncommented(rows[start], width), rows[start + 1 :]
    names = header[: _extent(header)]
    if body and len(header) == width - 1 and _are_row_names(body, quoted):
        names = ["", *names]  # R's write.table gives the row names no heading
    else:
        names += [""] * (min(width, len(header)) - len(names))
    units_line = records[start + 1].line if _are_units(body, hints) else None
    sample = body[1:] if units_line and not hints.every_row else body
    return Frame(records[start].last_line + 1, len(names), names, sample, units_line=units_line)


def _extent(row: Row) -> int:
    return next(length for length in range(len(row), 0, -1) if row[length - 1].strip())


def _is_comment(row: Row, width: int) -> bool:
    return row[0].startswith("# ") or (row[0] == "#" and len(row) != width)


def _uncommented(header: Row, width: int) -> Row:
    """NumPy writes a header as a comment."""
    if not _is_comment(header, width) or re.match(r"# of\b", header[0]) or len(header) == 1:
        return header
    first = header[0][1:].strip()
    return [first, *header[1:]] if first else header[1:] if any(header[1:]) else header


def _start(rows: list[Row], width: int, hints: Hints) -> tuple[int, bool]:
    """The first row of the table, below any titles, and whether that row is a header."""
    known = [known_names(row, hints) for row in rows[:MOST_TITLES]]
    if max(known) > len(hints.bare_names) / 2:
        return known.index(max(known)), True
    comments = next((k for k, row in enumerate(rows) if not _is_comment(row, width)), 0)
    start, has_header = _below_titles(rows[comments:], width, hints)
    if comments and not has_header:
        last = _uncommented(rows[comments - 1], width)
        if len(last) == width and not any(cell.endswith(":") for cell in last):
            return comments - 1, True
    return comments + start, has_header


def _below_titles(rows: list[Row], width: int, hints: Hints) -> tuple[int, bool]:
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:MOST_TITLES]]
    enough = max(width - 1, min(width, 2))
    # Row names have no heading, so `,label` is as full as a header of two columns gets.
    over_row_names = width == 2 and len(rows[0]) == 2 and not rows[0][0]
    fulls = (place for place, count in enumerate(filled) if count >= enough)
    full = 0 if over_row_names else next(fulls, 0)
    below = rows[full + 1 :]
    # A title with separators in it, or a row of group names, has the header below it.
    partial = len(rows[full]) > width or len(set(rows[full]) - {""}) < width
    if partial and len(below) > 1 and len(set(below[0]) - {""}) == width:
        words = not any(map(is_value, below[0]))
        full += words and any(map(is_value, below[1])) and _is_header(below[0], below[1:], hints)
    if _is_header(rows[full], rows[full + 1 :], hints):
        return full, True
    for place, row in enumerate(rows[:full]):  # the first row may have gaps, or be cut short
        if hints.names and len(row) >= width and filled[place] == 1:
            return place, False  # a row to predict, of which only the name is known
        has_numbers = is_value(row[0]) and (filled[place] > 1 or len(row) == 1)
        if has_numbers or (
            len(row) >= width and (filled[place] > 1 or is_value(max(row, key=len)))
        ):
            return place, len(row) >= width and _is_header(row, rows[place + 1 :], hints)
    return full, False


def _is_header(first: Row, body: list[Row], hints: Hints) -> bool:
    cells = [cell.strip() for cell in first]
    numbered = cells[1:] if cells[0] == "" else cells
    if len(numbered) > 2 and numbered == [str(place) for place in range(len(numbered))]:
        return True  # pandas' default names
    if known_names(first, hints):
        return True
    body = [row for row in body[:200] if len(row) >= len(first)]
    words = [place for place, cell in enumerate(cells) if not is_value(cell)]
    columns = [[row[place].strip() for row in body] for place in words[:50]]
    recurs = any(cells[place] in column for place, column in zip(words, columns, strict=False))
    only_words = len(words) == len([cell for cell in cells if cell])
    over_numbers = (_mostly_values(column) for column in columns)
    if any(over_numbers) and (only_words or not recurs) and not _is_a_code(cells, words, columns):
        return True
    if not recurs and _are_headings(cells, body):
        return True
    if recurs or set(cells) & set(hints.levels):
        return False
    over_kinds = any(0 < len(set(column)) <= len(column) / 5 for column in columns)
    return only_words or (over_kinds and _are_in_order(cells))


def _are_in_order(cells: Row) -> bool:
    """As numbers are that name columns, such as years or wavelengths."""
    numbers = [number for number in map(as_number, cells) if number is not None]
    return len(numbers) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])


def _are_headings(cells: Row, body: list[Row]) -> bool:
    """Whether its numbers are in order, and years or else far from all the numbers below them."""
    if len(body) < 10 or not _are_in_order(cells):
        return False
    for place, cell in enumerate(cells[:50]):
        if (number := as_number(cell)) is not None:
            below = [n for row in body if (n := as_number(row[place])) is not None and n == n]
            low, high = min(below, default=number), max(below, default=number)
            margin = 0 if re.fullmatch(r"(19|20)\d\d", cell) else high - low
            if low - margin <= number <= high + margin:
                return False
    return True


def _mostly_values(column: Row) -> bool:
    cells = [cell for cell in column[:40] if not is_gap(cell)]
    return sum(map(is_value, cells)) > len(cells) / 2


def _is_a_code(cells: Row, words: list[int], columns: list[Row]) -> bool:
    """Whether a row of numbers has a word only where others below it have words too."""
    mixed = (not all(map(is_value, column[:40])) for column in columns)
    return len(words) < len([cell for cell in cells if cell]) and all(mixed)


def _are_row_names(body: list[Row], quoted: bool) -> bool:
    first = {row[0] for row in body}
    measured = not quoted and any(re.fullmatch(r"-?\d*[.,]\d+", cell) for cell in first)
    return len(first) == len(body) and not measured


def _are_units(body: list[Row], hints: Hints) -> bool:
    """Whether the first row has no value or category, and words or dashes where numbers follow."""
    if len(body) < 3 or len(body[0]) < 2 or set(body[0]) & set(hints.levels):
        return False
    first, rest = body[0], [row for row in body[1:200] if len(row) == len(body[0])]
    words = [(k, cell.strip()) for k, cell in enumerate(first) if not is_gap(cell)]
    if any(is_value(cell) or any(row[k].strip() == cell for row in rest) for k, cell in words):
        return False
    if {cell.strip() for cell in first} <= _NO_UNIT:
        words = [(k, cell) for k, cell in enumerate(first) if cell.strip()]
        return bool(words) and all(_mostly_values([row[k] for row in rest]) for k, _ in words)
    return any(_mostly_values([row[k] for row in rest]) for k, _ in words)
