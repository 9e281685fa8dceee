"""A process for each side: it shares no threads with the others, and can be stopped."""

import multiprocessing
import os
import sys
import time
import traceback
from contextlib import nullcontext, suppress
from pathlib import Path

import cloudpickle
import psutil

from benchmarks.commands import Finished

_workers = {}


class Worker:
    """Runs one side's laps, with the nnlab of one checkout."""

    def __init__(self, side: str, checkout: Path) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.side, (self.pipe, theirs) = side, spawn.Pipe()
        self.process = spawn.Process(target=_serve, args=(theirs, str(checkout)))
        self.process.start()
        theirs.close()

    def lap(self, function, limit: float | None = None) -> tuple[float, object]:
        """The seconds that a call took, and its value if that is a figure."""
        self.pipe.send_bytes(cloudpickle.dumps((dict(os.environ), function)))
        self.pipe.recv()  # the clock has started
        if not self.pipe.poll(limit):
            raise TimeoutError
        return self.pipe.recv()

    def stop(self) -> None:
        """With the processes that it started."""
        del _workers[self.side]
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        self.process.kill()
        self.process.join()


def worker(side: str, checkout: Path) -> Worker:
    """It serves cell after cell, to import its libraries once."""
    if side not in _workers:
        _workers[side] = Worker(side, checkout)
    return _workers[side]


def stop_workers() -> None:
    for each in list(_workers.values()):
        each.stop()


def _time(function) -> tuple[float, object, bool]:
    """The seconds that a call takes, its value, and whether Numba had to compile for it."""
    events = sys.modules.get("numba.core.event")
    with events.install_recorder("numba:compile") if events else nullcontext() as recorder:
        start = time.perf_counter()
        value = function()
        seconds = time.perf_counter() - start
    return seconds, value, bool(recorder and recorder.buffer) or getattr(value, "compiled", False)


def _serve(pipe, checkout: str) -> None:
    os.chdir(checkout)
    sys.path.insert(0, checkout)
    try:
        while True:
            environment, function = cloudpickle.loads(pipe.recv_bytes())
            os.environ.clear()
            os.environ.update(environment, PYTHONPATH=checkout)
            # Installed peers come with bytecode, so a checkout must be allowed to keep its own.
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
            # joblib would warn as it tidies up after this process is stopped.
            os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
            pipe.send(None)
            seconds, value, compiled = _time(function)
            if compiled:  # which nnlab does once for each machine
                seconds, value, _ = _time(function)
            pipe.send((seconds, value if isinstance(value, float | Finished) else None))
    except Exception:
        traceback.print_exc()
        pipe.close()  # which tells the other end
