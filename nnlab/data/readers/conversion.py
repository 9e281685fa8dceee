"""Regular CSV rows as columns of numbers or text. Arrow converts the cells."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from nnlab.compute.threads import parallel, using_threads
from nnlab.core.arrays import Array
from nnlab.core.dataset import Label
from nnlab.data.cells import MISSING, bare
from nnlab.data.quantities import decimal_marks, quantity
from nnlab.data.readers.header import Frame
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size
from nnlab.data.table import Table, default_names, unique_names

_TEXT = pa.dictionary(pa.int32(), pa.string())
_NAME_MARK = "\x1f"
_ONES = str.maketrans("23456789", "1" * 8)  # which leaves the few forms that numbers take
# Numbers, but not those whose spelling a float would lose: 007, +1, a long code.
# M stands for the decimal mark.
_NUMBER = r" *(?!0\d|\+\d+\n|\d{16,}\n)[-+]?(?:\d+[M]?\d*|[M]\d+)(?:[eE][-+]?\d+)? *"
_BYTES = re.compile(r"(?:(?:1?\d?\d|2[0-4]\d|25[0-5])\n)*+")


class Irregular(Exception):
    """Not every line is one row of the table."""


def with_names_marked(text: bytes) -> bytes:
    """A quoted "NA" is a name. Parsers forget the quotes, so it gets a mark that they keep."""
    return re.sub(rb'"(NA|N/A|NULL)"', rb'"\1' + _NAME_MARK.encode() + b'"', text)


def as_columns(
    text: bytes,
    start: int,
    delimiter: str,
    separator: str,
    frame: Frame,
    hints: Hints,
    has_quotes: bool = True,
) -> Table:
    """`delimiter` parts the cells of `text`, and `separator` parted those of the file."""
    rows = [row for row in frame.sample[: max(2**16 // frame.width, 12)] if len(row) >= frame.width]
    samples = list(zip(*rows, strict=False))[: frame.width] or [()] * frame.width
    decimal, sure = _decimal_mark(samples, separator, hints)
    names = unique_names(unicodedata.normalize("NFC", name) for name in frame.names)
    types = dict(
        zip(default_names(frame.width), _types(samples, names, decimal, hints), strict=True)
    )

    def read(known: dict[str, Any]) -> Any:
        longest = max((sum(map(len, row)) + len(row) for row in rows), default=0)
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[start:]),
            pyarrow.csv.ReadOptions(
                column_names=list(types), block_size=min(max(2**20, 500 * longest), 2**30)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=has_quotes and '"',
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=known, null_values=[*MISSING], decimal_point=decimal, check_utf8=False
            ),
            memory_pool=pa.system_memory_pool(),
        )

    try:
        columns = read(types)
    except pa.ArrowInvalid as error:
        if "conversion error" not in str(error):
            raise Irregular from None
        try:  # the first rows misled: let Arrow see which columns are numbers throughout
            schema = read({key: kind for key, kind in types.items() if kind == _TEXT}).schema
        except pa.ArrowInvalid:
            raise Irregular from None
        numeric = (pa.int64(), pa.float64(), pa.null())
        columns = read({f.name: pa.float64() if f.type in numeric else _TEXT for f in schema})

    dtype = np.dtype(np.uint8 if _are_bytes(columns) else np.float64)
    check_size(columns.num_rows * frame.width * dtype.itemsize)
    values = np.empty((frame.width, columns.num_rows), dtype)
    gaps = MISSING if hints.missing is None else {""}
    gaps = gaps if has_quotes and _NAME_MARK.encode() in text else gaps - {*hints.levels}

    def copy(place: int) -> tuple[Label, ...] | None:
        if (column := columns.column(place)).type == _TEXT:
            return _copy_text(column, values[place], gaps)
        _copy(column.chunks, values[place])
        return None

    with using_threads(None if columns.num_rows > 2**14 else 1):
        words = parallel(copy, range(frame.width))
    levels = {place: own for place, own in enumerate(words) if own is not None}
    return Table(
        np.ascontiguousarray(values.T) if dtype == np.uint8 else values.T,
        names,
        levels,
        unit="line",
        all_text=True,
        decimal=decimal,
        decimal_is_sure=sure,
        notes=frame.notes,
    )


def _decimal_mark(
    samples: Sequence[Sequence[str]], separator: str, hints: Hints
) -> tuple[str, bool]:
    """The likelier mark, and whether it is sure. Semicolons come with decimal commas."""
    if hints.decimal:
        return hints.decimal, True
    cells = {cell.translate(_ONES).strip() for column in samples[:100] for cell in column[:200]}
    marks = decimal_marks(quantity(cell) for cell in cells if "." in cell or "," in cell)
    if len(marks) == 1:
        return min(marks), separator not in marks
    if marks:
        return ".", False
    return "," if separator == ";" else ".", separator == ","


def _types(
    samples: Sequence[Sequence[str]], names: Sequence[str], decimal: str, hints: Hints
) -> list[Any]:
    """A column is text if its first cells are, or if its spelling may matter."""
    gaps = "|".join(map(re.escape, MISSING))
    numbers = re.compile(rf"(?:(?:{_NUMBER.replace('M', decimal)}|{gaps})\n)*+")
    spelt, labels = set(map(bare, hints.spelt)), set(map(bare, hints.labels))
    by_position = not names and bool(hints.levels)  # a model's categories may be anywhere
    types: list[Any] = []
    for name, cells in zip(names or default_names(len(samples)), samples, strict=True):
        key, joined = bare(name), "\n".join([*cells, ""])
        may_be_labels = key in labels or len(types) + 1 == len(samples) <= 2  # a file of labels
        few = may_be_labels and len(set(cells)) <= max(100, len(cells) / 2)
        if by_position or key in spelt or few or not numbers.fullmatch(joined):
            types.append(_TEXT)
        else:
            types.append(
                pa.uint8() if len(samples) > 100 and _BYTES.fullmatch(joined) else pa.float64()
            )
    return types


def _are_bytes(columns: Any) -> bool:
    """As pixels and their labels are. They then take an eighth of the memory."""

    def fits(column: Any) -> bool:
        if column.type != _TEXT:
            return bool(column.type == pa.uint8() and not column.null_count)
        words = column.unify_dictionaries().chunk(0).dictionary
        return len(words) < 256 and not any(word.strip() in MISSING for word in words.to_pylist())

    return columns.num_columns > 100 and all(map(fits, columns.itercolumns()))


def _copy(chunks: Iterable[Any], out: Array) -> None:
    """Straight from Arrow's buffers, as its own `to_numpy` imports pandas."""
    start = 0
    for chunk in filter(len, chunks):
        valid, data = chunk.buffers()
        piece = out[start : start + len(chunk)]
        dtype = {8: np.uint8, 32: np.int32, 64: np.float64}[chunk.type.bit_width]
        piece[:] = np.frombuffer(data, dtype, len(chunk))
        if chunk.null_count:
            bits = np.unpackbits(
                np.frombuffer(valid, np.uint8), count=len(chunk), bitorder="little"
            )
            piece[bits == 0] = np.nan
        start += len(chunk)


def _copy_text(column: Any, out: Array, gaps: frozenset[str] | set[str]) -> tuple[str, ...]:
    """Writes each cell's code, and returns the words, without the spaces around them."""
    column = column.unify_dictionaries(pa.system_memory_pool())
    spellings = column.chunk(0).dictionary.to_pylist()
    _copy((chunk.indices for chunk in column.chunks), out)
    words = list(map(str.strip, spellings))
    if words == spellings and gaps.isdisjoint(words) and "".join(words).isascii():
        return tuple(words)
    seen: dict[str, int] = {}
    codes = [
        np.nan
        if word in gaps and _NAME_MARK not in spelling
        else seen.setdefault(unicodedata.normalize("NFC", word), len(seen))
        for word, spelling in zip(words, spellings, strict=True)
    ]
    out[:] = np.array(codes)[out.astype(int)]
    return tuple(seen)
