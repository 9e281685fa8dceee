"""File formats. A reader turns a file's bytes into named tables; add one to `_FORMATS`."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from nnlab.core.errors import InputError
from nnlab.data import cache
from nnlab.data.readers.arrays import read_npy, read_npz
from nnlab.data.readers.delimited import read_delimited
from nnlab.data.readers.packing import check_size, unpacked
from nnlab.data.table import Objects, Table


def _read_r(content: bytes) -> Objects:
    from nnlab.data.readers.r_objects import read_r  # rdata is slow to import

    return read_r(content)


# How the unpacked content begins, and its reader. The name of a file decides nothing.
_FORMATS: dict[bytes, Callable[[bytes], Objects]] = {
    rb"RD[XA][23]\r?\n|X\n\0|A\r?\n[23]\r?\n\d{6}\r?\n": _read_r,
    rb"PK\x03\x04": read_npz,
    rb"\x93NUMPY": read_npy,
}
_TEXT_IS_WRONG_FOR = {".rdata", ".rda", ".rds", ".npz", ".npy", ".xls", ".parquet"}


def read_file(path: Path) -> Objects:
    try:
        check_size(path.stat().st_size)
        objects = _read(path.read_bytes(), path.suffix.lower())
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


def _read(content: bytes, suffix: str) -> Objects:
    try:
        start = unpacked(content).read(64)
        reader = next((read for magic, read in _FORMATS.items() if re.match(magic, start)), None)
        if not start:
            raise InputError("it is empty.")
        if re.match(rb"(?i)\s*<(!doctype|html)|version https://git-lfs", start):
            raise InputError("it is a web page or a Git LFS pointer, not data. Download it again.")
        if reader is None and suffix in _TEXT_IS_WRONG_FOR:
            raise InputError("it is not an R, CSV or NumPy file. Save it as one of these.")
        if reader in {read_npy, read_npz}:  # as fast as the cache
            return reader(content)
        return cache.remembered(content, reader or read_delimited)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the parsers raise every kind of exception on damaged input
        raise InputError("it is damaged or cut short. Save or download it again.") from error
