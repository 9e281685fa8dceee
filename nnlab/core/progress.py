"""How long work tells its caller where it is. Remarks go to the `nnlab` logger instead."""

import logging
from collections.abc import Callable, Sized
from threading import Lock
from typing import Protocol

progress_log = logging.getLogger("nnlab.progress")


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        """Say that `done` of the `total` steps of `stage` are finished."""


def silent(stage: str, done: int, total: int, detail: str = "") -> None:
    """The progress callback that shows nothing."""


def logged(stage: str, done: int, total: int, detail: str = "") -> None:
    """For work that no callback reaches. The commands show these records as a bar."""
    progress_log.debug("%s: %d of %d %s", stage, done, total, detail)


def counting[Batch: Sized](stage: str, total: int) -> Callable[[Batch], Batch]:
    """A function that passes rows on, from any thread, and logs how many have gone by."""
    done, lock = 0, Lock()

    def count(rows: Batch) -> Batch:
        nonlocal done
        with lock:
            done += len(rows)
            logged(stage, done, total)
        return rows

    return count
