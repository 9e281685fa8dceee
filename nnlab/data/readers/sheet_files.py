"""What calamine does not tell of a workbook: its size before it is read, and its cells' form."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from functools import cached_property
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from nnlab.core.errors import InputError

MOST_CELLS = 25_000_000  # in the rectangle around a sheet's cells, which is held in memory whole
MOST_BYTES = 2**30
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]+)(\d+)["'][^>/]*>""")

Cell = tuple[int, int]  # row and column, from 0


class SheetFile:
    """An .xls file, whose format keeps it small. Its number formats are not read."""

    # By sheet, the corners of the merged ranges, if calamine cannot give them.
    merged: dict[str, list[tuple[Cell, Cell]]] | None = None

    def percentages(self, sheet: str, end: int) -> set[Cell]:
        """The cells above row `end` that show 0.5 as 50%."""
        return set()


def checked(content: bytes) -> SheetFile:
    """Before calamine runs, which would end the process if memory ran out."""
    if not content.startswith(b"PK"):
        return SheetFile()
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = archive.namelist()
    is_ods = "mimetype" in names and b"spreadsheet" in archive.open("mimetype").read(100)
    if not (is_ods or "xl/workbook.xml" in names):
        raise InputError(
            "it is a zip archive, but no .xlsx or .ods file. Unpack it, or save it as one."
        )
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise InputError(
            f"it unpacks to more than {MOST_BYTES / 2**30:g} GiB, which is nnlab's limit for "
            "workbooks. Save the sheet as CSV."
        )
    return Ods(archive) if is_ods else Xlsx(archive, content)


def _check_extent(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"a sheet spans {rows:,} rows and {columns:,} columns, past nnlab's limit "
            f"of {MOST_CELLS:,} cells. Delete any stray cell, or save the sheet as CSV."
        )


class Xlsx(SheetFile):
    def __init__(self, archive: zipfile.ZipFile, content: bytes) -> None:
        self.archive, self.content = archive, content
        for name in archive.namelist():
            rows, columns, rest = 0, 0, b""
            with archive.open(name) as member:
                while "sheet" in name.lower() and (piece := member.read(2**22)):
                    if cells := _FILLED_CELL.findall(rest + piece):
                        letters, numbers = map(set, zip(*cells, strict=True))
                        rows = max(rows, *map(int, numbers))
                        columns = max(columns, *map(_column_number, letters))
                    _check_extent(rows, columns)
                    rest = piece[-200:]

    def percentages(self, sheet: str, end: int) -> set[Cell]:
        if not self._has_percent_style:  # which saves importing openpyxl
            return set()
        with warnings.catch_warnings(action="ignore"):  # of features that it would not save
            cells = self._workbook[sheet]
            cells.reset_dimensions()  # some programs write wrong ones
            return {
                (cell.row - 1, cell.column - 1)
                for row in cells.iter_rows(max_row=end)
                for cell in row
                if cell.value is not None and _is_percent(cell.number_format)
            }

    @cached_property
    def _has_percent_style(self) -> bool:
        if "xl/styles.xml" not in self.archive.namelist():
            return False
        styles = ElementTree.fromstring(self.archive.read("xl/styles.xml"))
        formats = {"9": "0%", "10": "0.00%"}  # built in
        for each in styles.iterfind("{*}numFmts/*"):
            formats[each.get("numFmtId", "")] = each.get("formatCode", "")
        used = {each.get("numFmtId", "") for each in styles.iterfind("{*}cellXfs/*")}
        return any(_is_percent(formats.get(number, "")) for number in used)

    @cached_property
    def _workbook(self) -> Any:
        from openpyxl import load_workbook

        return load_workbook(io.BytesIO(self.content), read_only=True, data_only=True)


def _is_percent(number_format: str) -> bool:
    """A sign in quotes, or after a backslash, is only shown, and multiplies nothing."""
    return "%" in number_format and "%" in re.sub(r'".*?"|[\\_*].', "", number_format)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


class Ods(SheetFile):
    """Its rows and cells do not give their places, and each may stand for many that are alike."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.merged: dict[str, list[tuple[Cell, Cell]]] = defaultdict(list)
        self._percentages = defaultdict[str, list[tuple[range, range]]](list)
        self._sheet, self._rows, self._columns, self._width = "", range(0), range(0), 0
        if b"encryption-data" in archive.read("META-INF/manifest.xml"):
            return  # calamine will say so
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._element
        parser.ParseFile(archive.open("content.xml"))

    def _element(self, tag: str, attributes: dict[str, str]) -> None:
        def count(name: str) -> int:
            return max(int(attributes.get(f"table:number-{name}", 1)), 1)

        if tag == "table:table":
            self._sheet, self._rows, self._width = attributes.get("table:name", ""), range(0), 0
        elif tag == "table:table-row":
            self._rows = range(top := self._rows.stop, top + count("rows-repeated"))
            self._columns = range(0)
        elif tag in {"table:table-cell", "table:covered-table-cell"}:
            self._columns = range(left := self._columns.stop, left + count("columns-repeated"))
            if not any(key.startswith("office:") for key in attributes):  # empty
                return
            self._width, top = max(self._width, self._columns.stop), self._rows.start
            _check_extent(self._rows.stop, self._width)
            if (height := count("rows-spanned")) > 1:
                corner = (top + height - 1, left + count("columns-spanned") - 1)
                self.merged[self._sheet].append(((top, left), corner))
            if attributes.get("office:value-type") == "percentage":
                self._percentages[self._sheet].append((self._rows, self._columns))

    def percentages(self, sheet: str, end: int) -> set[Cell]:
        blocks = ((range(r.start, min(r.stop, end)), c) for r, c in self._percentages[sheet])
        return {(row, column) for rows, columns in blocks for row in rows for column in columns}
