"""How a text file parts its cells, judged from its first lines."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress

from nnlab.core.errors import InputError
from nnlab.data.readers.header import CellRow, Row, is_blank, is_value, known_names, usual_length
from nnlab.data.readers.hints import Hints

_SEPARATORS = "\t;,| "  # of two that fit equally, the earlier. A space stands for any white space
_TWO_NUMBERS = re.compile(r"(?!\d{1,3} \d{3}\b) *-?\d[\d.]* +-?\.?\d[\d.]*( |$)")  # not 1 234
_MOMENT = re.compile(rb'"[^"]*"|(?<!\S)(\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?!\S)')


def records(
    text: bytes, separator: str, *, strict: bool = True, quote: str = '"'
) -> Iterator[CellRow]:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="\n")
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield CellRow(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line} has a stray quotation mark. Remove or close it.") from None


def _sample_end(text: bytes) -> int:
    """After about 32 kB, and a dozen lines at least."""
    end = 0
    for _ in range(12):
        end = text.find(b"\n", end) + 1 or len(text)
    return text.find(b"\n", max(end - 1, 2**15)) + 1 or len(text)


def first_records(text: bytes, separator: str, *, strict: bool = False) -> list[CellRow]:
    end = _sample_end(text)
    found: list[CellRow] = []
    with suppress(InputError):  # the wrong separator, or a fault that the full reading reports
        found.extend(records(text[:end], separator, strict=strict))
    return found[:-1] if end < len(text) and len(found) > 1 else found


def find_separator(text: bytes, hints: Hints) -> str:
    sample = text[: _sample_end(text)]

    def merit(separator: str) -> tuple[int, float]:
        rows = [each.cells for each in first_records(text, separator) if not is_blank(each.cells)]
        named = max((known_names(row, hints) for row in rows[:12]), default=0)
        strictly = first_records(text, separator, strict=True) if b'"' in sample else rows
        quotes_fit = len(strictly) > min(len(rows) / 2, 2)
        if len(rows) > 1 and not text.startswith(b'"') and _is_one_column(rows, separator):
            return named, 0
        return named, _fit(rows, separator) * (1 if quotes_fit else 0.3) if rows else 0

    # Those that do not occur all give one column, so the first stands for the rest.
    absent = [each for each in "\t;|" if each.encode() not in sample]
    return max((each for each in _SEPARATORS if each not in absent[1:]), key=merit)


def _is_one_column(rows: list[Row], separator: str) -> bool:
    """One heading over cells such as 1,5 or 7 kg or New York."""
    if len(rows[0]) > 1 or separator not in ", ":
        return False
    if separator == " " and not any(is_value(cell) for row in rows[:20] for cell in row):
        return True
    return usual_length(rows) == 2 and is_value(rows[1][0])


def _fit(rows: list[Row], separator: str) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    if (length := usual_length(rows)) == 1:
        return 0.01
    regular = [row for row in rows if len(row) in {length, max(length - 1, 2), length + 1}]
    if separator == "\t":  # a file in aligned columns may have a tab here and there, or several
        crowded = all(any(map(_TWO_NUMBERS.match, row[:5])) for row in regular[-3:])
        doubled = any(len(row) > length == sum(map(bool, row)) and row[-1] for row in rows[1:])
        if crowded or doubled:
            return 0.02
    if separator == " ":  # text has spaces in it anyway
        return len(regular) / len(rows) * (0.6 if any(map(is_value, rows[-1])) else 0.3)
    return len(regular) / len(rows)


def with_doubled_quotes(text: bytes) -> bytes:
    """With `""` for each `\\"`, if that is how the file writes a quotation mark, as R does."""
    if b"\\" not in text or (start := text.find(b'\\"')) < 0:
        return text
    sample = text[text.rfind(b"\n", 0, start) + 1 :][: 2**14]
    cell = re.compile(rb'(?<![^\t;,| \n])"(?:[^"]|"")*+"(?![^\t;,| \n])')
    plain, doubled = (cell.sub(b"", s).count(b'"') for s in (sample, sample.replace(b'\\"', b'""')))
    return text.replace(b'\\"', b'""') if doubled < plain else text


def with_moments_quoted(text: bytes) -> bytes:
    """R's write.table leaves a date and its time unquoted, as two cells under one heading."""

    def quoted(some: bytes) -> bytes:
        return _MOMENT.sub(lambda match: b'"%s"' % match[1] if match[1] else match[0], some)

    def spare_cells(some: bytes) -> set[int]:
        """How much longer than the header the rows are, without R's row numbers."""
        rows = [each.cells for each in first_records(some, " ") if each.cells]
        numbered = all(row[0].isdigit() for row in rows[1:]) and b'\n"' in some
        spare = {len(row) - len(rows[0]) for row in rows[1:]}
        return {0} if numbered and spare == {1} else spare

    start = text[: 2**16]
    if quoted(start) == start or spare_cells(start) == {0}:
        return text
    return quoted(text) if spare_cells(quoted(start)) in ({0}, {1}) else text
