"""The spellings of categories and classes: their order, and which of them are the same."""

import re
from collections.abc import Sequence

from nnlab.core.dataset import Label
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, folded
from nnlab.data.table import Table

MOST_CATEGORIES = 1000


def are_too_many(levels: int, rows: int) -> bool:
    """Whether so many different texts name their rows, rather than sort them into kinds."""
    return levels > min(MOST_CATEGORIES, max(10, rows / 2))


def ordered(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Sorted, by value where the text spells a number: 2 comes before 10."""

    def key(label: Label) -> tuple[bool, float, str]:
        number = as_number(label)
        is_text = number is None or number != number
        return is_text, 0 if is_text else number or 0, str(label)

    return tuple(sorted(labels, key=key))


def typed(words: Sequence[Label]) -> list[Label]:
    """Numbers for the words, if that loses nothing: 7 and 2.5 become numbers; 007 and 4.10 stay."""
    numbers = [as_number(word) for word in words]
    if not all(isinstance(word, str) for word in words) or None in numbers:
        return list(words)
    if all(word == repr(n) != "nan" for word, n in zip(words, numbers, strict=True)):
        return [number or 0.0 for number in numbers]
    whole = (re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e\+\d\d)?", str(word)) for word in words)
    if all(whole) and not any((number or 0) % 1 for number in numbers):
        return [int(number or 0) for number in numbers]  # also 1 beside 1.0, and NumPy's 1.000e+00
    return list(words)


def matching(labels: Sequence[Label], known: Sequence[Label]) -> list[int | None]:
    """Each label's place among the known ones: by spelling, or else by value or in any case."""

    def loosely(label: Label) -> float | str:
        number = as_number(str(label).replace(",", "."))
        text = folded(str(label)).removesuffix(" 00:00:00")
        return text if number is None or number != number else number

    exact = {str(label): place for place, label in enumerate(known)}
    if all(str(label) in exact for label in labels):
        return [exact[str(label)] for label in labels]
    loose = {loosely(label): place for place, label in enumerate(known)}
    # Where case tells labels apart, as a and A, or could, it must match.
    cased = len(loose) < len(known) or all(len(str(label)) == 1 for label in known)
    loose = {key: place for key, place in loose.items() if not (cased and isinstance(key, str))}
    return [exact.get(str(label), loose.get(loosely(label))) for label in labels]


def check_spelling(table: Table, column: int, remedy: str) -> None:
    seen: dict[str, Label] = {}
    for word in table.distinct(column)[0]:
        other = seen.setdefault(folded(str(word)), word)
        if other != word and len(str(word)) > 2:
            raise InputError(
                f"{table.place_of(word, column)}: {word!r} differs from {other!r} only in letter "
                f"case, spacing or punctuation. Spell them alike. {remedy}"
            )
