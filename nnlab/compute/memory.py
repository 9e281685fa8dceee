"""How much memory a job may take, and arrays that suit vector registers."""

import math
import threading
from pathlib import Path
from typing import Literal

import numpy as np
import psutil
from numpy.typing import DTypeLike

from nnlab.core.arrays import Array

CGROUP = Path("/sys/fs/cgroup")
CACHE_LINE = 64
_NOTHING = np.empty(0, bool), np.empty(0, bool)


def memory_budget(setting: int | Literal["auto"]) -> int:
    """Bytes: as set, or three quarters of what is free."""
    if setting != "auto":
        return int(setting)
    return min([psutil.virtual_memory().available, *container_room(CGROUP)]) * 3 // 4


def container_room(root: Path) -> list[int]:
    """What is left under a container's limit, in either version of cgroups."""
    held = psutil.Process().memory_info().rss
    limits = [root / "memory.max", root / "memory/memory.limit_in_bytes"]
    texts = [path.read_text().strip() for path in limits if path.exists()]
    return [max(int(text) - held, 0) for text in texts if text.isdigit()]


def aligned_zeros(count: int, dtype: DTypeLike) -> Array:
    """`np.zeros`, starting on a cache line: a vector load across two lines costs double."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype)


class Buffers:
    """Arrays kept from one call to the next, since fresh memory costs a page fault a page."""

    def __init__(self) -> None:
        self._arrays: dict[str, tuple[Array, Array]] = {}  # all the room, and its last view

    def __call__(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        flat, last = self._arrays.get(name, _NOTHING)
        if last.shape != shape or last.dtype != dtype:
            size = math.prod(shape)
            if len(flat) < size or flat.dtype != dtype:
                flat = aligned_zeros(size, dtype)
            last = flat[:size].reshape(shape)
            self._arrays[name] = flat, last
        return last


class _ThreadBuffers(threading.local, Buffers):
    pass


scratch = _ThreadBuffers()  # for what is needed within one call only
