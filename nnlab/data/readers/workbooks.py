"""Excel and OpenDocument workbooks. A sheet is read as the CSV file of the same cells is."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare, is_gap
from nnlab.data.readers.body import from_records
from nnlab.data.readers.header import MOST_TITLES, CellRow, Frame, find_frame
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.sheet_files import Cell, SheetFile, checked
from nnlab.data.table import Objects

_FIRST_ROWS = 300  # by which a sheet is judged


def read_workbook(content: bytes, hints: Hints) -> Objects:
    file = checked(content)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise InputError("it has a password. Save a copy without one.") from None
    objects: Objects = {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=file.merged is None)
            records = _records(cells, file, hints)
            if first := list(islice(records, _FIRST_ROWS)):
                try:
                    frame = find_frame(first, hints)
                    frame = frame._replace(first_line=max(frame.first_line, first[0].line))
                    table = from_records(chain(first, records), "", frame, hints, "row")
                    fractions = _fractions(cells, file, first, frame)
                    objects[sheet.name] = replace(table, fractions=fractions)
                except InputError as reason:
                    objects[sheet.name] = str(reason).rstrip(".")
    return objects


def _records(sheet: Any, file: SheetFile, hints: Hints) -> Iterator[CellRow]:
    rows, (above, left) = sheet.to_python(), sheet.start or (0, 0)
    if columns := _columns_in_percent(rows, hints):
        for line, column in file.percentages(sheet.name, above + len(rows)):
            if column - left in columns and 0 <= line - above < len(rows):
                row, place = rows[line - above], column - left
                if type(row[place]) in {int, float}:
                    row[place] = f"{_spelt(100.0 * row[place])}%"
    ranges = sheet.merged_cell_ranges if file.merged is None else file.merged[sheet.name]
    for (top, column), (bottom, last_column) in ranges:
        # A cell that is merged down a column holds for each of its rows.
        merged = rows[max(top - above, 0) : bottom - above + 1]
        if column == last_column and top > above and 0 <= column - left < sheet.width:
            for row in merged[1:]:
                row[column - left] = merged[0][column - left]
    for line, cells in enumerate(rows, above + 1):
        yield CellRow(line, line, [cell if type(cell) is str else _spelt(cell) for cell in cells])


def _fractions(sheet: Any, file: SheetFile, first: list[CellRow], frame: Frame) -> tuple[int, ...]:
    """The columns in which most of the first numbers show as percentages."""
    shown: set[Cell] = set()
    with suppress(Exception):  # openpyxl refuses some workbooks whose values calamine reads
        shown = file.percentages(sheet.name, first[-1].line)
    left, found = sheet.start[1], []
    for column in sorted({column - left for _, column in shown} & set(range(frame.width))):
        cells = ((row.line, row.cells[column]) for row in first if row.line >= frame.first_line)
        lines = [line for line, cell in cells if not is_gap(cell) and as_number(cell) is not None]
        if sum((line - 1, column + left) in shown for line in lines) > len(lines) / 2:
            found.append(column)
    return tuple(found)


def _columns_in_percent(rows: list[list[Any]], hints: Hints) -> set[int]:
    """Those that a model knows as percentages. Without a header, they may be anywhere."""
    if not (rows and hints.percent):
        return set()
    wanted = set(map(bare, hints.percent))
    cells = [(k, bare(str(cell))) for row in rows[:MOST_TITLES] for k, cell in enumerate(row)]
    return {column for column, name in cells if name in wanted} or set(range(len(rows[0])))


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
