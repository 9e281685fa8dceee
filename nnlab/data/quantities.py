"""Numbers as people write them: with a unit or a currency, thousands marks or a decimal comma."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Label, Role
from nnlab.core.errors import InputError
from nnlab.data import clocks
from nnlab.data.cells import as_number, is_gap
from nnlab.data.table import Table

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|INR|Rs\.?|kr\.?)(?= )"
_QUANTITY = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY})? ?(?P<late_sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]{0,40}\d)?(?:[eE][-+]?\d+)?) ?"
    r"(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹₽])[^\s\d()]{0,11}(?: ft| m)?[23]?)?(?P<closing>\)?)"
)
# The digits before the decimal mark. T stands for the thousands mark; India's go in twos.
_WHOLE = r"\d*|[1-9]\d{0,2}(?:(?:T\d\d)*T\d{3}|(?:T\d{3})+|(?:[ ']\d{3})+)"
_STYLES = {  # by decimal mark
    mark: re.compile(rf"(?:{_WHOLE.replace('T', f'[{other}]')})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?")
    for mark, other in (".,", ",.")
}
# Where letter case tells milli from mega, and bits from bytes.
_CASED = re.compile(
    r"(?i)(m)(?:[wvajnglmstωb]|wh|ah|va|pa|hz|ev|bq|sv|gy|ohm|bps)?(?:/.*)?|[kgt]i?b(?:ps|/s)?"
)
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
    """The same for `Days` and `day`, or `Kg` and `kg`, but not for `mW` and `MW`."""
    key = unit.casefold().removesuffix("s") if len(unit) > 2 else unit.casefold()
    return key + "".join(re.findall("^[mM]|[bB]", unit)) if _CASED.fullmatch(unit) else key


def is_gap_in(word: Label, unit: str) -> bool:
    """As `null bhp` is, or the unit alone. Not so for money: accountants write zero as `- €`."""
    return is_gap(word if re.fullmatch(_CURRENCY, unit) else str(word).removesuffix(unit))


def describe_numbers(table: Table, column: int, role: Role) -> Column:
    """With the unit that most of the column's numbers have, and its decimal mark."""
    described = _as_spelt(table, column, role)
    if column not in table.fractions:
        return described
    sizes = (abs(n) for n in map(as_number, table.distinct(column)[0]) if n and n == n)
    return replace(described, unit="", fraction_limit=max(2 * max(sizes, default=0), 1.0))


def _as_spelt(table: Table, column: int, role: Role) -> Column:
    decimal = table.decimal if table.decimal_is_sure else ""
    if column not in table.levels:
        return Column(table.name(column), role, decimal=decimal)
    words = [word for word in some(table.distinct(column)[0]) if not is_gap(word)]
    if clocks.are_times(words, table.name(column)):
        return Column(table.name(column), role, clock=True)
    quantities = [quantity(word) for word in words]
    units = Counter(each.unit for each in quantities if each)
    marks = decimal_marks(quantities)
    decimal = marks.pop() if len(marks) == 1 else decimal
    other = {".": ",", ",": "."}.get(decimal, "")
    grouped = other and any(re.search(rf"\d[{other}]\d{{3}}", str(word)) for word in words)
    return Column(
        table.name(column),
        role,
        unit=units.most_common(1)[0][0] if units else "",
        decimal=decimal,
        thousands=other if grouped else "",
    )


def check_thousands(table: Table, column: int, described: Column) -> None:
    """Refuses 950 beside 1.200 and 24.173, though the rest of the file makes them decimals."""
    if column in table.levels:
        cells = {word: each for word in some(table.distinct(column)[0]) if (each := quantity(word))}
        doubtful = [word for word, each in cells.items() if each.in_doubt]
        if decimal_marks(cells.values()) or not doubtful or table.decimal not in str(doubtful[0]):
            return
        numbers = np.array([each.values[table.decimal] for each in cells.values()])
        is_money = re.fullmatch(_CURRENCY, described.unit)
        if is_money or _look_grouped(numbers, 1 if described.unit else _fewest_whole(table)):
            raise _doubt(table.place_of(doubtful[0], column), str(doubtful[0]))
    elif table.unit == "line" and table.values.dtype.kind == "f":  # typed numbers are in no doubt
        numbers = table.values[:, column]
        if _look_grouped(numbers[:1000], _fewest_whole(table)) and _look_grouped(numbers, 1):
            row = int((numbers % 1 > 0).argmax())
            raise _doubt(
                table.place(row, column), f"{numbers[row]:.3f}".replace(".", table.decimal)
            )


def _fewest_whole(table: Table) -> int:
    """Where the file shows its decimal mark, one or two whole numbers may be codes, as 999 is."""
    return 3 if table.decimal_is_sure else 1


def _look_grouped(numbers: Array, fewest: int) -> bool:
    """Whether all are from 1 to 999: with three decimals or, too often for chance, whole."""
    sizes = abs(numbers[abs(numbers) > 0])
    if not len(sizes) or sizes.min() < 1 or sizes.max() >= 1000:
        return False
    thousandths, large = sizes[sizes % 1 > 0] * 1000, sizes[sizes >= 100]
    whole = large[large % 1 == 0]
    if not len(thousandths) or len(set(whole)) < fewest or len(whole) < len(large) / 10:
        return False
    is_exact = abs(thousandths - thousandths.round()).max() < 1e-6
    # 1.200 has lost its zeros by now, but had a file shown 1.2, its mark would be sure.
    return bool(is_exact and (fewest == 1 or (thousandths.round() % 10 > 0).mean() > 0.7))


def some(words: Sequence[Label], most: int = 1000) -> Sequence[Label]:
    """Enough of a column's words to judge it by."""
    return words[:: len(words) // most + 1]


def read_numbers(table: Table, column: int, described: Column, remedy: str) -> Array:
    """A column as float64. `remedy` is for a cell that is no number."""
    if column not in table.levels:
        return table.values[:, column].astype(np.float64)
    words, index = table.distinct(column)
    is_plain = table.decimal == "." and described.thousands != "."
    if is_plain and "_" not in "".join(map(str, words)):  # Python reads 1_2 as 12
        with suppress(ValueError):
            return np.array([*words, np.nan], np.float64)[index]
    quantities = []
    for word in words:
        if described.clock and (hours := clocks.hours(word)) is not None:
            each: Quantity | None = quantity(hours)
        else:
            each = quantity(word) or (quantity("") if is_gap_in(word, described.unit) else None)
        if each is None:
            raise InputError(f"{table.place_of(word, column)}: {word!r} is not a number. {remedy}")
        if each.unit == "%" and described.fraction_limit:
            each = Quantity({mark: value / 100 for mark, value in each.values.items()})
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
        if described.thousands and all(described.thousands in word for word in doubtful):
            return described.decimal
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
    raise _doubt(table.place_of(word, column), word)


def _doubt(place: str, word: str) -> InputError:
    return InputError(
        f"{place}: {word!r} may or may not be thousands. Save the file with one decimal mark and "
        "no thousands separators or, to train on it, set data.decimal to point or comma."
    )
