"""Rows that stand among the data but are none: a second header, totals and footnotes."""

import re
from dataclasses import replace

import numpy as np

from nnlab.core.dataset import Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare
from nnlab.data.readers.header import is_value
from nnlab.data.table import Table

_TOTAL = re.compile(
    r"(grand |sub ?-?)?(totals?|totale|totaal|sum|summe|somme|gesamt|average|mean|avg|"
    r"итого|合计|合計)( ?\(.*\))?:?",
    re.IGNORECASE,
)


def without_extras(table: Table) -> Table:
    extras = dict.fromkeys(_repeated_headers(table), "it repeats the header")
    end = len(table)
    while end > max(3, len(table) - 10) and (reason := _closing(table, end - 1)):
        end -= 1
        extras[end] = reason
    if not extras:
        return table
    if len(extras) == len(table):
        raise InputError("it has a header and no rows.")
    skipped = table.skipped | {int(table.row_places[row]): why for row, why in extras.items()}
    return replace(table.rows(np.delete(np.arange(len(table)), list(extras))), skipped=skipped)


def _cell(table: Table, row: int, column: int) -> Label | None:
    value = table.values[row, column].item()
    return (
        None
        if value != value
        else table.levels[column][int(value)]
        if column in table.levels
        else value
    )


def _repeated_headers(table: Table) -> list[int]:
    """As where two files were joined."""
    names = table.names[:50]
    hits = np.zeros(len(table), np.uint8)
    for column, name in enumerate(names):
        if name in table.levels.get(column, ()):
            hits += table.values[:, column] == table.levels[column].index(name)
    words = sum(as_number(name) is None for name in names)
    return np.flatnonzero(hits > words / 2).tolist()


def _closing(table: Table, row: int) -> str | None:
    """Why the last row is not data, if it is not."""
    cells = {column: _cell(table, row, column) for column in range(table.width)}
    filled = {column: cell for column, cell in cells.items() if cell is not None}
    words = {c: cell for c, cell in filled.items() if isinstance(cell, str) and not is_value(cell)}
    if any((table.values[:row, c] == table.values[row, c]).any() for c in words) or len(words) > 1:
        return None
    word = next(iter(words.values()), "")
    if _TOTAL.fullmatch(word) and table.width > 1:
        return "it holds totals"
    if list(filled) == list(words) == [0] and table.width > 2 and " " in word and bare(word):
        return "it is a note"
    return "it holds totals" if _sums_up(table, row, len(filled) < table.width) else None


def _sums_up(table: Table, row: int, has_blanks: bool) -> bool:
    last = table.values[row].astype(np.float64)
    summed = [c for c in np.flatnonzero(last == last).tolist() if c not in table.levels]
    if row < 8 or len(summed) < 2 - has_blanks:
        return False
    for column in summed:
        above = table.values[:row, column].astype(np.float64)
        with np.errstate(invalid="ignore", over="ignore"):
            if (above == last[column]).any() or not np.isclose(
                np.nansum(above), last[column], 1e-4
            ):
                return False
    return True
