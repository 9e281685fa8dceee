"""Runs jobs on this machine.

SVMs and closed forms run here, one group after another: each uses every core, and they share
inner products. A small network gains little from a second core, so networks run side by side:
one here, and one in each worker process from the moment that it is ready.
"""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from typing import Any, Self

from nnlab.compute.memory import overhead
from nnlab.compute.processes import process_pool
from nnlab.compute.threads import core_count
from nnlab.experiment.workbench import Outcome, TrainingSet, Workbench
from nnlab.tuning.jobs import Job, Listener, Share, run_job

log = logging.getLogger("nnlab")

# A worker is started only for more work than its start-up takes: in seconds, or before any job
# has been timed, in input values to be read over all epochs.
WORTHWHILE_SECONDS = 1.5
WORTHWHILE_VALUES = 2e8


class LocalExecutor:
    def __init__(
        self, bench: Workbench, training: TrainingSet, memory: int, workers: int | None
    ) -> None:
        self.bench, self.training, self.memory = bench, training, memory
        self.most = workers or core_count()
        self.cores = min(self.most, core_count())
        self.workers: list[threading.Thread] = []  # each feeds one process
        self.changed = threading.Condition()  # guards all that follows
        self.pools: list[Any] = []  # of one process each, so that a death ends no other
        self.waiting: deque[Job] = deque()  # networks, for whoever is free
        self.running = 0  # of those, in workers
        self.places = 1  # how many may run at once
        self.share = Share(self.cores, memory)  # for each of them
        self.error: Exception | None = None
        self.closed = False
        self.seconds = 0.0  # that networks have taken here

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.changed:
            self.closed = True
            self.changed.notify_all()
        for pool in self.pools:
            pool.shutdown(kill_workers=True)
        for feeder in self.workers:
            feeder.join()

    def __call__(self, jobs: Sequence[Job], listener: Listener) -> None:
        self.listener = listener
        for job in jobs:
            if not job.epochs and not listener.out_of_time():
                self._run_here(job, Share(self.cores, self.memory))
        if networks := [job for job in jobs if job.epochs]:
            self._run_networks(networks)
        self.bench.memory = self.memory  # all of it again, for the winner's refit

    def _run_networks(self, jobs: list[Job]) -> None:
        needed = max(self.bench.memory_needed(job.configs[0]) for job in jobs)
        needed += overhead()
        rows = sum(len(split.train) for split in self.training.splits)
        values = rows * self.training.layout.width * sum(job.epochs or 0 for job in jobs)
        with self.changed:
            self.places = max(1, min(self.most, len(jobs), self.memory // needed))
            self.waiting.extend(jobs)
            self._share_out(hire=values > WORTHWHILE_VALUES)
        while job := self._next_for_here():
            seconds = self._run_here(job, self.share)
            self.seconds += seconds
            with self.changed:
                ahead = seconds * len(self.waiting)
                self._share_out(hire=max(ahead, self.seconds) > WORTHWHILE_SECONDS)

    def _share_out(self, hire: bool) -> None:
        while hire and len(self.workers) + 1 < min(self.places, len(self.waiting)):
            self.workers.append(threading.Thread(target=self._feed, daemon=True))
            self.workers[-1].start()
        alive = sum(feeder.is_alive() for feeder in self.workers)
        at_once = min(self.places, alive + 1)
        self.share = Share(max(1, self.cores // at_once), self.memory // at_once)
        self.changed.notify_all()

    def _run_here(self, job: Job, share: Share) -> float:
        outcomes = run_job(self.bench, job, share, self._heartbeat)
        self.listener.finished(job, outcomes)
        return outcomes[0].seconds

    def _heartbeat(self, *_: object, **__: object) -> None:
        if self.error:
            raise self.error
        self.listener.still_working()

    def _next_for_here(self) -> Job | None:
        """The next job, or None once the workers have finished theirs too."""
        with self.changed:
            while True:
                self._heartbeat()
                if (job := self._take()) or not self.running:
                    return job
                self.changed.wait(timeout=0.5)

    def _take(self) -> Job | None:
        if self.listener.out_of_time():
            self.waiting.clear()
        return self.waiting.popleft() if self.waiting else None

    def _feed(self) -> None:
        """On a thread of its own: keeps one worker busy until it fails or the sweep ends."""
        try:
            with self.changed:
                if self.closed:
                    return
                self.pools.append(pool := process_pool(1))
                ready = pool.submit(_prepare, self.training, self.memory)
            ready.result()
            while job := self._next_for_worker():
                self._run_in(pool, job)
        except Exception:  # if the job is at fault, it fails again here, where it can be reported
            if not self.closed:
                log.warning("A worker process died. The sweep goes on without it.")

    def _next_for_worker(self) -> Job | None:
        with self.changed:
            while not self.closed:
                if self.running + 1 < self.places and (job := self._take()):
                    self.running += 1
                    return job
                self.changed.wait()
        return None

    def _run_in(self, pool: Any, job: Job) -> None:
        try:
            self._report(job, pool.submit(_run, job, self.share).result())
        except Exception:
            self.waiting.appendleft(job)
            raise
        finally:
            with self.changed:
                self.running -= 1
                self.changed.notify_all()

    def _report(self, job: Job, outcomes: list[Outcome]) -> None:
        try:
            self.listener.finished(job, outcomes)
        except Exception as error:  # such as a full disk, which the sweep's own thread reports
            self.error = error


# What follows runs in the workers.
_bench: Workbench


def _prepare(training: TrainingSet, memory: int) -> None:
    global _bench
    _bench = Workbench(training, memory)


def _run(job: Job, share: Share) -> list[Outcome]:
    return run_job(_bench, job, share)
