"""Weka's ARFF: a header that declares the columns, then CSV with single quotes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from nnlab.core.errors import InputError
from nnlab.data.readers.body import from_records
from nnlab.data.readers.delimited import as_text
from nnlab.data.readers.dialect import records
from nnlab.data.readers.header import CellRow, Frame
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size
from nnlab.data.table import Objects

_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*)""")
_VALUE = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^,{}'"]++"""
_ENTRY = re.compile(rf"\s*+(\d{{1,12}})\s++({_VALUE})\s*+(?:,|$)")


def read_arff(content: bytes, hints: Hints) -> Objects:
    text = re.sub(rb"(?m)^[ \t]*%.*", b"", as_text(content))
    data = re.search(rb"(?im)^[ \t]*@data.*\s+", text)
    head, rows = (text[: data.end()], text[data.end() :]) if data else (text, b"")
    declared = _ATTRIBUTE.findall(head.decode())
    if not (declared and rows):
        raise InputError("it lacks @attribute lines, or rows below @data.")
    names, kinds = ["".join(name) for *name, _ in declared], [kind for *_, kind in declared]
    nominal = [column for column, kind in enumerate(kinds) if kind.startswith("{")]
    above = head.count(b"\n")
    filled = _sparse(rows, above, kinds) if rows.startswith(b"{") else _dense(rows, above)
    first = list(islice(filled, 300))
    frame = Frame(above + 1, len(names), names, [each.cells for each in first])
    # ARFF has one spelling for a gap.
    hints = replace(hints, spelt=(*hints.spelt, *(names[c] for c in nominal)), missing=())
    table = from_records(chain(first, filled), ",", frame, hints)
    factors = tuple(column for column in nominal if column in table.levels)
    return {"": replace(table.with_gaps(["?"]), factors=factors)}


def _dense(rows: bytes, above: int) -> Iterator[CellRow]:
    quote = '"' if re.search(rb'(?m)(^|,) *"', rows[: 2**15]) else "'"
    rows = b"\n" * above + rows.replace(f"\\{quote}".encode(), 2 * quote.encode())
    return (each for each in records(rows, ",", quote=quote) if each.cells)


def _sparse(rows: bytes, above: int, kinds: list[str]) -> Iterator[CellRow]:
    """Such as {0 1.5, 7 yes}. A number that is left out is 0, and a category its first level."""
    check_size(8 * rows.count(b"\n") * len(kinds))
    left_out = [_first_value(kind) for kind in kinds]
    for line, row in enumerate(map(str.strip, rows.decode().split("\n")), above + 1):
        if not row:
            continue
        cells, place, inside = left_out.copy(), 0, row[1:-1].strip()
        while (entry := _ENTRY.match(inside, place)) and int(entry[1]) < len(cells):
            cells[int(entry[1])], place = _unquoted(entry[2]), entry.end()
        if place < len(inside) or row[0] + row[-1] != "{}":
            raise InputError(
                f"line {line} is not {{index value, index value}}, with indices from 0 to "
                f"{len(cells) - 1} and no weight after it. Correct it."
            )
        yield CellRow(line, line, cells)


def _first_value(kind: str) -> str:
    if level := re.match(rf"\{{\s*({_VALUE})", kind):
        return _unquoted(level[1])
    return "0" if re.match("(?i)numeric|real|integer", kind) else "?"


def _unquoted(value: str) -> str:
    return re.sub(r"""\\(['"\\])""", r"\1", value[1:-1]) if value[0] in "'\"" else value.strip()
