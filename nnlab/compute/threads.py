"""Sharing work among the cores.

BLAS is held to one thread, and where the cut could change a sum's order, work is cut into pieces by
its size alone. So results are the same, bit for bit, on any number of threads.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy  # noqa: F401  (loads the BLAS that the controller is to find)
from threadpoolctl import ThreadpoolController

from nnlab.core.deadline import check_time

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")

Item = TypeVar("Item")
Value = TypeVar("Value")


class _Job:
    """Calls that any number of threads take in turn."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.function, self.items = function, items
        self.values: list[Any] = [None] * len(items)
        self.taken, self.finished = itertools.count(), itertools.count(1)
        self.error: BaseException | None = None
        self.running = threading.Lock()
        self.running.acquire()

    def work(self) -> None:
        _local.job = self
        try:
            while (index := next(self.taken)) < len(self.items):
                try:
                    if self.error is None:
                        self.values[index] = _in_time(self.function, self.items[index])
                except Exception as error:
                    self.error = self.error or error
                if next(self.finished) == len(self.items):
                    self.running.release()
        finally:
            _local.job = None


class _Local(threading.local):
    threads = 0  # 0 outside `using_threads`
    job: _Job | None = None


_local = _Local()
_jobs: SimpleQueue[_Job] = SimpleQueue()
_helpers: list[threading.Thread] = []


def parallel(function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """`map` on all threads, the caller's among them. Inside another `parallel`, a plain loop."""
    if len(items) == 1:
        return [_in_time(function, items[0])]
    threads = min(_local.threads, len(items))
    if threads <= 1 or _local.job:
        return [_in_time(function, item) for item in items]
    while len(_helpers) < threads - 1:
        _helpers.append(threading.Thread(target=_help, name="nnlab", daemon=True))
        _helpers[-1].start()
    job = _Job(function, items)
    try:
        for _ in range(threads - 1):
            _jobs.put(job)
        job.work()
        job.running.acquire()
    except KeyboardInterrupt:
        job.error = InterruptedError()
        raise
    if job.error:
        raise job.error
    return job.values


def _in_time(function: Callable[[Item], Value], item: Item) -> Value:
    check_time()
    return function(item)


def stop_if_abandoned() -> None:
    """Long pieces call this now and then, to end soon after Ctrl-C or another piece's failure."""
    check_time()
    if _local.job and _local.job.error:
        raise InterruptedError


@lru_cache(256)
def pieces(length: int, most: int, multiple: int = 1) -> Sequence[slice]:
    """Cut a range evenly, into one piece or an even number of them, of about `most` or less."""
    if length <= max(most, 1):
        return [slice(0, length)]
    count = 2 * -(-length // (2 * max(most, 1)))
    size = multiple * -(-length // (count * multiple))
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def thread_count() -> int:
    return max(_local.threads, 1)


@cache
def core_count() -> int:
    """The cores that this process may use, under its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = CPU_QUOTA.read_text().split() if CPU_QUOTA.exists() else ("max", "")
    return min(cores or 1, 2**16 if quota == "max" else -(-int(quota) // int(period)))


@contextmanager
def using_threads(count: int | None = None) -> Iterator[None]:
    """Let `parallel` use so many threads: by default as many as before, or else all cores.

    Functions that fit or apply a model enter this themselves, so a caller needs it only to limit
    them. It serves as a decorator too.
    """
    before = _local.threads
    with _single_threaded_blas:
        _local.threads = count or before or core_count()
        try:
            yield
        finally:
            _local.threads = before


def _help() -> None:
    while True:
        _jobs.get().work()


class _SingleThreadedBlas:
    """BLAS has one setting for the process: the first user sets it and the last restores it."""

    def __init__(self) -> None:
        self.users, self.lock, self.limit = 0, threading.Lock(), ExitStack()
        self.controller = cache(ThreadpoolController)

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit.enter_context(self.controller().limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.close()


_single_threaded_blas = _SingleThreadedBlas()
