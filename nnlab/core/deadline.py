"""A time by which work must give up. Long work checks it between its pieces."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_deadline = ContextVar("deadline", default=math.inf)


class OutOfTimeError(Exception):
    pass


class Deadline:
    """A moment, which can be sent to a machine whose clock is another."""

    def __init__(self, seconds: float) -> None:
        self._moment = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._moment - time.monotonic()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        return Deadline, (self.seconds_left,)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """For this thread, in place of any limit that it had."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    return _deadline.get() - time.monotonic()


def check_time() -> None:
    if time.monotonic() > _deadline.get():
        raise OutOfTimeError
