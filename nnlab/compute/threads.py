"""Sharing work among the cores.

BLAS is held to one thread, and where the cut could change a sum's order, work is cut into pieces by
its size alone. So results are the same, bit for bit, on any number of threads.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from nnlab.compute import blas
from nnlab.core.deadline import Deadline, check_time, seconds_left, time_limit

if TYPE_CHECKING:
    from nnlab.compute.spinning import Signal


class _Job:
    """Calls that any number of threads take in turn."""

    def __init__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.function, self.items = function, items
        self.values: list[Any] = [None] * len(items)
        self.taken, self.finished = itertools.count(), itertools.count(1)
        self.error: BaseException | None = None
        self.deadline = Deadline(seconds_left())  # the caller's holds for its helpers too
        self.signal = _local.new_signal() if _local.new_signal else None
        self.running = threading.Lock()
        self.running.acquire()

    def work(self) -> bool:
        """Returns whether this thread was the one to end the job."""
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
                    return True
            return False
        finally:
            _local.job = None


class _Local(threading.local):
    threads = 0  # 0 outside `using_threads`
    job: _Job | None = None
    new_signal: type[Signal] | None = None  # within `staying_awake`


_local = _Local()
_jobs: SimpleQueue[_Job] = SimpleQueue()
_helpers: list[threading.Thread] = []


def parallel[Item, Value](function: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """`map` on all threads, the caller's among them. Inside another `parallel`, a plain loop."""
    if len(items) == 1:
        return [_in_time(function, items[0])]
    threads = min(_local.threads, len(items))
    if threads <= 1 or _local.job:
        return [_in_time(function, item) for item in items]
    while len(_helpers) < threads - 1:
        arguments = _jobs, len(_helpers) + 1
        _helpers.append(helper := threading.Thread(None, _help, "nnlab", arguments, daemon=True))
        helper.start()
    job = _Job(function, items)
    try:
        for _ in range(threads - 1):
            _jobs.put(job)
        if not job.work() and job.signal:
            job.signal.await_end()
        while not job.running.acquire(timeout=0.1):
            pass  # on Windows, Ctrl-C cannot end a wait
    except KeyboardInterrupt:
        job.error = InterruptedError()
        raise
    if job.error:
        try:
            raise job.error
        finally:
            job.error = None  # its traceback holds the job, and so would keep large arrays alive
    return job.values


def side_by_side[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item]
) -> list[Value]:
    """`parallel` for a few long calls. Three on two cores end soonest if all start at once."""
    few = thread_count() == core_count() < len(items) < 2 * core_count()
    with using_threads(len(items) if few else None):
        return parallel(function, items)


def _in_time[Item, Value](function: Callable[[Item], Value], item: Item) -> Value:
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
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def using_threads(count: int | None = None) -> Iterator[None]:
    """Let `parallel` use so many threads: by default as many as before, or else all cores.

    Functions that fit or apply a model enter this themselves, so a caller needs it only to limit
    them. It serves as a decorator too.
    """
    before = _local.threads
    with nullcontext() if before else blas.single_threaded():
        _local.threads = count or before or core_count()
        try:
            yield
        finally:
            _local.threads = before


@contextmanager
def staying_awake() -> Iterator[None]:
    """For many short jobs in a row: after each, the threads spin for half a millisecond."""
    from nnlab.compute.spinning import Signal  # it needs Numba, which is slow to import

    before = _local.new_signal
    _local.new_signal = Signal if thread_count() <= core_count() else None
    try:
        yield
    finally:
        _local.new_signal = before


def _help(jobs: SimpleQueue[_Job], place: int) -> None:
    blas.limit_this_thread()
    while True:
        job = jobs.get()
        with time_limit(job.deadline.seconds_left):
            ended, signal = job.work(), job.signal
        del job  # or its arrays would live until the next one comes
        if signal:
            signal.await_next_job(place, ended_this=ended)


def _after_fork() -> None:
    """A child has none of its parent's other threads: jobs left for them would pile up for ever."""
    global _jobs
    _jobs = SimpleQueue()
    _helpers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
