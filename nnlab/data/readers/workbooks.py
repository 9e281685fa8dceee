"""Excel workbooks. A sheet is read as the CSV file of the same cells is."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from nnlab.core.errors import InputError
from nnlab.data.readers.body import from_records
from nnlab.data.readers.header import CellRow, find_frame
from nnlab.data.readers.hints import Hints
from nnlab.data.table import Objects

MOST_CELLS = 25_000_000  # in the rectangle around a sheet's cells, which is held in memory whole
MOST_BYTES = 2**30
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]+)(\d+)["'][^>/]*>""")


def read_workbook(content: bytes, hints: Hints) -> Objects:
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                "it is a zip archive, but no .xlsx file. Unpack it, or save it as one."
            )
        _check_size(archive)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise InputError("it has a password. Save a copy without one.") from None
    objects: Objects = {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            records = _records(workbook.get_sheet_by_name(sheet.name, load_merged_cells=True))
            if first := list(islice(records, 300)):
                try:
                    frame = find_frame(first, hints)
                    frame = frame._replace(first_line=max(frame.first_line, first[0].line))
                    objects[sheet.name] = from_records(
                        chain(first, records), "", frame, hints, "row"
                    )
                except InputError as reason:
                    objects[sheet.name] = str(reason).rstrip(".")
    return objects


def _records(sheet: Any) -> Iterator[CellRow]:
    rows, (above, left) = sheet.to_python(), sheet.start or (0, 0)
    for (top, column), (bottom, last_column) in sheet.merged_cell_ranges:
        # A cell that is merged down a column holds for each of its rows.
        merged = rows[max(top - above, 0) : bottom - above + 1]
        if column == last_column and top > above and 0 <= column - left < sheet.width:
            for row in merged[1:]:
                row[column - left] = merged[0][column - left]
    for line, cells in enumerate(rows, above + 1):
        yield CellRow(line, line, [cell if type(cell) is str else _spelt(cell) for cell in cells])


def _spelt(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) <= 2**53:  # an id may have 16 digits
            return f"{cell:.0f}"
        text = f"{cell:.15g}"  # as Excel shows it
        # A typed 1.071 is not in doubt, as a written one may be.
        return text + "0" if text[-4:-3] == "." and text[-3:].isdigit() else text
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def _check_size(archive: zipfile.ZipFile) -> None:
    """Before calamine runs, which would end the process if memory ran out."""
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise InputError(
            f"it unpacks to more than {MOST_BYTES / 2**30:g} GiB, which is nnlab's limit for "
            "workbooks. Save the sheet as CSV."
        )
    for name in archive.namelist():
        rows, columns, rest = 0, 0, b""
        with archive.open(name) as member:
            while "sheet" in name.lower() and (piece := member.read(2**22)):
                if cells := _FILLED_CELL.findall(rest + piece):
                    letters, numbers = map(set, zip(*cells, strict=True))
                    rows = max(rows, *map(int, numbers))
                    columns = max(columns, *map(_column_number, letters))
                if rows * columns > MOST_CELLS:
                    raise InputError(
                        f"a sheet spans {rows:,} rows and {columns:,} columns, past nnlab's limit "
                        f"of {MOST_CELLS:,} cells. Delete any stray cell, or save the sheet as CSV."
                    )
                rest = piece[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
