"""The rows below a header as a table, each with its line."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from nnlab.compute.threads import pieces
from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.data.readers.conversion import Irregular, as_columns
from nnlab.data.readers.extras import without_extras
from nnlab.data.readers.header import CellRow, Frame, is_blank, is_value
from nnlab.data.readers.hints import Hints
from nnlab.data.table import BLANK, EMPTY_LINE, Table


def from_text(text: bytes, separator: str, frame: Frame, hints: Hints) -> Table:
    start = 0
    for _ in range(frame.first_line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    table = as_columns(text, start, separator, separator, frame, hints)
    if len(table) != _line_count(text, start) or _has_empty_rows(table.values):
        raise Irregular
    return without_extras(replace(table, places=frame.first_line + np.arange(len(table))))


def from_records(
    records: Iterable[CellRow], separator: str, frame: Frame, hints: Hints, unit: str = "line"
) -> Table:
    """Blank rows, and notes below the table, are set aside. Any other odd row is refused."""
    text, width = io.StringIO(), frame.width
    writer = csv.writer(text, lineterminator="\n")
    lines, blank, notes = list[int](), dict[int, str](), list[CellRow]()
    for record in records:
        line, _, cells = record
        if line < frame.first_line:
            continue
        if is_blank(cells):
            blank |= {} if notes else {line: BLANK if len(cells) > 1 or width == 1 else EMPTY_LINE}
        elif lines and len(cells) < width and not is_value(cells[0]) and _is_prose(cells):
            notes.append(record)
        elif notes or len(cells) < width or not is_blank(cells[width:]):
            line, _, cells = notes[0] if notes else record
            raise InputError(
                f"{unit} {line} has {len(cells)} cells where the table has {width}. Look there "
                "for a note, a lost separator or a stray quotation mark."
            )
        else:
            writer.writerow(cells[:width])
            lines.append(line)
    if not lines:
        raise InputError("it has a header and no rows.")
    table = as_columns(text.getvalue().encode(), 0, ",", separator, frame, hints)
    said = [f"From {unit} {note.line} on, the file holds notes, not rows." for note in notes[:1]]
    return without_extras(
        replace(
            table,
            places=np.array(lines),
            unit=unit,
            skipped=blank,
            notes=(*table.notes, *said),
        )
    )


def _line_count(text: bytes, start: int) -> int:
    characters = np.frombuffer(text, np.uint8, offset=start)
    return sum(
        int(np.count_nonzero(characters[piece] == 10)) for piece in pieces(len(characters), 2**18)
    )


def _is_prose(cells: Sequence[str]) -> bool:
    """Rather than a row that is cut short."""
    return len(cells) == 1 or ":" in cells[0] or not any(map(is_value, cells))


def _has_empty_rows(values: Array) -> bool:
    return values.dtype.kind == "f" and bool(np.isnan(values[np.isnan(values[:, 0])]).all(1).any())
