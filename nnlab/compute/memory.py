"""How much memory a job may take, and aligned and reusable arrays."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import psutil
from numpy.typing import DTypeLike

from nnlab.compute.threads import core_count
from nnlab.core.arrays import Array

# For each version of cgroups: its folder, its file with the limit, and its name for what is in use.
CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "anon"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"),
}
CACHE_LINE = 64
INTERPRETER_BYTES = 200_000_000
THREAD_BYTES = 20_000_000


def memory_budget(setting: int | Literal["auto"]) -> int:
    """Bytes: as set, or three quarters of what is free."""
    if setting != "auto":
        return int(setting)
    return min([psutil.virtual_memory().available, *container_room(Path("/"))]) * 3 // 4


def overhead() -> int:
    """What Python, its libraries and each thread's small arrays take."""
    return INTERPRETER_BYTES + THREAD_BYTES * core_count()


def for_arrays(budget: int) -> int:
    """A budget too small for Python itself cannot be kept, and still leaves half for arrays."""
    return max(budget - overhead(), budget // 2)


def container_room(root: Path) -> Iterator[int]:
    """What is left under the limit of this process's cgroup, and of each one that holds it."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in CGROUPS:
            top, limit_file, in_use = CGROUPS[controller]
            inner = Path(group.lstrip("/"))
            for folder in (root / top / each for each in (inner, *inner.parents)):
                with suppress(OSError, ValueError, KeyError):  # it is hidden, or has no limit
                    if (limit := int((folder / limit_file).read_text())) > 2**60:
                        continue  # how cgroups v1 writes "no limit"
                    usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield max(limit - int(usage[in_use]), 0)


def aligned(make: Callable[..., Array], count: int, dtype: DTypeLike) -> Array:
    """`np.zeros` or `np.empty`, starting on a cache line: a load across two lines costs double."""
    size = count * np.dtype(dtype).itemsize
    raw = make(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype)


def aligned_count(count: int) -> int:
    """The least number of elements, from `count` up, that fills whole cache lines."""
    per_line = CACHE_LINE // np.dtype(np.float32).itemsize
    return per_line * -(-count // per_line)


class Buffer:
    """Memory for an array that is made again and again: a new one costs a page fault a page."""

    def __init__(self) -> None:
        self._memory = self._array = np.empty(0, bool)

    def __call__(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """An array in this memory. It holds zeros at first, and later whatever was left there."""
        if self._array.shape != shape or self._array.dtype != dtype:
            size = math.prod(shape)
            if len(self._memory) < size or self._memory.dtype != dtype:
                self._memory = aligned(np.zeros, size, dtype)
            self._array = self._memory[:size].reshape(shape)
        return self._array

    def like(self, array: Array) -> Array:
        return self(array.shape, array.dtype)


class _Scratch(threading.local):
    """Each thread's buffers, by name, for arrays that are needed within one call only."""

    def __init__(self) -> None:
        self._buffers: dict[str, Buffer] = defaultdict(Buffer)

    def __getitem__(self, name: str) -> Buffer:
        return self._buffers[name]


scratch = _Scratch()
