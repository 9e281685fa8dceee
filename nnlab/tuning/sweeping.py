"""A whole sweep: load the data once, search, then refit and test the winner."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from nnlab.compute.memory import memory_budget
from nnlab.compute.threads import core_count, using_threads
from nnlab.config.loading import Source
from nnlab.config.schema import Config
from nnlab.core.errors import InputError, RunError
from nnlab.core.progress import Progress, silent
from nnlab.core.shell import quoted
from nnlab.data.loading import load_dataset
from nnlab.experiment.checkpoints import can_resume, keeping_checkpoints
from nnlab.experiment.record import RunRecord
from nnlab.experiment.training import already_finished, conclude
from nnlab.experiment.workbench import Outcome, Workbench, training_set
from nnlab.experiment.writing import write_run
from nnlab.storage.folder import PLAN_FILE, new_run_folder, write_atomically
from nnlab.tuning.jobs import SOME_EPOCHS, Executor
from nnlab.tuning.journal import JOURNAL_FILE, Journal, sole_use
from nnlab.tuning.judging import Judge
from nnlab.tuning.local import LocalExecutor
from nnlab.tuning.plan import BasePlan, Plan, load_plan, saved_plan
from nnlab.tuning.ranking import Result, edge_hints
from nnlab.tuning.search import Search
from nnlab.tuning.strategies import STRATEGIES


def sweep(
    source: Source | BasePlan,
    overrides: Sequence[str] = (),
    *,
    out: Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Run the sweep of a config, and return its new folder in `out`."""
    plan = source if isinstance(source, BasePlan) else load_plan(source, overrides)
    run = _Sweep(plan, workers, progress)
    with new_run_folder(out, f"{run.dataset.name}-{run.command}", plan.shared.name) as folder:
        executor = run.executor(scheduler)
        with sole_use(folder):
            write_atomically(folder / PLAN_FILE, plan.to_json(run.dataset.fingerprint))
            run.finish(folder, executor)
    return folder


def resume(
    folder: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Path:
    """Finish a sweep that was stopped, with the result that an unbroken one would have had."""
    if already_finished(folder):
        return folder
    plan, fingerprint = saved_plan(folder)
    with sole_use(folder):
        run = _Sweep(plan, workers, progress)
        if fingerprint is None:  # format 1 scored by other rules, so its trials are run again
            (folder / JOURNAL_FILE).unlink(missing_ok=True)
            write_atomically(folder / PLAN_FILE, plan.to_json(run.dataset.fingerprint))
        elif run.dataset.fingerprint != fingerprint:
            raise InputError(
                f"The data in {plan.shared.data.path} has changed since {folder} was begun, so "
                "its trials could not be compared. Restore the data, or start a new sweep."
            )
        run.finish(folder, run.executor(scheduler))
    return folder


class _Sweep:
    def __init__(self, plan: BasePlan, workers: int | None, progress: Progress) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers is {workers}, but must be at least 1.")
        self.plan, self.workers, self.progress = plan, workers, progress
        began = time.perf_counter()
        self.dataset = load_dataset(plan.shared.data, plan.shared.seed, progress)
        plan.suit(self.dataset)
        try:
            self.training = training_set(self.dataset, plan.shared)  # all that a trial can see
        except InputError as error:
            raise InputError(f"{error} Only `nnlab train` can go without validation.") from None
        self.judge = Judge(plan, self.training)
        self.loading = time.perf_counter() - began
        self.memory = memory_budget(plan.shared.memory)
        self.bench = Workbench(self.training, self.memory)
        self.cores = min(workers or core_count(), core_count())
        self.command, self.auto = "sweep", None
        if plan.settings.strategy == "auto":
            from nnlab.tuning.auto.running import AutoRun

            self.command = "auto"
            self.auto = AutoRun(plan, self.dataset, self.bench, self.judge, self.cores, progress)

    def executor(self, scheduler: str | None) -> AbstractContextManager[Executor]:
        if scheduler is None:
            return LocalExecutor(self.bench, self.training, self.memory, self.workers)
        from nnlab.tuning.cluster import ClusterExecutor

        return ClusterExecutor(scheduler, self.training)

    def finish(self, folder: Path, executor: AbstractContextManager[Executor]) -> None:
        advice = f"The finished trials are in {folder}."
        if can_resume(self.plan.shared):
            advice = f"Finished trials are kept. To go on: nnlab {self.command} --resume "
            advice += quoted(folder)
        with _advising(advice, folder):
            (self.auto.finish if self.auto else self._finish)(folder, executor)

    def _finish(self, folder: Path, executor: AbstractContextManager[Executor]) -> None:
        plan = self.plan
        assert isinstance(plan, Plan)
        with executor as execute:
            journal = Journal(folder / JOURNAL_FILE)
            search = Search(plan, self.judge, journal, execute, self.progress, self.memory)
            STRATEGIES[plan.settings.strategy](plan, search)
            results = search.conclude()
        if not results[0].can_win:
            raise search.all_failed()
        config = self.judge.settled(results[0].trial.config).model_copy(update={"refit": True})
        refit = keeping_checkpoints(folder, config, self.dataset.fingerprint)
        with refit as self.bench.checkpoints:
            write_run(folder, self._record(config, results, search))
        journal.leader.unlink(missing_ok=True)
        journal.proposals.unlink(missing_ok=True)

    def _record(self, config: Config, results: list[Result], search: Search) -> RunRecord:
        winner, seconds = results[0].trial, search.journal.elapsed
        with using_threads(self.cores):
            answers, history = search.journal.kept_of(winner.name)
            outcome = Outcome(answers, best_epoch=results[0].entry.best_epoch, history=history)
            if not outcome.held_out:
                [outcome], _, _ = self.bench.assess([config], self.progress, curves=SOME_EPOCHS)
            record = conclude(config, self.dataset, outcome, self.bench, self.progress)
        summary = search.summary([result.row() for result in results], edge_hints(results))
        return replace(
            record,
            seconds={"load": self.loading, "sweep": seconds} | record.seconds,
            extra=record.extra | {"best": winner.values, "sweep": summary},
        )


@contextmanager
def _advising(advice: str, folder: Path) -> Iterator[None]:
    """Whatever cuts a sweep off, its message ends with the advice."""
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(advice) from None
    except ConnectionError as error:
        raise RunError(f"{error} {advice}") from error
    except OSError as error:
        place = error.filename or folder
        raise RunError(f"{place}: {error.strerror or error}. {advice}") from error
