"""CSV and TSV files. They are converted a block at a time, so memory follows the result."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TextIO

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.data.cells import MISSING
from nnlab.data.readers.dialect import DECIMAL_COMMA, Dialect, Row, is_blank, sniff
from nnlab.data.readers.packing import check_size, unpacked
from nnlab.data.table import Objects, Table, as_bytes, unique_names

Levels = dict[int, dict[str, int]]  # text column -> word -> its code
Block = tuple[Array, Array]  # values, and their line numbers

# Spellings that a float would lose, and a label must keep: 007, +1, 1_2, a long code.
_NOT_PLAIN = re.compile(r"_|\n(?:0\d+|\+\d+|\d{16,})\n")


def read_delimited(content: bytes) -> Objects:
    stream, size = unpacked(content), 0
    while piece := stream.read(2**22):
        check_size(size := size + len(piece))
    try:
        text = _text(content)
        sample = [*islice(text, 12), *text.readlines(2**16)]
        return {"": _table(content, sniff(sample))}
    except UnicodeDecodeError:
        raise InputError(
            "its encoding is not UTF-8: it may be in a Windows code page or UTF-16, or not be "
            'text. Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None


def _text(content: bytes) -> TextIO:
    return io.TextIOWrapper(unpacked(content), "utf-8-sig", newline="")


def _rows(content: bytes, dialect: Dialect) -> Iterator[tuple[int, Row]]:
    """The rows of data, each with its line number."""
    reader = csv.reader(
        _text(content), delimiter=dialect.separator, skipinitialspace=True, strict=True
    )
    width, line = dialect.width, 0
    try:
        for row in islice((row for row in reader if not is_blank(row)), dialect.skipped, None):
            if width == 1 and line:  # between the rows of one column, a blank line is a gap
                yield from ((blank, [""]) for blank in range(line + 1, reader.line_num))
            line = reader.line_num
            if len(row) != width:
                if len(row) < width or not is_blank(row[width:]):
                    raise InputError(
                        f"line {line} has {len(row)} cells where the table has {width}. Look "
                        "there for a note, a lost separator or a stray quotation mark."
                    )
                del row[width:]
            yield line, row
    except csv.Error:
        raise InputError(
            f"a stray quotation mark follows line {line}. Remove or close it."
        ) from None


def _table(content: bytes, dialect: Dialect) -> Table:
    levels: Levels = {}
    first = list(islice(_rows(content, dialect), max(16, 2**14 // dialect.width)))
    if not first:
        raise InputError("it has a header and no rows.")
    _converted([row for _, row in first], dialect, levels)
    blocks = None
    if not levels and dialect.width > 1:
        with suppress(ValueError):
            blocks = list(_numeric_blocks(content, dialect, first_line=first[0][0]))
    while blocks is None:
        known = len(levels)
        blocks = list(_blocks(content, dialect, levels))
        if len(levels) > known:  # a column turned out to be text: read it again as such
            blocks = None
    values, lines = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    words = {column: tuple(seen) for column, seen in levels.items()}
    return Table(values, unique_names(dialect.names), dict(words), lines=lines, unit="line")


def _numeric_blocks(content: bytes, dialect: Dialect, first_line: int) -> Iterator[Block]:
    """The fast way, for a table of numbers alone. Anything else raises ValueError."""
    numbered = islice(enumerate(_text(content), 1), first_line - 1, None)
    filled = ((number, line) for number, line in numbered if not line.isspace())
    while batch := list(islice(filled, _block_rows(dialect))):
        numbers, lines = zip(*batch, strict=True)
        values = np.loadtxt(lines, delimiter=dialect.separator, comments=None, ndmin=2)
        yield as_bytes(values.reshape(len(lines), dialect.width)), np.array(numbers)


def _blocks(content: bytes, dialect: Dialect, levels: Levels) -> Iterator[Block]:
    numbered = _rows(content, dialect)
    while batch := list(islice(numbered, _block_rows(dialect))):
        numbers, rows = zip(*batch, strict=True)
        yield as_bytes(_converted(rows, dialect, levels)), np.array(numbers)


def _block_rows(dialect: Dialect) -> int:
    return max(64, 2**15 // dialect.width)


def _converted(rows: Sequence[Row], dialect: Dialect, levels: Levels) -> Array:
    block = np.empty((dialect.width, len(rows)))
    for column, cells in enumerate(zip(*rows, strict=True)):
        if column not in levels:
            try:
                block[column] = _numbers(cells, dialect.decimal_comma)
                continue
            except ValueError:
                levels[column] = {}
        seen = levels[column]
        words = (_word(cell, dialect.decimal_comma) for cell in cells)
        block[column] = [np.nan if w in MISSING else seen.setdefault(w, len(seen)) for w in words]
    return np.ascontiguousarray(block.T)


def _word(cell: str, decimal_comma: bool) -> str:
    word = unicodedata.normalize("NFC", cell.strip())
    is_number = decimal_comma and DECIMAL_COMMA.fullmatch(word)
    return word.replace(",", ".") if is_number else word


def _numbers(cells: Sequence[str], decimal_comma: bool) -> list[float]:
    if _NOT_PLAIN.search("\n".join(["", *cells[:256], ""])):
        raise ValueError
    if decimal_comma:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return list(map(float, cells))
    except ValueError:
        return [np.nan if cell.strip() in MISSING else float(cell) for cell in cells]
