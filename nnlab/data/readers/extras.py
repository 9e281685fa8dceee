"""Rows that stand among the data but are none: a second header, totals and footnotes."""

import re
from dataclasses import replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare, is_gap
from nnlab.data.quantities import quantity
from nnlab.data.readers.header import is_value
from nnlab.data.table import Table

NOTE, _TOTALS = "it is a note", "it holds totals"
_SUM = "totals?|totale|totaal|sum|summe|somme|gesamt|итого|合计|合計"
_TOTAL = re.compile(rf"(grand |sub ?-?)?({_SUM}|average|mean|avg)( ?\(.*\))?:?", re.IGNORECASE)
_SUBTOTAL = re.compile(rf"\b(?:sub)?(?:{_SUM}|ergebnis)\b")


@np.errstate(invalid="ignore", over="ignore")  # sums of huge or infinite values match nothing
def without_extras(table: Table) -> Table:
    table = _without(table, dict.fromkeys(_repeated_headers(table), "it repeats the header"))
    table = _without(table, dict.fromkeys(_subtotals(table), _TOTALS))
    closing, end = {}, len(table)
    while end > max(3, len(table) - 10) and (reason := _closing(table, end - 1)):
        end -= 1
        closing[end] = reason
    return _without(table, closing)


def _without(table: Table, extras: dict[int, str]) -> Table:
    if not extras:
        return table
    if len(extras) == len(table):
        raise InputError("it has a header and no rows.")
    skipped = table.skipped | {int(table.row_places[row]): why for row, why in extras.items()}
    return replace(table.rows(np.delete(np.arange(len(table)), list(extras))), skipped=skipped)


def _numbers(table: Table, column: int) -> Array:
    """Also of a column that is kept as text. Words are NaN."""
    if column not in table.levels:
        return table.values[:, column].astype(np.float64)
    words, codes = table.levels[column], np.nan_to_num(table.values[:, column], nan=-1)
    numbers = (each and each.values.get(table.decimal) for each in map(quantity, words))
    return np.asarray(np.array([*numbers, None], np.float64)[codes.astype(int)])


def _subtotals(table: Table) -> list[int]:
    """Rows that are named as totals, and add up the rows since the start or an earlier total."""
    named = np.zeros(len(table), bool)
    for column, words in table.levels.items():
        if _SUBTOTAL.search("\n".join(map(str, words)).lower()):
            codes = [k for k, word in enumerate(words) if _SUBTOTAL.search(str(word).lower())]
            named |= np.isin(table.values[:, column], codes)
    if not named.any():
        return []
    numbers = np.column_stack([_numbers(table, column) for column in range(min(table.width, 50))])
    numbers[~np.isfinite(numbers)] = 0
    sums = np.cumsum(np.where(named[:, None], 0, numbers), axis=0)
    found: list[int] = []
    for row in np.flatnonzero(named).tolist():
        filled = numbers[row] != 0
        blocks = sums[row] - np.vstack([np.zeros_like(sums[0]), sums[found[-100:]]])
        agreeing = (np.isclose(blocks, numbers[row], 1e-6) & filled).sum(axis=1)
        if agreeing.max() > filled.sum() / 2:
            found.append(row)
    return found


def _cell(table: Table, row: int, column: int) -> Label | None:
    value = table.values[row, column].item()
    if value != value:
        return None
    return table.levels[column][int(value)] if column in table.levels else value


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
        return _TOTALS
    if list(filled) == list(words) == [0] and table.width > 2 and " " in word and bare(word):
        return NOTE
    summed = [c for c, cell in filled.items() if not isinstance(cell, str) or _is_amount(cell)]
    enough = len(summed) >= (1 if word or len(filled) < table.width else 2)
    summed.sort(key=lambda c: len(table.levels.get(c, ())))  # the quickest to convert first
    return _TOTALS if row >= 8 and enough and all(_sums_up(table, row, c) for c in summed) else None


def _is_amount(cell: str) -> bool:
    return not is_gap(cell) and quantity(cell) is not None


def _sums_up(table: Table, row: int, column: int) -> bool:
    numbers = _numbers(table, column)
    above, last = numbers[:row], numbers[row]
    return not (above == last).any() and bool(np.isclose(np.nansum(above), last, 1e-4))
