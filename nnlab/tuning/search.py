"""A sweep under way: runs the trials that a strategy asks for, unless the journal has them."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from typing import Any

from nnlab.core.errors import RunError
from nnlab.core.progress import Progress
from nnlab.experiment.workbench import Outcome
from nnlab.storage.folder import write_atomically
from nnlab.tuning.jobs import Executor, Job, in_groups
from nnlab.tuning.journal import Entry, Journal
from nnlab.tuning.judging import Judge
from nnlab.tuning.plan import BasePlan
from nnlab.tuning.ranking import Result, ranked, trials_csv
from nnlab.tuning.space import Trial

log = logging.getLogger("nnlab")


class Search:
    def __init__(
        self,
        plan: BasePlan,
        judge: Judge,
        journal: Journal,
        execute: Executor,
        progress: Progress,
        memory: int,
    ) -> None:
        self.plan, self.judge, self.journal = plan, judge, journal
        self.execute, self.progress = execute, progress
        self.results: dict[Trial, Result] = {}
        self.best: Result | None = None  # for the progress bar; halving may yet drop it
        self.leader: Result | None = None  # the winner, if the sweep ended now
        self.done, self.total = 0, len(plan.trials) or plan.limit or 0  # for the progress bar
        self.deadline = float(plan.settings.time or math.inf)
        self.checkpoints: dict[Trial, bytes] = {}
        self.checkpoint_bytes = memory // 4
        self.survivors = 0
        self.table, self.next_table = journal.path.with_name("trials.csv"), 0.0
        self.lock = threading.RLock()

    def run(self, trials: Sequence[Trial], share: float = 1, survivors: int = 0) -> list[Result]:
        """Results in the trials' order, for as many as there was time for.

        Networks train for a `share` of their epochs, and the best `survivors` keep their state.
        """
        jobs, earlier = [], {trial: self.results.get(trial) for trial in trials}
        checkpoints, self.checkpoints, self.survivors = self.checkpoints, {}, survivors
        for group in in_groups(trials):
            epochs = group[0].config.model.epoch_count() or 0
            until = max(1, round(epochs * share))
            job = Job(group, until if until < epochs else None, checkpoints.get(group[0]))
            entries = [self.journal.entries.get((trial.name, job.until_epoch)) for trial in group]
            if all(entries):
                self._note(job, list(filter(None, entries)))
            else:
                jobs.append(job)
        checkpoints.clear()
        self.still_working()
        self.execute(jobs, self)
        return [self.results[t] for t in trials if self.results.get(t) is not earlier[t]]

    def out_of_time(self) -> bool:
        return bool(self.results) and self.journal.elapsed >= self.deadline

    def finished(self, job: Job, outcomes: list[Outcome]) -> None:
        pairs = zip(job.trials, outcomes, strict=True)
        entries = [self._entry(trial, job.until_epoch, outcome) for trial, outcome in pairs]
        with self.lock:
            before = self.leader
            self._note(job, entries)
            # A job that keeps its models has its answers among them.
            if self.leader and self.leader is not before and not job.keep_by:
                won = outcomes[job.trials.index(self.leader.trial)]
                assert won.held_out
                self.journal.keep_leader(self.leader.trial.name, won.held_out, won.history)
            self.journal.add(entries)
            if isinstance(checkpoint := outcomes[0].checkpoint, bytes):
                self._keep(job.trials[0], checkpoint)
            if time.monotonic() >= self.next_table:
                self._write_table()
            self.still_working()

    def still_working(self, *_: object, **__: object) -> None:
        with self.lock:
            best = f"best {self.judge.metric} {self.best.validation:.4g}" if self.best else ""
            if self.total:
                self.progress("Trials", min(self.done, self.total), self.total, best)
            else:
                seconds = math.ceil(self.deadline)
                spent = min(int(self.journal.elapsed), seconds)
                self.progress("Seconds", spent, seconds, f"{self.done} trials, {best}")

    def conclude(self) -> list[Result]:
        """Write the table for the last time, and give its results, best first."""
        self._write_table(last=True)
        return ranked(self.results.values())

    def all_failed(self) -> RunError:
        first = ranked(self.results.values())[0]
        return RunError(
            f"Every trial failed; see {self.table}. Trial {first.trial.number}: {first.error}"
        )

    def summary(self, rows: list[dict[str, Any]], hints: Sequence[str] = ()) -> dict[str, Any]:
        """The report's `sweep`."""
        about = {"strategy": self.plan.settings.strategy, "metric": self.judge.metric}
        return about | {"keys": self.plan.keys, "hints": hints, "trials": rows}

    def _write_table(self, *, last: bool = False) -> None:
        """Bring trials.csv up to date. With very many trials, that is done less often."""
        began = time.thread_time()
        text = trials_csv(ranked(self.results.values()), self.plan.keys)
        try:
            write_atomically(self.table, text)
        except PermissionError:  # on Windows, a file that is open in Excel cannot be replaced
            if last:
                write_atomically(other := self.table.with_stem("trials-final"), text)
                log.warning(f"{self.table} is open in another program. All trials are in {other}.")
        self.next_table = time.monotonic() + 30 * (time.thread_time() - began)

    def _entry(self, trial: Trial, until_epoch: int | None, outcome: Outcome) -> Entry:
        score, folds = (
            self.judge(trial.config, outcome.held_out) if outcome.held_out else (None, [])
        )
        return Entry(
            trial.name,
            until_epoch,
            stopped=outcome.checkpoint is not None,
            converged=outcome.converged,
            score=score,
            folds=folds,
            error=outcome.error,
            seconds=outcome.seconds,
            best_epoch=outcome.best_epoch,
        )

    def _note(self, job: Job, entries: list[Entry]) -> None:
        for trial, entry in zip(job.trials, entries, strict=True):
            before = self.results[trial].seconds if trial in self.results else 0
            result = Result(trial, entry, self.judge.metric, before + entry.seconds)
            self.results[trial] = result
            if not result.error and (self.best is None or result.merit < self.best.merit):
                self.best = result
            if result.can_win and (self.leader is None or result.merit < self.leader.merit):
                self.leader = result
        self.done += len(entries)

    def _keep(self, trial: Trial, checkpoint: bytes) -> None:
        kept = self.checkpoints
        kept[trial] = checkpoint
        while len(kept) > self.survivors or sum(map(len, kept.values())) > self.checkpoint_bytes:
            del kept[max(kept, key=lambda trial: self.results[trial].merit)]
