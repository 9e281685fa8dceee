"""CSV that a spreadsheet cannot mistake for formulas."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from functools import cache

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# Such as +ve, -5 kg or +/-. Without brackets, operators or a cell's name, nothing can be run.
_HARMLESS = re.compile(r"[-+/]+|[-+](?!.*[^\W\d]\d)[\w .%]+")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return csv_by_column(header, zip(*rows, strict=True))


def csv_by_column(header: Sequence[str] | None, columns: Iterable[Sequence[object]]) -> str:
    """CSV in which no cell is a formula. None is an empty cell; lists and mappings are JSON."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header is not None:
        writer.writerow(map(_csv_cell, header))
    writer.writerows(zip(*map(_csv_column, columns), strict=True))
    return text.getvalue()


def _csv_column(cells: Sequence[object]) -> Iterable[object]:
    """Numbers need no guard, and a label is looked at only once."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {bool, int, float}:
        return cells
    return map(cache(_csv_cell) if kinds == {str} else _csv_cell, cells)


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        bare = value.strip()
        is_safe = len(bare) < 2 or NUMBER.fullmatch(bare) or _HARMLESS.fullmatch(bare)
        if bare.startswith(("=", "+", "-", "@")) and not is_safe:
            value = "'" + value  # how a spreadsheet is told that a cell is text
        return value.replace("\r\n", "\n").replace("\r", "\n")  # a lone \r would go unquoted
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value
