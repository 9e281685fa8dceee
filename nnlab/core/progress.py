"""How long work tells its caller where it is. Remarks go to the `nnlab` logger instead."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int, detail: str = "") -> None:
        """Say that `done` of the `total` steps of `stage` are finished."""


def silent(stage: str, done: int, total: int, detail: str = "") -> None:
    """The progress callback that shows nothing."""
