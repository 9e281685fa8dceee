"""Progress in a notebook, which has no terminal to draw on."""

import html
import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nnlab.core.progress import Progress, progress_log, silent

SECONDS_BETWEEN_UPDATES = 0.2


class NotebookBar(logging.Handler):
    """One line of the cell's output, which is redrawn in place."""

    def __init__(self, ipython: Any) -> None:
        super().__init__()
        self.output = ipython.display.DisplayHandle()
        self.began, self.drawn = time.monotonic(), -math.inf
        self.output.display({"text/plain": "Starting"}, raw=True)

    def progress(self, stage: str, done: int, total: int, detail: str = "") -> None:
        if time.monotonic() - self.drawn >= SECONDS_BETWEEN_UPDATES:
            self.drawn = time.monotonic()
            self.show(f"{stage}: {done:,}/{total:,} {detail}".rstrip(), done / max(total, 1))

    def show(self, text: str, share: float) -> None:
        bar = f'<progress value="{share:.3f}"></progress> {html.escape(text)}'
        self.output.update({"text/plain": text, "text/html": bar}, raw=True)

    def emit(self, record: logging.LogRecord) -> None:
        self.progress(*record.args)  # type: ignore[misc]


@contextmanager
def notebook_progress() -> Iterator[Progress]:
    """A bar if this is a notebook's kernel, and silence anywhere else."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        yield silent
        return
    bar, level, finished = NotebookBar(ipython), progress_log.level, False
    progress_log.addHandler(bar)
    progress_log.setLevel(logging.DEBUG)
    try:
        yield bar.progress
        finished = True
    finally:
        progress_log.removeHandler(bar)
        progress_log.setLevel(level)
        seconds = time.monotonic() - bar.began
        bar.show(f"{'Done' if finished else 'Stopped'} after {seconds:,.1f} s", finished)
