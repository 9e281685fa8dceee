"""Compressed files, and the limit on how large data may be once unpacked."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from typing import Any, BinaryIO

from nnlab.core.errors import InputError

LIMIT = 4 * 2**30

_OPENERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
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
        if content.startswith(magic):
            stream = opener(stream)
    return stream
