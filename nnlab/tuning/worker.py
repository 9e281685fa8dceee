"""A process that runs jobs for the sweep that started it, over its standard input and output.

It is a new interpreter: a fork would inherit BLAS's locks, and multiprocessing's spawn would run
the caller's script again. The pipe closes when the sweep ends in any way, and the worker with it.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from nnlab.experiment.workbench import Workbench
from nnlab.tuning.jobs import run_job


class Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a job that it fails is run again by the sweep itself
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the sweep to handle
        )

    def ask(self, *message: object) -> Any:
        """Send the workbench's arguments first, then jobs. Raises EOFError if it has died."""
        assert self.process.stdin and self.process.stdout
        try:
            _send(self.process.stdin, message)
            return pickle.load(self.process.stdout)
        except (OSError, pickle.UnpicklingError) as error:
            raise EOFError from error

    def close(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass  # leaving closes the pipes and collects the process


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _listen(messages: SimpleQueue[Any]) -> None:
    try:
        while True:
            messages.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[messages], daemon=True).start()
    bench = Workbench(*messages.get())
    _send(replies, "ready")
    while True:
        _send(replies, run_job(bench, *messages.get()))


if __name__ == "__main__":
    _serve()
