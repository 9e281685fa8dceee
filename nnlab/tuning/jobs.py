"""The unit of work: trials that are fitted together, wherever that happens."""

import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

from nnlab.compute.threads import using_threads
from nnlab.config.schema import Config
from nnlab.core.deadline import Deadline, time_limit
from nnlab.core.progress import Progress, silent
from nnlab.experiment.keeping import Loss, validate_and_keep
from nnlab.experiment.workbench import Outcome, Workbench, group_key, or_failures, preparation_key
from nnlab.tuning.space import Trial

# Only the winner's curve is drawn, so a trial is scored after few epochs: 1, 2, 3, 5, 7, 11, 17...
SOME_EPOCHS = frozenset(int(1.5**k) for k in range(40))


@dataclass(frozen=True, eq=False)
class Job:
    trials: list[Trial]
    until_epoch: int | None = None  # stop there, and return a checkpoint
    checkpoint: bytes | None = None  # go on from there; it saves time, and changes no result
    keep_by: Loss | None = None  # keep the models of the trial for which this is least
    curves: bool = False  # with their validation curves
    deadline: Deadline | None = None  # give up then

    @property
    def configs(self) -> list[Config]:
        return [trial.config for trial in self.trials]

    @property
    def epochs(self) -> int | None:
        return self.until_epoch or self.trials[0].config.model.epoch_count()


class Share(NamedTuple):
    """How much of a machine one job may use."""

    threads: int
    memory: int


class Listener(Protocol):
    """The sweep, as those who run its jobs see it. It may be called from any thread."""

    def out_of_time(self) -> bool: ...

    def finished(self, job: Job, outcomes: list[Outcome]) -> None: ...

    def still_working(self, *_: object, **__: object) -> None: ...


Executor = Callable[[Sequence[Job], Listener], None]


def in_groups(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Trials that are fitted together, ordered so that each preparation is made once."""
    preparations: dict[str, dict[str, list[Trial]]] = {}
    for trial in trials:
        groups = preparations.setdefault(preparation_key(trial.config), {})
        groups.setdefault(group_key(trial.config), []).append(trial)
    return [group for groups in preparations.values() for group in groups.values()]


def run_job(bench: Workbench, job: Job, share: Share, progress: Progress = silent) -> list[Outcome]:
    """One outcome a trial. Checkpoints are pickled, so that they travel and have a known size."""
    checkpoint = job.checkpoint and pickle.loads(job.checkpoint)
    bench.memory = share.memory
    seconds = job.deadline.seconds_left if job.deadline else math.inf

    with using_threads(share.threads), time_limit(seconds):
        if job.keep_by:
            keep = partial(validate_and_keep, bench, job.configs, progress, job.keep_by)
            return or_failures(
                partial(keep, curves=SOME_EPOCHS if job.curves else ()), len(job.trials)
            )
        resuming = {"until_epoch": job.until_epoch, "checkpoint": checkpoint}
        outcomes = bench.validate(job.configs, progress=progress, curves=SOME_EPOCHS, **resuming)
    return [
        each if each.checkpoint is None else replace(each, checkpoint=pickle.dumps(each.checkpoint))
        for each in outcomes
    ]
