"""What every reader returns: rows of values, before anything is decided about their meaning."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from nnlab.compute.rows import thread_pieces
from nnlab.compute.threads import parallel
from nnlab.core.arrays import Array
from nnlab.core.dataset import Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare, listing

# Two reasons for a skipped row. An empty line, without even separators, is no row of the table.
BLANK, EMPTY_LINE = "it is blank", "it is an empty line"


@dataclass(frozen=True)
class Table:
    """A vector, matrix, data frame or stack of images.

    A missing value is NaN. Text keeps its spelling, and a typed date is text in ISO 8601.
    """

    values: Array  # (rows, columns), or (rows, ...) for images
    names: tuple[str, ...] = ()
    levels: dict[int, tuple[Label, ...]] = field(default_factory=dict)  # text: values index these
    factors: tuple[int, ...] = ()  # text columns that their maker declared to be categories
    fractions: tuple[int, ...] = ()  # columns whose 0.5 a sheet showed as 50%
    places: Array | None = None  # each row's line, row number or picture file; by default 1, 2...
    unit: str = "row"  # what `places` are: line, row or file
    source: str = "data"  # for messages
    all_text: bool = False  # whether its format has no types, so that "7" may mean the number
    decimal: str = "."  # the likelier decimal mark in its text...
    decimal_is_sure: bool = False  # ...and whether the other mark can only part thousands
    skipped: dict[int, str] = field(default_factory=dict)  # place -> what stood there, if no data
    notes: tuple[str, ...] = ()  # what else the reader left out or assumed

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return math.prod(self.values.shape[1:])

    @property
    def row_places(self) -> Array:
        return np.arange(1, len(self) + 1) if self.places is None else self.places

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"V{column + 1}"

    def named(self) -> Self:
        """With R's default names, V1 and so on, if the columns have none."""
        return self if self.names else replace(self, names=default_names(self.width))

    def place(self, row: int, column: int | None = None) -> str:
        where = f"{self.source}, {self.unit} {self.row_places[row]}"
        unnamed = column is None or (self.width == 1 and not self.names)
        return where if unnamed else f"{where}, column {self.name(column or 0)}"

    def place_of(self, word: Label, column: int) -> str:
        """Where a word first stands in a column."""
        words, index = self.distinct(column)
        return self.place(int((index == words.index(word)).argmax()), column)

    def look_up(self, wanted: Sequence[str]) -> list[int | None]:
        """Columns by name. Letter case and punctuation count only where they must."""
        names = self.named().names if wanted else ()
        exact = {name: column for column, name in enumerate(names)}
        if all(name in exact for name in wanted):
            return [exact[name] for name in wanted]
        # No column answers to two names, or CD4+ would stand in for a missing CD4-.
        free, taken = defaultdict(list), set(wanted)
        for column, name in enumerate(names):
            if name not in taken:
                free[bare(name)].append(column)
        alike = ([exact[name]] if name in exact else free.pop(bare(name), []) for name in wanted)
        return [columns[0] if len(columns) == 1 else None for columns in alike]

    def find(self, wanted: Sequence[str]) -> list[int]:
        """Like `look_up`, for columns that must be there."""
        found = self.look_up(wanted)
        if None in found:
            import difflib

            name, names, taken = wanted[found.index(None)], self.named().names, set(found)
            free = [own for column, own in enumerate(names) if column not in taken]
            close = difflib.get_close_matches(name, free, 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"{self.source} has no column {name}.{hint} {self.columns_told()}")
        return [column for column in found if column is not None]

    def columns_told(self, most: int = 12) -> str:
        """A sentence for a message."""
        start = "Its columns are" if self.names else "It has no header, so its columns are"
        return f"{start} {listing(self.named().names, most)}."

    def rows(self, index: Array) -> Self:
        if self.values.ndim == 2 and self.values.flags.f_contiguous:
            given, taken = self.values.T, np.empty((self.width, len(index)), self.values.dtype)
            parallel(
                lambda part: given[part].take(index, 1, taken[part], "wrap"),  # needs no buffer
                thread_pieces(given),
            )
            values = taken.T
        else:
            values = self.values[index]
        return replace(self, values=values, places=self.row_places[index])

    def columns(self, chosen: Sequence[int]) -> Self:
        if list(chosen) == list(range(self.width)):
            return self
        factors, fractions = set(self.factors), set(self.fractions)
        values, index = self.values, np.array(chosen, int)
        if len(index) and (np.diff(index) == 1).all():
            values = values[:, index[0] : index[-1] + 1]  # needs no copy
        else:
            values = values.take(index, 1) if values.flags.c_contiguous else values[:, index]
        return replace(
            self,
            values=values,
            names=tuple(map(self.name, chosen)),
            levels={new: self.levels[old] for new, old in enumerate(chosen) if old in self.levels},
            factors=tuple(new for new, old in enumerate(chosen) if old in factors),
            fractions=tuple(new for new, old in enumerate(chosen) if old in fractions),
        )

    def without(self, columns: Iterable[int]) -> Self:
        unwanted = set(columns)
        return self.columns([c for c in range(self.width) if c not in unwanted])

    def distinct(self, column: int) -> tuple[list[Label], Array]:
        """The values that occur in a column, and each row's index into them, -1 if missing."""
        if column not in self._distinct:
            self._distinct[column] = self._find_distinct(column)
        return self._distinct[column]

    def count_levels(self) -> None:
        """Finds `distinct` of all the text columns at once, on threads if they are long."""
        if len(self) > 2**15:
            parallel(self.distinct, list(self.levels))

    @cached_property
    def _distinct(self) -> dict[int, tuple[list[Label], Array]]:
        return {}

    def _find_distinct(self, column: int) -> tuple[list[Label], Array]:
        values = self.values[:, column]
        if column in self.levels:
            words = self.levels[column]
            has_gaps = values.dtype.kind == "f" and np.isnan(values.min(initial=0))
            index = (np.where(values == values, values, -1) if has_gaps else values).astype(int)
            occurs = np.zeros(len(words) + 1, bool)
            occurs[index] = True
            if (occurs := occurs[:-1]).all():
                return list(words), index
            renumbered = np.append(np.cumsum(occurs) - 1, -1)
            return [words[code] for code in np.flatnonzero(occurs).tolist()], renumbered[index]
        if values.dtype.kind in "iu" and 0 <= values.min(initial=0) <= values.max(initial=0) < 256:
            occurs = np.bincount(values := values.astype(int)) > 0  # as labels are: no need to sort
            return [int(v) for v in np.flatnonzero(occurs)], (np.cumsum(occurs) - 1)[values]
        present = values == values
        occurring, inverse = np.unique(values[present], return_inverse=True)
        index = np.full(len(values), -1)
        index[present] = inverse
        return [int(v) if v % 1 == 0 else v for v in occurring.tolist()], index

    def cells(self, column: int) -> list[Label | None]:
        words, index = self.distinct(column)
        return list(map([*words, None].__getitem__, index.tolist()))

    def with_gaps(self, spellings: Sequence[str]) -> Self:
        """With the cells that are spelt so, or that hold such a number, as missing values."""
        numbers = [n for n in map(as_number, spellings) if n is not None and n == n]
        gaps = np.isin(self.values, numbers)
        for column, words in self.levels.items():
            codes = [k for k, w in enumerate(words) if w in spellings or as_number(w) in numbers]
            gaps[:, column] = np.isin(self.values[:, column], codes)
        return replace(self, values=np.where(gaps, np.nan, self.values)) if gaps.any() else self


