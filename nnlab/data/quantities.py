"""Numbers as people write them: with a unit or a currency, thousands marks or a decimal comma."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Label, Role
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, is_gap
from nnlab.data.table import Table

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|INR|Rs\.?|kr\.?)(?= )"
_QUANTITY = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY})? ?(?P<late_sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?(?:[eE][-+]?\d+)?) ?"
    r"(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹₽])[^\s\d()]{0,11}(?: ft| m)?[23]?)?(?P<closing>\)?)"
)
_WHOLE = r"\d*|[1-9]\d{0,2}(?:(?:T\d\d)*T\d{3}|(?:T\d{3})+|(?:[ ']\d{3})+)"
_STYLES = {  # by decimal mark
    mark: re.compile(rf"(?:{_WHOLE.replace('T', f'[{other}]')})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}
_TYPOGRAPHY = str.maketrans("−’", "-'")  # noqa: RUF001


class Quantity(NamedTuple):
    values: dict[str, float]  # for each decimal mark with which it can be read
    unit: str = ""

    @property
    def in_doubt(self) -> bool:
        """As 1.250 is, where the point may part thousands."""
        return len(self.values) == 2 and abs(self.values["."] - self.values[","]) > 0


def quantity(word: Label) -> Quantity | None:
    """What a cell spells: a gap is NaN, and any other text None."""
    number = as_number(word)
    plain = None if number is None else Quantity({".": number, ",": number})
    if not isinstance(word, str) or (plain and "." not in word):
        return plain
    match = _QUANTITY.fullmatch(unicodedata.normalize("NFKC", word).translate(_TYPOGRAPHY))
    if not match:
        return plain
    sign, currency, digits = match["sign"] + match["late_sign"], match["currency"], match["digits"]
    if len(sign) > 1 or (sign == "(") != bool(match["closing"]):  # accountants' (5) is -5
        return None
    values = {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", digits).replace(",", "."))
        * (-1 if sign in {"-", "("} else 1)
        for mark, style in _STYLES.items()
        if style.fullmatch(digits)
    }
    if currency in {"$", "£"} and "." in values:
        values.pop(",", None)
    return Quantity(values, (currency or "") + (match["unit"] or "")) if values else None


def decimal_marks(quantities: Iterable[Quantity | None]) -> set[str]:
    """The marks that some of them show to be decimal marks, as 0.5 and 1,25 do."""
    return {mark for each in quantities if each and len(each.values) == 1 for mark in each.values}


def unit_key(unit: str) -> str:
    """The same for `Days` and `day`."""
    return unit.casefold().removesuffix("s") if len(unit) > 2 else unit.casefold()


def describe_numbers(table: Table, column: int, role: Role) -> Column:
    """With the unit that most of the column's numbers have, and its decimal mark."""
    decimal = table.decimal if table.decimal_is_sure else ""
    if column not in table.levels:
        return Column(table.name(column), role, decimal=decimal)
    quantities = [quantity(word) for word in some(table.distinct(column)[0]) if not is_gap(word)]
    units = Counter(each.unit for each in quantities if each)
    marks = decimal_marks(quantities)
    return Column(
        table.name(column),
        role,
        unit=units.most_common(1)[0][0] if units else "",
        decimal=marks.pop() if len(marks) == 1 else decimal,
    )


def some(words: Sequence[Label], most: int = 1000) -> Sequence[Label]:
    """Enough of a column's words to judge it by."""
    return words[:: len(words) // most + 1]


def read_numbers(table: Table, column: int, described: Column, remedy: str) -> Array:
    """A column as float64. `remedy` is for a cell that is no number."""
    if column not in table.levels:
        return table.values[:, column].astype(np.float64)
    words, index = table.distinct(column)
    if table.decimal == "." and "_" not in "".join(map(str, words)):  # Python reads 1_2 as 12
        with suppress(ValueError):
            return np.array([*words, np.nan], np.float64)[index]
    quantities = []
    for word in words:
        each = quantity(word)
        if each is None:
            raise InputError(f"{table.place_of(word, column)}: {word!r} is not a number. {remedy}")
        if each.unit and unit_key(each.unit) != unit_key(described.unit):
            usual = f"is in {described.unit}" if described.unit else "has no unit"
            raise InputError(
                f"{table.place_of(word, column)}: {word!r} is in {each.unit}, but the column "
                f"{usual}. Write all its numbers in one unit. {remedy}"
            )
        quantities.append(each)
    mark = _decimal_mark(table, column, described, dict(zip(words, quantities, strict=True)))
    numbers = [each.values.get(mark, next(iter(each.values.values()))) for each in quantities]
    return np.array([*numbers, np.nan])[index]


def _decimal_mark(
    table: Table, column: int, described: Column, cells: dict[Label, Quantity]
) -> str:
    """What settles 1.250: the rest of its column, or else its file, or else the training file."""
    doubtful = [str(word) for word, each in cells.items() if each.in_doubt]
    marks = decimal_marks(cells.values())
    if not doubtful:
        return table.decimal
    if not marks:
        if table.decimal_is_sure or all(table.decimal in word for word in doubtful):
            return table.decimal
        marks = {described.decimal} - {""}
    elif marks == {","}:
        # Beside 4,9 a point may be a slip, unless some cell has both marks, as 1.234,5 does.
        grouped = any("." in str(word) for word, each in cells.items() if not each.in_doubt)
        if not grouped and any("." in word for word in doubtful):
            marks = set()
    if len(marks) == 1:
        return marks.pop()
    word = next((word for word in doubtful if table.decimal not in word), doubtful[0])
    raise InputError(
        f"{table.place_of(word, column)}: {word!r} may or may not be thousands. Save the file with "
        "one decimal mark and no thousands separators or, to train on it, set data.decimal to "
        "point or comma."
    )
