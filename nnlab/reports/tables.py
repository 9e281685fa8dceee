"""Tables, and their forms as plain text, Markdown and CSV. Users' text stays text in each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from nnlab.storage.csv_text import csv_text

FIGURE = re.compile(r"[-+±<]? ?[\d.][\d.,e%+-]*|[–·]?")  # what a column of numbers may hold
MARKUP = re.compile(r"[&<>\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])")
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Rounded(str):
    """A number as people read it. It keeps its value, for files that programs read."""

    value: float | None

    def __new__(cls, text: str, value: float | None) -> Self:
        self = super().__new__(cls, text)
        self.value = value
        return self


def rounded(value: float | None, style: str = "") -> Rounded:
    """In a format such as `.2%`, or else to four digits."""
    return Rounded(format(value, style) if style and value is not None else cell_text(value), value)


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    note: str = ""
    minor: Sequence[str] = ()  # columns that a narrow screen goes without

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        return [[cell_text(value) for value in row] for row in (self.header, *self.rows)]

    def as_text(self) -> str:
        return "\n".join("  ".join(row).rstrip() for row in _padded(self.cells()))

    def as_csv(self) -> str:
        rows = ([c.value if isinstance(c, Rounded) else c for c in row] for row in self.rows)
        return csv_text(self.header, rows)

    def as_markdown(self) -> str:
        cells = [[markdown_text(cell) for cell in row] for row in self.cells()]
        header, *rows = _padded(cells, least=3)
        rule = [
            "-" * (len(cell) - 1) + (":" if numeric else "-")
            for cell, numeric in zip(header, numeric_columns(cells), strict=True)
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def numeric_columns(cells: list[list[str]]) -> list[bool]:
    """Which columns hold only figures below their header; those are set flush right."""
    return [all(map(FIGURE.fullmatch, column[1:])) for column in zip(*cells, strict=True)]


def _padded(cells: list[list[str]], least: int = 0) -> list[tuple[str, ...]]:
    columns = []
    for column, numeric in zip(zip(*cells, strict=True), numeric_columns(cells), strict=True):
        width = max(least, *map(len, column))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in column])
    return list(zip(*columns, strict=True))


def cell_text(value: object) -> str:
    """A value on one line, with control characters spelled out."""
    match value:
        case str() if value.isprintable():
            return value
        case str():
            return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in value)
        case None:
            return "–"
        case float():
            return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
        case _:
            return cell_text(str(value))


def setting_text(value: object) -> str:
    """A setting much as a config spells it."""
    match value:
        case None | bool():
            return str(value).lower()
        case float():
            return f"{value:g}"
        case list() | tuple():
            return f"[{', '.join(map(setting_text, value))}]"
        case dict():
            return f"{{{', '.join(f'{key}: {setting_text(v)}' for key, v in value.items())}}}"
        case _:
            return str(value)


def in_order(values: Sequence[Any]) -> list[Any]:
    """The distinct values of a setting: numbers ascending, then the rest from the shortest."""
    distinct = {setting_text(value): value for value in values}
    numbers = sorted(value for value in distinct.values() if type(value) in (int, float))
    others = [text for text, value in distinct.items() if type(value) not in (int, float)]
    return numbers + [distinct[text] for text in sorted(others, key=lambda text: (len(text), text))]


def markdown_text(text: str) -> str:
    return MARKUP.sub(lambda mark: ENTITIES.get(mark[0], f"\\{mark[0]}"), cell_text(text))
