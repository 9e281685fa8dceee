"""The finished trials of a sweep, on disk: one line of JSON for each job.

Beside it lie the held-out answers of the leading trial, from which its probabilities are learnt.
"""

import errno
import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from nnlab.core.answers import Answers
from nnlab.core.errors import InputError
from nnlab.storage.archives import read_arrays, write_arrays

JOURNAL_FILE = "journal.jsonl"
LEADER_FILE = "leader.npz"
PROPOSALS_FILE = "proposals.json"
NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL}

log = logging.getLogger("nnlab")


@dataclass(frozen=True)
class Entry:
    """How one trial did, trained to its end or to `until_epoch`."""

    trial: str
    until_epoch: int | None
    stopped: bool  # it could train on
    converged: bool
    score: float | None  # of the pooled held-out rows; none on failure
    folds: list[float]
    error: str | None
    seconds: float
    best_epoch: int | None


class Journal:
    def __init__(self, path: Path) -> None:
        self.path, self.leader = path, path.with_name(LEADER_FILE)
        self.proposals = path.with_name(PROPOSALS_FILE)  # of a strategy that may not repeat them
        self.entries: dict[tuple[str, int | None], Entry] = {}
        self.ends: dict[str, float] = {}  # by trial, the seconds from the start to its end
        self.began = time.monotonic()
        with path.open("a+b") as file:
            file.seek(0)
            *lines, torn = file.read().split(b"\n")
            file.truncate(file.tell() - len(torn))
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):  # a damaged job is run again
                job = json.loads(line)
                self._remember([Entry(**entry) for entry in job["trials"]], float(job["elapsed"]))
        self.earlier = max(self.ends.values(), default=0.0)  # seconds spent before this process

    @property
    def elapsed(self) -> float:
        return self.earlier + time.monotonic() - self.began

    def add(self, entries: list[Entry]) -> None:
        line = json.dumps({"elapsed": self.elapsed, "trials": list(map(asdict, entries))})
        try:
            with self.path.open("ab") as file:
                file.write(f"{line}\n".encode())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        self._remember(entries, self.elapsed)

    def keep_leader(
        self, trial: str, answers: Answers, history: Sequence[dict[str, float]]
    ) -> None:
        texts = {"trial": np.array(trial), "history": np.array(json.dumps(history).encode())}
        write_arrays(self.leader, texts | answers._asdict())

    def kept_of(self, trial: str) -> tuple[Answers | None, list[dict[str, float]]]:
        """Its answers and its history, if it was the last to lead and its file is sound."""
        with suppress(InputError):
            arrays = read_arrays(self.leader)
            if arrays.pop("trial") == trial:
                history = json.loads(arrays.pop("history", np.array("[]")).item())
                return Answers(**arrays), history
        return None, []

    def _remember(self, entries: list[Entry], elapsed: float) -> None:
        self.ends |= {entry.trial: elapsed for entry in entries}
        self.entries |= {(entry.trial, entry.until_epoch): entry for entry in entries}


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Keep other processes out of a sweep. The system frees the lock when its holder dies."""
    lock = FileLock(folder / ".lock", blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder} is being run by another process. Wait for it to end, or stop it."
        ) from None
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
        log.info("%s is on a disk without locks: do not resume it while it runs.", folder)
    try:
        yield
    finally:
        lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)  # only now that there is nothing left to guard
