"""File formats. A reader turns a file's bytes into named tables; add one to `_FORMATS`."""

import locale
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from nnlab.core.errors import InputError
from nnlab.data import cache
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size, unpacked
from nnlab.data.table import Objects, Table

_NUMPY = rb"(?s)PK\x03\x04.{26}[^\0]{0,200}?\.npy|\x93NUMPY"
# How the unpacked content begins, and its reader, which is imported only if it has to run.
# The name of a file decides nothing.
_FORMATS = {
    rb"RD[XA][23]\r?\n|X\n\0|A\r?\n[23]\r?\n\d{6}\r?\n": "r_objects.read_r",
    _NUMPY: "arrays.read_numpy",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbooks.read_workbook",
    rb"PAR1\x15": "parquet.read_parquet",
    rb"MATLAB \d\.\d MAT-file": "matlab.read_matlab",
    rb"(?i)(\xef\xbb\xbf)?(\s*+%.*+)*+\s*+@relation": "arff.read_arff",
    rb"(\s*+#.*+)*+(\s*+[-+.\de]++(?=\s*\n))*+\s*+[-+.\de]++( qid:\d+)?[ \t]++"
    rb"(?!(\d\d?:[0-5]\d\s+[^\s:]+\s))(\d++:[-+.\deE]++[ \t]*+)++(#|\r?\n|$)": "libsvm.read_libsvm",
}
_TEXT = "delimited.read_delimited"
_TEXT_IS_WRONG_FOR = {".rdata", ".rda", ".rds", ".npz", ".npy", ".xlsx", ".ods", ".parquet", ".mat"}


def read_file(path: Path, hints: Hints = Hints()) -> Objects:  # noqa: B008 - it is frozen
    try:
        check_size(path.stat().st_size)
        objects = _read(path, hints)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return {
        name: replace(item, source=f"{path} ({name})" if name else str(path))
        if isinstance(item, Table)
        else item
        for name, item in objects.items()
    }


def _read(path: Path, hints: Hints) -> Objects:
    with path.open("rb") as file, _damage_reported():
        if re.match(_NUMPY, file.read(256)):  # its arrays need not be in memory twice
            return _run(_FORMATS[_NUMPY], path, hints)
    content = path.read_bytes()
    with _damage_reported():
        reader = _reader(unpacked(content).read(2**16), path.suffix.lower())
        read, module = partial(_run, reader, content, hints), reader.partition(".")[0]
        if module == "arrays":  # NumPy's files need no parsing, so are not cached
            return read()
        # Typed formats take no hints, but R's times without a zone are local ones.
        is_typed = module in {"r_objects", "parquet", "matlab"}
        key = repr(time.tzname if is_typed else (hints, locale.getencoding()))
        return cache.remembered(content, key, read)


def _reader(start: bytes, suffix: str) -> str:
    reader = next((name for magic, name in _FORMATS.items() if re.match(magic, start)), _TEXT)
    if not start:
        raise InputError("it is empty.")
    if re.match(rb"(?i)\s*<(!doctype|html)|version https://git-lfs", start):
        raise InputError("it is a web page or a Git LFS pointer, not data. Download it again.")
    if reader == _TEXT and suffix in _TEXT_IS_WRONG_FOR:
        raise InputError(f"it is not the {suffix} file that its name says. Save it again.")
    return reader


def _run(reader: str, source: bytes | Path, hints: Hints) -> Objects:
    module, function = reader.split(".")
    objects: Objects = getattr(import_module(f"{__name__}.{module}"), function)(source, hints)
    return objects


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # the parsers raise every kind of exception on damaged input
        raise InputError("it is damaged or cut short. Save or download it again.") from error
