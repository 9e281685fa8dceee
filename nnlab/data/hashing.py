"""Hashing content."""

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
