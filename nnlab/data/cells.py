"""What the text in one cell means."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from nnlab.core.dataset import Label

MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?"})
# Among words these may be categories, but among numbers they can only be gaps.
_GAPS = frozenset(
    {"-", "--", "–", "—", ".", "none", "missing", *map(str.lower, MISSING)}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_WORD = re.compile(r"[^\W\d_](?:[^\W\d_A-Z]|(?<![a-z])[A-Z])*|\d+|#")
_LOGICAL = {"true": 1.0, "false": 0.0}


def as_number(cell: Label) -> float | None:
    """The number that a cell spells, NaN for a gap, or None for any other text."""
    if not isinstance(cell, str):
        return float(cell)
    word = cell.strip().lower().replace("−", "-")
    if word in _GAPS:
        return math.nan
    try:
        return None if "_" in word else float(word)  # Python alone reads 1_2 as 12
    except ValueError:
        return _LOGICAL.get(word)


def is_gap(cell: Label) -> bool:
    return isinstance(cell, str) and cell.strip().lower() in _GAPS


def bare(name: str) -> str:
    """A column's name without its case and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


@lru_cache(2**16)
def spaced(name: str) -> str:
    """A column's name as words: `PatientID` and `patient_id` are both `patient id`."""
    return " ".join(_WORD.findall(name)).casefold()


def folded(text: str) -> str:
    """Text without what typing it twice may change: case, spacing, accents' form, a full stop."""
    words = unicodedata.normalize("NFKC", text).casefold().split()
    return "".join(filter(str.isprintable, " ".join(words))).removesuffix(".")


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message, cut short if there are many."""
    every = [str(name) for name in names]
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more
