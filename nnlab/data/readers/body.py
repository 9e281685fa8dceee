"""The rows below a header as a table, each with its line."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from nnlab.compute.threads import pieces
from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.data.cells import is_gap
from nnlab.data.readers.conversion import Irregular, as_columns
from nnlab.data.readers.extras import NOTE, without_extras
from nnlab.data.readers.header import CellRow, Frame, is_blank, is_value
from nnlab.data.readers.hints import Hints
from nnlab.data.table import BLANK, EMPTY_LINE, Table

_UNITS = "it holds units or more headings"
_CAPTION = re.compile(r"\D+: ")  # as in Source: ONS


def from_text(text: bytes, separator: str, frame: Frame, hints: Hints, has_quotes: bool) -> Table:
    skipped, first_line = {}, frame.first_line
    if frame.units_line and not hints.every_row:
        if frame.units_line != first_line or has_quotes:  # quoted units may span lines
            raise Irregular
        skipped, first_line = {first_line: _UNITS}, first_line + 1
    start = 0
    for _ in range(first_line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    table = as_columns(
        text, start, separator, separator, frame, hints, has_quotes and text.find(b'"', start) >= 0
    )
    spans_lines = has_quotes and len(table) != _line_count(text, start)
    if spans_lines or _has_empty_rows(table.values):
        raise Irregular
    table = replace(table, places=np.arange(first_line, first_line + len(table)), skipped=skipped)
    return table if hints.every_row else without_extras(table)


def from_records(
    records: Iterable[CellRow], separator: str, frame: Frame, hints: Hints, unit: str = "line"
) -> Table:
    """Blank rows, and notes below the table, are set aside. Any other odd row is refused."""
    text, width = io.StringIO(), frame.width
    writer = csv.writer(text, lineterminator="\n")
    lines, skipped, notes = list[int](), dict[int, str](), list[CellRow]()

    def add(line: int, cells: list[str]) -> None:
        if len(cells) < width or not is_blank(cells[width:]):
            raise InputError(
                f"{unit} {line} has {len(cells)} cells where the table has {width}. Look there "
                "for a note, a lost separator or a stray quotation mark."
            )
        writer.writerow(cells[:width])
        lines.append(line)

    for record in records:
        line, _, cells = record
        if line < frame.first_line:
            continue
        if is_blank(cells):
            skipped[line] = BLANK if len(cells) > 1 or width == 1 else EMPTY_LINE
        elif line == frame.units_line:
            if hints.every_row:
                add(line, (cells + [""] * width)[:width])
            else:
                skipped[line] = _UNITS
        elif lines and _is_note(cells, frame, set_apart=bool(notes) or line - 1 in skipped):
            notes.append(record)
        else:
            for earlier in notes:  # which were no notes, as the table goes on
                add(earlier.line, earlier.cells)
            notes.clear()
            add(line, cells)
    if not lines:
        raise InputError("it has a header and no rows.")
    for note in notes:
        if hints.every_row:
            add(note.line, (note.cells + [""] * width)[:width])
        else:
            skipped[note.line] = NOTE
    table = as_columns(text.getvalue().encode(), 0, ",", separator, frame, hints)
    table = replace(table, places=np.array(lines), unit=unit, skipped=skipped)
    return table if hints.every_row else without_extras(table)


def _line_count(text: bytes, start: int) -> int:
    characters = np.frombuffer(text, np.uint8, offset=start)
    return sum(
        int(np.count_nonzero(characters[piece] == 10)) for piece in pieces(len(characters), 2**18)
    )


def _is_note(cells: Sequence[str], frame: Frame, *, set_apart: bool) -> bool:
    """Rather than a row. Prose with enough commas to fill a row must stand below a blank line."""
    if len(cells) < frame.width:
        is_prose = len(cells) == 1 or ":" in cells[0] or not any(map(is_value, cells))
        return is_prose and not is_value(cells[0])
    if not set_apart or is_value(cells[0]):
        return False
    usual = frame.sample[0][0]
    if _CAPTION.match(cells[0]):
        return not _CAPTION.match(usual)
    return " " in cells[0].strip() and is_value(usual) and not is_gap(usual)


def _has_empty_rows(values: Array) -> bool:
    return values.dtype.kind == "f" and bool(np.isnan(values[np.isnan(values[:, 0])]).all(1).any())
