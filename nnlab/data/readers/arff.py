"""Weka's ARFF: a header that declares the columns, then CSV with single quotes."""

import re
from dataclasses import replace
from itertools import islice

from nnlab.core.errors import InputError
from nnlab.data.readers.body import from_records
from nnlab.data.readers.delimited import as_text
from nnlab.data.readers.dialect import records
from nnlab.data.readers.header import Frame
from nnlab.data.readers.hints import Hints
from nnlab.data.table import Objects

_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{)?""")


def read_arff(content: bytes, hints: Hints) -> Objects:
    text = re.sub(rb"(?m)^[ \t]*%.*", b"", as_text(content))
    data = re.search(rb"(?im)^[ \t]*@data.*\s+", text)
    head, rows = (text[: data.end()], text[data.end() :]) if data else (text, b"")
    declared = _ATTRIBUTE.findall(head.decode())
    if not (declared and rows):
        raise InputError("it lacks @attribute lines, or rows below @data.")
    if rows.startswith(b"{"):
        raise InputError("it is a sparse ARFF file. Save it with Weka's SparseToNonSparse filter.")
    names = ["".join(name) for *name, _ in declared]
    nominal = [column for column, (*_, brace) in enumerate(declared) if brace]
    quote = '"' if re.search(rb'(?m)(^|,) *"', rows[: 2**15]) else "'"
    above = head.count(b"\n")
    rows = b"\n" * above + rows.replace(f"\\{quote}".encode(), 2 * quote.encode())
    sample = [each.cells for each in islice(records(rows, ",", quote=quote), above, above + 300)]
    # ARFF has one spelling for a gap.
    hints = replace(hints, spelt=(*hints.spelt, *(names[c] for c in nominal)), missing=())
    filled = (each for each in records(rows, ",", quote=quote) if each.cells)
    table = from_records(filled, ",", Frame(above + 1, len(names), names, sample), hints)
    factors = tuple(column for column in nominal if column in table.levels)
    return {"": replace(table.with_gaps(["?"]), factors=factors)}
