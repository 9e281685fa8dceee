"""R's objects as tables. One that is not data, or cannot be read, never hinders the others."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from rdata.parser import RObject, RObjectType

from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size, unpacked
from nnlab.data.readers.r_parser import Utf8, parse
from nnlab.data.table import (
    Objects,
    Table,
    as_bytes,
    date_column,
    side_by_side,
    text_column,
    unique_names,
)

_LONGEST_SEQUENCE = 10**7  # `1:1e9` takes a few bytes in a file, and is no one's data


@dataclass
class _Converter:
    encoding: str
    size: int = 0  # of the vectors so far, with compact ones expanded

    def text(self, raw: bytes | None) -> str | None:
        if raw is None:
            return None
        try:
            return raw.decode("utf-8" if isinstance(raw, Utf8) else self.encoding)
        except UnicodeDecodeError:
            raise InputError(
                "text in an unknown encoding. In R, convert it with "
                'iconv(x, "latin1", "UTF-8") and save it again'
            ) from None

    def pairs(self, pairlist: RObject | None) -> dict[str, RObject]:
        return {
            _symbol(tag).decode(self.encoding, "replace"): item
            for tag, item in (pairlist and pairlist.value) or ()
        }

    def strings(self, vector: RObject | None) -> list[str]:
        values = vector and _expanded(vector).value
        return [self.text(raw) or "" for raw in values or ()]

    def walk(self, name: str, item: RObject) -> Iterator[tuple[str, Table | str]]:
        """The object as a table or, for a plain list, its members as `list$member`."""
        try:
            item = _expanded(item)
            attributes = self.pairs(item.attributes)
            if item.info.type == RObjectType.VEC and "class" not in attributes:
                members = self.strings(attributes.get("names"))
                for place, member in enumerate(item.value):
                    own = (members and members[place]) or str(place + 1)
                    yield from self.walk(f"{name}${own}" if name else own, member)
            else:
                yield name, self.table(item)
        except InputError as reason:
            yield name, str(reason).rstrip(".")
        except AttributeError, LookupError, TypeError, ValueError:
            yield name, "an unusual object. In R, save it as a plain matrix or data frame"
        check_size(self.size)

    def table(self, item: RObject) -> Table:
        item = _expanded(item)
        kind, attributes = item.info.type.name, self.pairs(item.attributes)
        classes = self.strings(attributes.get("class"))
        if "data.frame" in classes and kind == "VEC" and item.value:
            return self.frame(item.value, self.strings(attributes.get("names")))
        if {"dgCMatrix", "dgTMatrix", "dgeMatrix"} & set(classes):
            dense = self.counted(_dense(attributes))
            return Table(dense, self.column_names(attributes.get("Dimnames")))
        if "POSIXlt" in classes:
            return date_column(_from_fields(item.value))
        if kind not in {"LGL", "INT", "REAL", "RAW", "STR"}:
            raise InputError(f"not data ({classes[0] if classes else 'no vector or matrix'})")
        dim = _expanded(attributes["dim"]).value.tolist() if "dim" in attributes else []
        shape = dim if len(dim) > 1 else [len(item.value), 1]
        names = self.column_names(attributes.get("dimnames")) if len(dim) == 2 else ()
        if kind == "STR":
            cells = np.array([self.text(raw) for raw in item.value], object)
            columns = cells.reshape((shape[0], int(np.prod(shape[1:]))), order="F").T
            return side_by_side([text_column(c) for c in columns] or [text_column([])], names)
        values = _numbers(self.counted(item.value), "integer64" in classes)
        values = values.reshape(shape, order="F")
        if "integer64" in classes and shape[1:] == [1] and (abs(values) >= 2**53).any():
            exact = item.value.astype(np.float64).view(np.int64)  # which a float would round
            return text_column(None if n == -(2**63) else n for n in exact.tolist())
        if "factor" in classes:
            levels = [self.text(raw) for raw in _expanded(attributes["levels"]).value]
            by_code = text_column([None, *levels])  # codes count from 1, and a level may be NA
            codes = np.nan_to_num(values[:, 0]).astype(int)
            return replace(by_code, values=by_code.values[codes], factors=(0,))
        if "Date" in classes:
            return date_column(_on_the_clock(values[:, 0] * 86_400.0, ["UTC"]))
        if "POSIXct" in classes:
            zone = self.strings(attributes.get("tzone"))
            return date_column(_on_the_clock(values[:, 0].astype(np.float64), zone))
        if "haven_labelled_spss" in classes:
            values = np.where(_declared_missing(values, attributes), np.nan, values)
        if kind == "LGL" and shape[1:] == [1]:
            return Table(np.abs(np.sign(values)), names, {0: ("FALSE", "TRUE")})
        return Table(np.ascontiguousarray(values) if values.ndim == 2 else values, names)

    def counted(self, values: Array) -> Array:
        self.size += values.nbytes
        check_size(self.size)
        return values

    def frame(self, columns: list[RObject], names: list[str]) -> Table:
        for name, column in zip(names, columns, strict=True):
            classes = self.strings(self.pairs(column.attributes).get("class"))
            if column.info.type == RObjectType.VEC and "POSIXlt" not in classes:
                raise InputError(f"a data frame whose column {name} is a list. In R, remove it")
        parts = [self.table(column) for column in columns]
        spread = [
            name if part.width == 1 else f"{name}.{part.names[c] if part.names else c + 1}"
            for name, part in zip(names, parts, strict=True)
            for c in range(part.width)
        ]
        return side_by_side(parts, spread)

    def column_names(self, dimnames: RObject | None) -> tuple[str, ...]:
        return unique_names(self.strings(dimnames.value[1])) if dimnames else ()


def _symbol(symbol: RObject) -> bytes:
    return bytes((symbol.referenced_object or symbol).value.value)


def _expanded(item: RObject) -> RObject:
    """An ordinary vector for one of R's compact forms (ALTREP)."""
    if item.info.type != RObjectType.ALTREP:
        return item
    description, state, attributes = item.value
    form = _symbol(description.value[0][1])
    value: Any
    if form.startswith(b"compact_"):
        length, first, step = state.value
        if length > _LONGEST_SEQUENCE:
            raise InputError("not data (a long sequence)")
        kind, value = RObjectType.REAL, first + step * np.arange(int(length))
        value = value.astype(np.int32) if form == b"compact_intseq" else value
    elif form.startswith(b"wrap_") or form == b"deferred_string":
        inner = _expanded(state.value[0][1] if state.info.type.name == "LIST" else state.value[0])
        kind, value = inner.info.type, inner.value
        if form == b"deferred_string":
            whole = value.dtype.kind == "i"
            kind, value = RObjectType.STR, [_spelt(v, whole) for v in _numbers(value).tolist()]
    else:
        raise InputError("a vector in a package's own form. In R, save a plain copy of it")
    return RObject(replace(item.info, type=kind), value, attributes)


