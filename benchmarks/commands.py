"""Running a command, and watching its memory."""

import itertools
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple


class Finished(NamedTuple):
    output: str
    megabytes: float  # the most that its main process held, sampled every 10 ms
    compiled: bool  # whether nnlab had to compile, which it does once for each machine
    score: float | None = None


def python(*arguments, workers_too=False, **options) -> Finished:
    import psutil  # late, since the peers' scripts import this file

    argv, peak = [sys.executable, *map(str, arguments)], 0
    process = psutil.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    counted = [process]
    for sample in itertools.count():
        with suppress(psutil.Error):
            if workers_too and sample % 10 == 0:  # finding them takes several milliseconds
                counted = [process, *process.children()]
            peak = max(peak, sum(each.memory_info().rss for each in counted))
        with suppress(subprocess.TimeoutExpired):
            output, messages = (
                text.decode(errors="replace") for text in process.communicate(timeout=0.01)
            )
            break
    if process.returncode:
        raise RuntimeError(f"{argv} failed:\n{messages}")
    return Finished(output, peak / 1e6, "Compiling" in messages)


def nnlab_command(*arguments, **options) -> Finished:
    return python("-m", "nnlab", *arguments, **options)
