"""rdata's parser, taught the objects that it fails on, and reading a stream of bounded size.

The format is described in "R Internals", section 1.8.
"""

import codecs
import sys
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np
from rdata.parser._parser import Parser, RObject, parse_r_object_info

from nnlab.core.arrays import Array
from nnlab.data.readers.packing import check_size

_NA_INTEGER = -(2**31)
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_PAIRLIST, _LOGICAL, _INTEGER, _STRINGS, _WEAK_REFERENCE, _RAW = 2, 10, 13, 16, 23, 24
_PACKAGE, _NAMESPACE, _BASE_NAMESPACE, _UNBOUND, _NULL = 248, 249, 250, 252, 254
_LATIN1, _UTF8 = 1 << 14, 1 << 15


class Utf8(bytes):
    """Text that is known to be UTF-8, whatever encoding its file declares."""


class _BinaryParser(Parser):
    """A pairlist's value is a list of (tag, item); a character vector's, of bytes or None."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(expand_altrep=False)
        self.stream = stream
        self.size = 0
        self.put_back: int | None = None

    def take(self, size: int) -> bytes:
        self.size += size
        check_size(self.size)
        content = self.stream.read(max(size, 0))
        if len(content) != size:
            raise EOFError
        return content

    def next_int(self) -> int:
        return int.from_bytes(self.take(4), signed=True)

    def parse_int(self) -> int:
        number, self.put_back = self.put_back, None
        return self.next_int() if number is None else number

    def parse_string(self, length: int) -> bytes:
        return self.take(length)

    def _parse_array_values(self, dtype: Any, length: int) -> Array:
        stored = np.dtype(dtype).newbyteorder(">")
        return np.frombuffer(self.take(length * stored.itemsize), stored)

    def parse_length(self) -> int:
        length = self.parse_int()
        return (self.parse_int() << 32) + self.parse_int() % 2**32 if length == -1 else length

    def _parse_array(self, dtype: Any) -> Array:
        return self._parse_array_values(dtype, self.parse_length())

    def parse_text(self) -> bytes | None:
        flags, length = self.parse_int(), self.parse_int()
        if length == -1:
            return None
        text = self.parse_string(length)
        if flags & _LATIN1:
            return Utf8(text.decode("latin-1").encode())
        return Utf8(text) if flags & _UTF8 else text

    def parse_pairs(self, flags: int, references: list[RObject]) -> list[tuple[Any, RObject]]:
        """In a loop: rdata recurses, which fails on a workspace of several hundred objects."""
        pairs = []
        while flags & 255 == _PAIRLIST:
            if flags & _HAS_ATTRIBUTES:
                self.parse_R_object(references)
            tag = self.parse_R_object(references) if flags & _HAS_TAG else None
            pairs.append((tag, self.parse_R_object(references)))
            flags = self.parse_int()
        self.put_back = flags
        last = self.parse_R_object(references)
        return pairs if flags == _NULL else [*pairs, (None, last)]

    def parse_R_object(
        self,
        reference_list: list[RObject] | None = None,
        bytecode_rep_list: list[RObject | None] | None = None,
        info_int: int | None = None,
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int in {2, 6, 21, 239, 240, 243, 244}:  # byte code, where 239 is laid out as 240
            kind = 240 if info_int == 239 else info_int
            return super().parse_R_object(references, bytecode_rep_list, kind)
        flags = self.parse_int()
        kind = flags & 255
        value: Any = None
        if kind == _PAIRLIST:
            return RObject(parse_r_object_info(kind), self.parse_pairs(flags, references), None)
        if kind in {_LOGICAL, _INTEGER}:
            value = self._parse_array(np.int32)
        elif kind == _RAW:
            value = self._parse_array(np.uint8)
        elif kind == _STRINGS:
            value = [self.parse_text() for _ in range(self.parse_length())]
        elif kind == _WEAK_REFERENCE:
            references.append(RObject(parse_r_object_info(kind), None, None))
        else:
            stand_ins = {_PACKAGE: _NAMESPACE, _BASE_NAMESPACE: _NULL, _UNBOUND: _NULL}
            self.put_back = stand_ins.get(kind, flags)
            return super().parse_R_object(references)
        attributes = self.parse_R_object(references) if flags & _HAS_ATTRIBUTES else None
        return RObject(parse_r_object_info(flags), value, attributes)


class _TextParser(_BinaryParser):
    """For `save(ascii = TRUE)`: one value a line."""

    def line(self) -> bytes:
        line = self.stream.readline(2**24)
        self.size += len(line)
        check_size(self.size)
        if not line.endswith(b"\n"):
            raise EOFError
        return line.rstrip(b"\r\n")

    def next_int(self) -> int:
        line = self.line()
        return _NA_INTEGER if line == b"NA" else int(line)

    def next_float(self) -> float:
        line = self.line().decode()
        return np.nan if line == "NA" else float.fromhex(line) if "x" in line else float(line)

    def parse_string(self, length: int) -> bytes:
        escaped = self.line().replace(b"\\?", b"?")
        return codecs.decode(escaped, "unicode_escape").encode("latin-1")

    def _parse_array_values(self, dtype: Any, length: int) -> Array:
        check_size(length * np.dtype(dtype).itemsize)
        read: dict[str, Callable[[], complex]] = {
            "i": self.next_int,
            "u": lambda: int(self.line(), 16),
            "f": self.next_float,
            "c": lambda: complex(self.next_float(), self.next_float()),
        }
        next_value = read[np.dtype(dtype).kind]
        return np.array([next_value() for _ in range(length)], dtype)


def parse(stream: BinaryIO) -> tuple[RObject, str | None]:
    """The file's one object (a workspace is a pairlist), and the encoding that it declares."""
    form = stream.readline(8).strip()
    if form.startswith(b"RD"):
        form = stream.readline(8).strip()
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, 10_000))  # rdata recurses along a compiled function's body
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = {b"X": _BinaryParser, b"A": _TextParser}[form](stream).parse_all()
    finally:
        sys.setrecursionlimit(depth)
    if stream.read(1):  # reaching the end also verifies a compressed file's checksum
        raise ValueError("bytes after the last object")
    return parsed.object, parsed.extra.encoding
