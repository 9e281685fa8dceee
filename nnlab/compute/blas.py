"""Holding BLAS to one thread while nnlab runs, and leaving it to the host as it was found.

Apple's Accelerate offers no such control, and is left alone.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy  # noqa: F401  (loads the BLAS that the controller is to find)
from threadpoolctl import OpenBLASController, ThreadpoolController

# A library's setting is known by the library and, if each thread has its own, by the thread.
Setting = tuple[Any, int | None]

_users: Counter[Setting] = Counter()
_found: dict[Setting, int] = {}
_lock = threading.Lock()


@contextmanager
def single_threaded() -> Iterator[None]:
    """The first user of a setting changes it, and the last restores it."""
    settings = _settings()
    with _lock:
        for setting in settings:
            if not _users[setting]:
                _found[setting] = setting[0].get_num_threads()
                _set(setting[0], 1)
            _users[setting] += 1
    try:
        yield
    finally:
        with _lock:
            for setting in settings:
                _users[setting] -= 1
                if not _users[setting]:
                    _set(setting[0], _found.pop(setting))
                    del _users[setting]


def limit_this_thread() -> None:
    """For good, in the libraries where that touches no other thread."""
    for library, thread in _settings():
        if thread:
            _set(library, 1)


def _settings() -> list[Setting]:
    return [(each, threading.get_ident() if own else None) for each, own in _libraries()]


@cache
def _libraries() -> list[tuple[Any, bool]]:
    """Each BLAS, and whether every thread has a setting of its own."""
    return [
        (each, each.internal_api == "mkl" or getattr(each, "threading_layer", "") == "openmp")
        for each in ThreadpoolController().select(user_api="blas").lib_controllers
    ]


def _set(library: Any, threads: int) -> None:
    # threadpoolctl ignores all threads but the first to set OpenBLAS, which may not be the last.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(threads)
    OpenBLASController.clear_controlling_thread(force=True)


if hasattr(os, "register_at_fork"):  # a child must not begin with the lock taken
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
