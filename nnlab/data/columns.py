"""Input columns: which are numbers, categories or identifiers, learnt from the training rows."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, folded, listing
from nnlab.data.table import Table, as_bytes

MOST_CATEGORIES = 1000
_ROW_NAMES = re.compile(r"Unnamed: 0(\.\d)?|\.\.\.1|row\.?names")
_IDENTIFIER = re.compile(r"(?i:(.*[ _.])?id|idx|index|row|no\.?|#)|.*[a-z](Id|ID)")
_DRESSED_NUMBER = re.compile(r"[-+(]?[$€£¥]?\s?[-+]?\d[\d.,'’\s]*(%|[$€£¥)]| [a-zA-Z°]{1,3})?")  # noqa: RUF001
_DATE = re.compile(r"\d\d?\.\d\d?\.\d+")

log = logging.getLogger("nnlab")


class Contents:
    """What a column of text amounts to."""

    def __init__(self, table: Table, column: int) -> None:
        words, index = table.distinct(column)
        numbers = [as_number(word) for word in words]
        text = [str(word) for word, number in zip(words, numbers, strict=True) if number is None]
        plain = sum(number is not None and number == number for number in numbers)
        dressed = sum(bool(_DRESSED_NUMBER.fullmatch(w)) and not _DATE.fullmatch(w) for w in text)
        declared = column in table.factors
        # A few numbers among words are categories (2, 4, more); many are numbers with a slip.
        mostly_numbers = plain + dressed > max(len(words) / 2, 5) or dressed == len(text)
        self.are_numbers = not declared and mostly_numbers
        most = min(MOST_CATEGORIES, max(10, (index >= 0).sum() / 2))
        self.are_identifiers = not self.are_numbers and len(words) > most
        logical = all(str(word).lower() in {"true", "false"} for word in words)
        self.are_categories = logical or not (self.are_numbers or self.are_identifiers)


def ordered(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Sorted, by value where the text spells a number: 2 comes before 10."""

    def key(label: Label) -> tuple[bool, float, str]:
        number = as_number(label)
        is_text = number is None or number != number
        return is_text, 0 if is_text else number or 0, str(label)

    return tuple(sorted(labels, key=key))


def matching(labels: Sequence[Label], known: Sequence[Label]) -> list[int | None]:
    """Each label's place among the known ones: by spelling, or else by value or in any case."""

    def loosely(label: Label) -> float | str:
        number = as_number(label)
        return folded(str(label)) if number is None or number != number else number

    exact = {str(label): place for place, label in enumerate(known)}
    loose = {loosely(label): place for place, label in enumerate(known)}
    # Where case tells labels apart, as a and A, or could, it must match.
    cased = len(loose) < len(known) or all(len(str(label)) == 1 for label in known)
    loose = {key: place for key, place in loose.items() if not (cased and isinstance(key, str))}
    return [exact.get(str(label), loose.get(loosely(label))) for label in labels]


def check_spelling(table: Table, column: int, remedy: str) -> None:
    words, index = table.distinct(column)
    seen: dict[str, Label] = {}
    for place, word in enumerate(words):
        other = seen.setdefault(folded(str(word)), word)
        if other != word and len(str(word)) > 2:
            raise InputError(
                f"{table.place(int((index == place).argmax()), column)}: {word!r} differs from "
                f"{other!r} only in letter case, spacing or punctuation. Spell them alike. {remedy}"
            )


def check_finite(table: Table) -> None:
    values = table.values
    if values.dtype.kind == "f" and np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{table.place(row, column)}: the value is infinite. Correct it, or leave it blank."
        )


def row_labels(table: Table, spared: Sequence[int] = ()) -> list[int]:
    """Columns that number or name the rows. In a file sorted by class they give away the label."""
    found = []
    for column, name in enumerate(table.names):
        # R calls the row names X when it reads them back in.
        reread = name == "X" and column == 0 and table.width > 3
        if column in spared or not (
            reread or _ROW_NAMES.fullmatch(name) or _IDENTIFIER.fullmatch(name)
        ):
            continue
        values, _ = table.distinct(column)
        whole = not any(isinstance(value, float) for value in values)
        distinct = len(values) == len(table) and whole
        if _ROW_NAMES.fullmatch(name) or (distinct and not (reread and "Y" in table.names)):
            found.append(column)
    return found


def learn_columns(
    x: Table, categorical: Sequence[str]
) -> tuple[Table, dict[int, tuple[str, ...]], list[str]]:
    """The columns worth keeping, the levels of the categorical ones, and notes on the rest."""
    forced = x.find(categorical)
    reasons = dict.fromkeys(row_labels(x, forced), "it only numbers or names the rows")
    levels = {}
    for column in sorted({*x.levels, *forced} - reasons.keys()):
        name = x.name(column)
        if column not in forced:
            contents = Contents(x, column)
            remedy = f"Or list {name} under data.categorical or data.drop."
            if contents.are_numbers:
                x.numbers(column, f"Write it without units or thousands separators. {remedy}")
                continue
            if contents.are_identifiers:
                reasons[column] = "it has too many different texts (data.categorical keeps it)"
                continue
            if column not in x.factors:
                check_spelling(x, column, remedy)
        levels[column] = tuple(map(str, ordered(x.distinct(column)[0])))
    if x.values.dtype.kind == "f":
        for column in np.flatnonzero(np.isnan(x.values[0])).tolist():
            if np.isnan(x.values[:, column]).all():
                reasons[column] = "it is empty"
    kept = [column for column in range(x.width) if column not in reasons]
    notes = [f"Column {x.name(column)} is left out: {why}." for column, why in reasons.items()]
    if not kept:
        raise InputError(" ".join([f"{x.source} has no input columns.", *notes]))
    categories = {new: levels[old] for new, old in enumerate(kept) if old in levels}
    return x.columns(kept), categories, notes


def encode_inputs(x: Table, layout: Layout) -> Array:
    """The `x` of `Rows`, from a table that has the layout's columns in order."""
    values = x.values
    if x.levels or layout.categories:
        values = values.astype(np.float64)
        for column in x.levels.keys() - layout.categories.keys():
            values[:, column] = x.numbers(column, "The training rows have numbers there.")
        for column, levels in layout.categories.items():
            values[:, column] = _level_numbers(x, column, levels)
    if layout.image:
        values = as_bytes(values)
    if values.dtype != np.float32 and not (layout.image and values.dtype == np.uint8):
        values = values.astype(np.float64, copy=False)
    check_finite(replace(x, values=values))
    return np.ascontiguousarray(values)


def _level_numbers(x: Table, column: int, levels: tuple[str, ...]) -> Array:
    words, index = x.distinct(column)
    codes = matching(words, levels)
    if new := [word for word, code in zip(words, codes, strict=True) if code is None]:
        log.warning(
            f"{x.source}, column {x.name(column)}: no training row has {listing(new, 5)}, "
            "so it counts as missing."
        )
    return np.array([*codes, None], np.float64)[index]
