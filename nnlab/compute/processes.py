"""Worker processes, which end with the process that started them.

They are loky's: a fork would inherit BLAS's locks, and multiprocessing's spawn would run the
caller's script again. A worker imports this module first, so it must stay quick to import.
"""

import gc
import os
import signal
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

ENVIRONMENT = {
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # what a worker keeps between calls is no leak
    "OPENBLAS_NUM_THREADS": "1",  # nnlab has its own threads, and these take time to start
    "PYTHONSAFEPATH": "1",  # a random.py in the working folder is not the standard library's
}


def process_pool(count: int) -> Any:
    """An executor. `shutdown(kill_workers=True)` ends it at once, whatever it is doing."""
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(count, initializer=_begin, initargs=[os.getpid()], env=ENVIRONMENT)


def _begin(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle,
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # and failures are for it to report
    gc.set_threshold(100_000)  # importing makes many objects and little garbage
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
