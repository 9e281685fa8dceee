"""What every reader returns: rows of values, before anything is decided about their meaning."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, listing


@dataclass(frozen=True)
class Table:
    """A vector, matrix, data frame or stack of images. A missing value is NaN."""

    values: Array  # (rows, columns), or (rows, ...) for images
    names: tuple[str, ...] = ()
    levels: dict[int, tuple[Label, ...]] = field(default_factory=dict)  # text: values index these
    factors: tuple[int, ...] = ()  # text columns that their maker declared to be categories
    lines: Array | None = None  # each row's line in a text file, or its place before a split
    unit: str = "row"  # what `lines` counts
    source: str = "data"  # for messages

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(np.prod(self.values.shape[1:]))

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"V{column + 1}"

    def named(self) -> Self:
        """With R's default names, V1 and so on, if the columns have none."""
        return self if self.names else replace(self, names=tuple(map(self.name, range(self.width))))

    def place(self, row: int, column: int | None = None) -> str:
        where = f"{self.source}, {self.unit} {row + 1 if self.lines is None else self.lines[row]}"
        unnamed = column is None or (self.width == 1 and not self.names)
        return where if unnamed else f"{where}, column {self.name(column or 0)}"

    def find(self, wanted: Sequence[str]) -> list[int]:
        """Columns by name. Letter case and punctuation count only where they must."""
        names = self.named().names
        exact = {name: column for column, name in enumerate(names)}
        # No column answers to two names, or CD4+ would stand in for a missing CD4-.
        taken = {exact[name] for name in wanted if name in exact}
        found: list[int] = []
        for name in wanted:
            alike = {exact[name]} if name in exact else set(self.alike(name)) - taken
            if len(alike) != 1:
                free = [own for column, own in enumerate(names) if column not in taken]
                close = difflib.get_close_matches(name, free, 1)
                hint = f" Did you mean {close[0]}?" if close else ""
                header = "Its columns are" if self.names else "It has no header, so its columns are"
                raise InputError(
                    f"{self.source} has no column {name}.{hint} {header} {listing(names)}."
                )
            found += alike
            taken |= alike
        return found

    def alike(self, name: str) -> list[int]:
        key = bare(name)
        return [column for column, own in enumerate(self.named().names) if bare(own) == key]

    def rows(self, index: Array) -> Self:
        lines = index + 1 if self.lines is None else self.lines[index]
        return replace(self, values=self.values[index], lines=lines)

    def columns(self, chosen: Sequence[int]) -> Self:
        if list(chosen) == list(range(self.width)):
            return self
        factors = set(self.factors)
        return replace(
            self,
            values=self.values.take(np.array(chosen, int), axis=1),
            names=tuple(map(self.name, chosen)),
            levels={new: self.levels[old] for new, old in enumerate(chosen) if old in self.levels},
            factors=tuple(new for new, old in enumerate(chosen) if old in factors),
        )

    def without(self, columns: Iterable[int]) -> Self:
        unwanted = set(columns)
        return self.columns([c for c in range(self.width) if c not in unwanted])

    def distinct(self, column: int) -> tuple[list[Label], Array]:
        """The values that occur in a column, and each row's index into them, -1 if missing."""
        values = self.values[:, column]
        present = values == values
        occurring, inverse = np.unique(values[present], return_inverse=True)
        index = np.full(len(values), -1)
        index[present] = inverse
        if column in self.levels:
            return [self.levels[column][int(code)] for code in occurring], index
        return [int(v) if v % 1 == 0 else v for v in occurring.tolist()], index

    def numbers(self, column: int, remedy: str) -> Array:
        """A column as float64, reading its text as numbers."""
        if column not in self.levels:
            return self.values[:, column].astype(np.float64)
        words, index = self.distinct(column)
        numbers = [as_number(word) for word in words]
        unread = np.array([number is None for number in numbers] + [False])[index]
        if unread.any():
            row = int(unread.argmax())
            raise InputError(
                f"{self.place(row, column)}: {words[index[row]]!r} is not a plain number. {remedy}"
            )
        return np.array([*numbers, np.nan])[index]


# A file's content by name: its tables, and for anything else a phrase that says what it is.
Objects = dict[str, Table | str]


def bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def text_column(cells: Iterable[Label | None]) -> Table:
    """A column of text, None where it is missing."""
    seen: dict[Label, int] = {}
    codes = [np.nan if cell is None else seen.setdefault(cell, len(seen)) for cell in cells]
    return Table(np.array(codes, np.float64)[:, None], levels={0: tuple(seen)})


def side_by_side(parts: Sequence[Table], names: Sequence[str] = ()) -> Table:
    levels: dict[int, tuple[Label, ...]] = {}
    factors: list[int] = []
    start = 0
    for part in parts:
        levels |= {start + column: own for column, own in part.levels.items()}
        factors += [start + column for column in part.factors]
        start += part.width
    values = np.hstack([part.values for part in parts])
    return Table(values, unique_names(names), levels, tuple(factors))


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    """Repeated names numbered as R does it (a, a.1), and blank ones as pandas does."""
    stems = [name.strip() or f"Unnamed: {column}" for column, name in enumerate(names)]
    taken, repeats, unique = set(stems), Counter[str](), []
    for stem in stems:
        name = stem
        while repeats[stem] and name in taken:
            name = f"{stem}.{repeats[stem]}"
            repeats[stem] += name in taken
        repeats[stem] += 1
        taken.add(name)
        unique.append(name)
    return tuple(unique)


def as_bytes(values: Array) -> Array:
    """The values as uint8 if that loses nothing, or else as they are."""
    if values.dtype == np.uint8:
        return values
    small = np.empty_like(values, np.uint8, subok=False)
    # Both in memory order, and a piece at a time, so that most other data is told at once.
    given, kept = values.ravel("K"), small.ravel("K")
    with np.errstate(invalid="ignore"):
        for start in range(0, values.size, 2**16):
            piece = slice(start, start + 2**16)
            kept[piece] = given[piece]
            if not np.array_equal(kept[piece], given[piece]):
                return values
    return small
