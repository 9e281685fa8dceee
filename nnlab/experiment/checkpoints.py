"""Keeping a run's networks on disk as they train, so that long training is never lost."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nnlab.config.data import InMemory
from nnlab.config.dumping import to_plain
from nnlab.config.loading import load_config
from nnlab.config.schema import Config
from nnlab.core.errors import InputError
from nnlab.core.saved import Saved, to_arrays
from nnlab.core.shell import quoted
from nnlab.storage.archives import write_arrays
from nnlab.storage.folder import begun_by
from nnlab.storage.model_file import read_model

if TYPE_CHECKING:
    from nnlab.models.network.training import Checkpoint

CHECKPOINT_FILE = "checkpoint.npz"
SECONDS_BETWEEN_COPIES = 1  # in memory, for Ctrl-C: in mid-epoch, the network itself is no use
SECONDS_BETWEEN_WRITES = 10
THRIFT = 50  # and training gets at least this many times as long as either took


@dataclass(frozen=True)
class Unfinished(Saved, tag="unfinished"):
    config: str  # as JSON
    fingerprint: str  # of the data
    fits: dict[str, dict[str, Any]]  # by stage, such as "fold 2 of 5": a checkpoint's fields


class Checkpoints:
    """The state of each fit of one config. It starts from `saved`, or from a file of this run."""

    def __init__(
        self, path: Path, config: Config, fingerprint: str, saved: Unfinished | None
    ) -> None:
        self.path, self.identity = path, (json.dumps(to_plain(config)), fingerprint)
        self.fits: dict[str, Checkpoint] = {}
        self.live: dict[str, Checkpoint] = {}  # the one under way
        self.next_copy = time.monotonic() + SECONDS_BETWEEN_COPIES
        self.next_write = time.monotonic() + SECONDS_BETWEEN_WRITES
        if saved := saved or self._own_file():
            self.fits = {stage: _checkpoint(**fields) for stage, fields in saved.fits.items()}

    def after_epoch(self, stage: str, now: Checkpoint) -> None:
        if stage not in self.live:  # so the one before has ended, and no longer changes
            self.fits, self.live = self.fits | self.live, {stage: now}
        if (began := time.monotonic()) >= self.next_copy:
            self.fits[stage] = deepcopy(now)
            self.next_copy = _due(began, SECONDS_BETWEEN_COPIES)
            if began >= self.next_write:
                self.write()
                self.next_write = _due(began, SECONDS_BETWEEN_WRITES)

    def _own_file(self) -> Unfinished | None:
        saved = _read(self.path)
        return saved if saved and (saved.config, saved.fingerprint) == self.identity else None

    def write(self) -> None:
        fits = {
            stage: vars(fit) | {"random": fit.random.bit_generator.state}
            for stage, fit in self.fits.items()
        }
        write_arrays(self.path, to_arrays(Unfinished(*self.identity, fits)))


def can_resume(config: Config) -> bool:
    """Not with data that was given from Python, as it is not saved."""
    return not any(isinstance(value, InMemory) for value in vars(config.data).values())


@contextmanager
def keeping_checkpoints(
    folder: Path, config: Config, fingerprint: str, saved: Unfinished | None = None
) -> Iterator[Checkpoints | None]:
    """They are written at intervals and at Ctrl-C, and removed once the run is saved."""
    if not (config.model.epoch_count() and can_resume(config)):
        yield None
        return
    checkpoints = Checkpoints(folder / CHECKPOINT_FILE, config, fingerprint, saved)
    try:
        yield checkpoints
    except KeyboardInterrupt:
        checkpoints.write()
        raise
    checkpoints.path.unlink(missing_ok=True)


def unfinished_run(folder: Path) -> tuple[Config, Unfinished]:
    """The config of a run that was stopped, and all that it had saved."""
    if (command := begun_by(folder)) != "train":
        raise InputError(
            f"{folder} is a sweep. Finish it with: nnlab {command} --resume {quoted(folder)}"
        )
    saved = _read(folder / CHECKPOINT_FILE)
    if saved is None:
        raise InputError(
            f"{folder} has no sound {CHECKPOINT_FILE} to go on from, which only networks write, "
            f"every {SECONDS_BETWEEN_WRITES} seconds. Start again with `nnlab train CONFIG`."
        )
    return load_config(json.loads(saved.config)), saved


def _read(path: Path) -> Unfinished | None:
    with suppress(InputError):
        return read_model(path, Unfinished)
    return None


def _due(began: float, seconds: float) -> float:
    return time.monotonic() + max(seconds, THRIFT * (time.monotonic() - began))


def _checkpoint(random: Any, history: Any, **fields: Any) -> Checkpoint:
    from nnlab.models.network.training import Checkpoint

    generator = np.random.default_rng()
    generator.bit_generator.state = random
    return Checkpoint(random=generator, history=list(history), **fields)
