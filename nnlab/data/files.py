"""Hashing content, and writing a file so that it is whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import xxhash

from nnlab.core.arrays import Array


def digest(*parts: str | bytes | Array) -> str:
    """A 128-bit hash, about as fast as reading the memory."""
    state = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype.str}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).data)
        else:
            state.update(part.encode(errors="replace") if isinstance(part, str) else part)
    return state.hexdigest()


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft to write, which becomes `path` only if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
