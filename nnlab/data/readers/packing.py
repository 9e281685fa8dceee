"""Compressed files, and the limit on how large data may be once unpacked."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from typing import Any, BinaryIO

from nnlab.core.errors import InputError

LIMIT = 4 * 2**30


def _open_zstd(stream: BinaryIO) -> Any:
    import pyarrow

    return io.BufferedReader(pyarrow.CompressedInputStream(stream, "zstd"))


_OPENERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstd,
}


def check_size(size: float) -> None:
    if size > LIMIT:
        raise InputError(
            f"it unpacks to more than {LIMIT / 2**30:g} GiB, which is nnlab's limit. "
            "Save fewer rows or columns."
        )


def unpacked(content: bytes) -> BinaryIO:
    """A stream of the content, decompressed as it is read."""
    stream: BinaryIO = io.BytesIO(content)
    for magic, opener in _OPENERS.items():
        if re.match(magic, content):
            stream = opener(stream)
    return stream


def unpacked_bytes(content: bytes) -> bytes:
    """Measured before it is kept, so that refusing it takes no memory."""
    stream, size = unpacked(content), 0
    if isinstance(stream, io.BytesIO):
        return content
    while piece := stream.read(2**22):
        check_size(size := size + len(piece))
    return unpacked(content).read(size)