def _spelt(number: float, whole: bool) -> bytes | None:
    """As `as.character` does it: 15 digits, in the shorter notation."""
    if number != number:
        return None
    rounded = float(f"{number:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return (fixed if whole else min(fixed, scientific, key=len)).encode()


def _numbers(stored: Array, integer64: bool = False) -> Array:
    """In the smallest of uint8, int32 and float64 that holds the values and the gaps."""
    if integer64:  # the bit64 package keeps its integers in the bits of doubles
        stored = stored.astype(np.float64).view(np.int64)
    values = as_bytes(stored)
    if values.dtype.kind == "i" and (gaps := values == np.iinfo(values.dtype).min).any():
        return np.where(gaps, np.nan, values)
    if values.dtype.kind == "f":  # R's NA is a NaN that makes arithmetic warn
        return np.where(np.isnan(values), np.nan, values)
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _dense(slots: dict[str, RObject]) -> Array:
    """A matrix of the Matrix package: in full, as triplets, or by compressed columns."""
    own = {key: _expanded(slots[key]).value for key in slots.keys() & {"i", "j", "p", "x", "Dim"}}
    height, width = map(int, own["Dim"])
    check_size(8 * height * width)
    if "i" not in own:
        return _numbers(own["x"]).reshape((height, width), order="F")
    columns = own["j"] if "j" in own else np.repeat(np.arange(width), np.diff(own["p"]))
    dense = np.zeros((height, width))
    np.add.at(dense, (own["i"], columns), own["x"].astype(np.float64))  # repeated triplets add up
    return dense


def _on_the_clock(seconds: Array, zone: list[str]) -> Array:
    """Seconds since 1970 as the clocks of a time zone showed them; without one, this computer's."""
    import pandas as pd  # rdata has imported it

    finite = np.where(np.isfinite(seconds), np.floor(seconds), np.nan)
    if not (zone and zone[0]):
        earliest = 0 if sys.platform == "win32" else -np.inf  # Windows has no earlier local time
        distinct, index = np.unique(np.nan_to_num(finite).clip(earliest), return_inverse=True)
        finite += np.array([time.localtime(s).tm_gmtoff for s in distinct.tolist()])[index]
    moments = pd.to_datetime(finite, unit="s", utc=True).tz_convert((zone and zone[0]) or "UTC")
    return np.asarray(moments.tz_localize(None))


def _from_fields(fields: list[RObject]) -> Array:
    """A POSIXlt, which holds what the clock showed. A field may run over, as in 32 January."""
    second, minute, hour, day, month, year = (
        _numbers(_expanded(field).value).astype(np.float64) for field in fields[:6]
    )
    months = (12 * (year - 70) + month).astype("datetime64[M]")
    seconds = np.floor(second) + 60 * minute + 3600 * hour + 86_400 * (day - 1)
    return np.asarray(months + seconds.astype("timedelta64[s]"))


def _declared_missing(values: Array, attributes: dict[str, RObject]) -> Array:
    """SPSS declares codes, or a range of them, to mean missing."""
    codes, span = (
        _numbers(_expanded(attributes[key]).value) if key in attributes else np.empty(0)
        for key in ("na_values", "na_range")
    )
    low, high = span if len(span) else (np.inf, -np.inf)
    return np.asarray(np.isin(values, codes) | ((low <= values) & (values <= high)))


def read_r(content: bytes, hints: Hints) -> Objects:
    root, declared = parse(unpacked(content))
    # R in the C locale declares ASCII, and passes UTF-8 through.
    single_byte = declared and declared.upper().startswith(("CP125", "ISO", "LATIN"))
    converter = _Converter(declared if declared and single_byte else "utf-8")
    top = converter.pairs(root) if root.info.type == RObjectType.LIST else {"": root}
    return dict(found for name, item in top.items() for found in converter.walk(name, item))