# A file's content by name: its tables, and for anything else a phrase that says what it is.
Objects = dict[str, Table | str]


def default_names(width: int) -> tuple[str, ...]:
    return tuple(f"V{column + 1}" for column in range(width))


def text_column(cells: Iterable[Label | None]) -> Table:
    """A column of text, None where it is missing."""
    seen: dict[Label, int] = {}
    codes = [np.nan if cell is None else seen.setdefault(cell, len(seen)) for cell in cells]
    return Table(np.array(codes, np.float64)[:, None], levels={0: tuple(seen)})


def date_column(moments: Array) -> Table:
    """A column of NumPy's dates as text: days alone, unless some have a time of day."""
    distinct, index = np.unique(moments.astype("datetime64[s]"), return_inverse=True)
    distinct = distinct[~np.isnat(distinct)]
    days = distinct.astype("datetime64[D]")
    words = np.datetime_as_string(days if (days == distinct).all() else distinct).tolist()
    codes = np.where(index < len(words), index, np.nan).reshape(-1, 1)
    return Table(codes, levels={0: tuple(word.replace("T", " ") for word in words)})


def side_by_side(parts: Sequence[Table], names: Sequence[str] = ()) -> Table:
    levels: dict[int, tuple[Label, ...]] = {}
    factors: list[int] = []
    start = 0
    for part in parts:
        levels |= {start + column: own for column, own in part.levels.items()}
        factors += [start + column for column in part.factors]
        start += part.values.shape[1]
    values = np.vstack([part.values.T for part in parts]).T  # each column in one piece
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
