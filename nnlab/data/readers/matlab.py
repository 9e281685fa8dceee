"""MATLAB's .mat files, up to version 7. A struct's fields are named `struct$field`."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from nnlab.core.errors import InputError
from nnlab.data.readers.arrays import as_table
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size
from nnlab.data.table import Objects, Table

_COMPRESSED = 15


def read_matlab(content: bytes, hints: Hints) -> Objects:
    if content.startswith(b"MATLAB 7.3"):
        raise InputError(
            "it is in MATLAB's format 7.3, and nnlab reads those up to 7. Convert it in MATLAB:\n"
            "  data = load('old.mat'); save('new.mat', '-struct', 'data', '-v7')\n"
            "Or open it in Python with the mat73 package, and give nnlab.train its arrays."
        )
    check_size(sum(_sizes(content)))
    shapes = whosmat(io.BytesIO(content))
    check_size(sum(math.prod(shape) for _, shape, _ in shapes))
    variables = loadmat(io.BytesIO(content), spmatrix=False)
    named = ((name, item) for name, item in variables.items() if not name.startswith("__"))
    return dict(found for name, item in named for found in _walk(name, item))


def _sizes(content: bytes) -> Iterator[int]:
    """Each variable's unpacked size, which its first bytes declare."""
    tag, place = struct.Struct("<2I" if content[126:128] == b"IM" else ">2I"), 128
    while place + 8 <= len(content):
        kind, size = tag.unpack_from(content, place)
        start = content[place + 8 : place + 1024]
        yield (
            tag.unpack(zlib.decompressobj().decompress(start, 8))[1]
            if kind == _COMPRESSED
            else size
        )
        place += 8 + size


def _walk(name: str, item: Any) -> Iterator[tuple[str, Table | str]]:
    if item.dtype.names and item.size == 1:
        for field in item.dtype.names:
            yield from _walk(f"{name}${field}", item.flat[0][field])
        return
    try:
        if item.dtype.kind == "U":  # a character matrix, whose rows are padded
            item = np.char.rstrip(item)
        elif item.dtype.kind == "O":  # a cell array of single texts or numbers
            item = np.frompyfunc(lambda cell: cell.item() if cell.size else None, 1, 1)(item)
        if item.ndim == 2 and item.shape[0] == 1:
            item = item.T  # a row vector
        elif item.ndim > 2 and item.shape[0] == item.shape[1] != item.shape[2]:
            item = np.moveaxis(item, -1, 0)  # MATLAB stacks images along the last axis
        yield name, as_table(item)
    except AttributeError, TypeError, ValueError:
        yield name, "not data (no matrix). For a table, use writetable"
