"""Waiting without sleep, and without the GIL, for a job to begin or to end.

A sleeping thread takes about as long to wake as one layer of a network's step takes to run. The
counts here are only hints of when to look: the queue and the locks in threads.py decide.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array

# In turns of about 6 ns
PATIENCE = 80_000
HEAD_START = 1_000  # for the thread before to begin its piece, and so let go of the GIL

BEGUN, ENDED = 0, 1
_counts = np.zeros(2, np.int64)  # of jobs


class Signal:
    """For one job, which begins as this is made."""

    def __init__(self) -> None:
        if not _counts[BEGUN]:  # compile here, and not later in a helper that nothing waits for
            _spin(_counts, False, BEGUN, -1, 0)
        _counts[BEGUN] += 1
        self.begun, self.ended = _counts.tolist()

    def await_end(self) -> None:
        _spin(_counts, False, ENDED, self.ended, 0)

    def await_next_job(self, place: int, *, ended_this: bool) -> None:
        """Helpers go on in the order of their places."""
        _spin(_counts, ended_this, BEGUN, self.begun, place * HEAD_START)


@compiled
def _spin(counts: Array, ended_one: bool, watched: int, before: int, further: int) -> float:
    """An end is told from here, so that whoever awaits it finds the GIL free."""
    if ended_one:
        counts[ENDED] += 1
    idle = 0.0  # a chain of roots keeps time, and leaves most of a shared core to its other thread
    for _ in range(PATIENCE):
        if _read(counts, watched) != before:
            break
        idle = math.sqrt(idle + 1)
    for _ in range(further):
        idle = math.sqrt(idle + 1)
    return idle


def _read_afresh(_: Any, counts: Any, index: Any) -> Any:
    """counts[index], which the compiler may not assume to stay the same."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(counts)(context, builder, values[0]).data
        return builder.load_atomic(builder.gep(start, [values[1]]), "acquire", 8)

    return types.int64(counts, types.intp), generate


_read: Any = intrinsic(_read_afresh)
