"""`auto` under way: its finished trials, their kept models, and the best blend of them so far."""

import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from nnlab.core.arrays import Array
from nnlab.core.deadline import Deadline, OutOfTimeError
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress
from nnlab.core.saved import to_arrays
from nnlab.experiment.blend import mean_of
from nnlab.experiment.calibrating import threshold_of
from nnlab.experiment.importance import rows_predicted
from nnlab.experiment.keeping import Kept
from nnlab.experiment.workbench import Outcome
from nnlab.reports.summary import figure, in_sentence
from nnlab.scores.registry import METRICS
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored
from nnlab.storage.archives import write_arrays
from nnlab.storage.folder import MEMBERS_FOLDER
from nnlab.storage.model_file import read_model
from nnlab.tuning.auto.costs import Costs
from nnlab.tuning.auto.plan import AutoPlan
from nnlab.tuning.auto.portfolio import AutoTrial, Changes, Template
from nnlab.tuning.auto.selection import PARTS, Selector
from nnlab.tuning.jobs import Executor, Job
from nnlab.tuning.journal import Journal
from nnlab.tuning.judging import Judge
from nnlab.tuning.search import Search
from nnlab.tuning.space import identity

TOO_SLOW = "It could not predict the test rows in the time that was left."
IN_MEMORY = 8  # candidates beside the blend's own; the others' models are read back if needed
GRACE = 0.03  # the share of the budget by which the end may be late for a better result


@dataclass(eq=False)
class Candidate:
    """The best trial of a job, which may join the blend."""

    trial: AutoTrial
    path: Path
    output: Array  # its held-out probabilities or values
    decisions: Array | None  # its own held-out labels, if it is one classifier and not a mean
    loss: float
    in_memory: Kept | None
    row_seconds: float | None = None

    @property
    def kept(self) -> Kept:
        self.in_memory = self.in_memory or read_model(self.path, Kept)
        return self.in_memory


class AutoSearch(Search):
    plan: AutoPlan

    def __init__(
        self,
        plan: AutoPlan,
        judge: Judge,
        journal: Journal,
        execute: Executor,
        progress: Progress,
        costs: Costs,
        reserved: float,
    ) -> None:
        """`reserved` seconds are needed at the end, whatever the blend is."""
        super().__init__(plan, judge, journal, execute, progress, costs.memory)
        self.costs, self.reserved, pool = costs, reserved, judge.pool
        rule = Rule(pool.baseline, None, threshold_of(judge.settled(plan.shared), judge.layout))
        like = Scored(pool.truth, pool.truth, None, rule.rare, pool.groups)
        self.selector = Selector(like, judge.metric, rule, plan.most_members)
        self.folder = journal.path.with_name(MEMBERS_FOLDER)
        self.trials: list[AutoTrial] = []
        self.seen: set[str] = set()
        self.candidates: list[Candidate] = []
        self.blend: dict[Candidate, float] = {}  # with their weights
        self.score: float | None = None  # of the blend
        self.curve: list[dict[str, float]] = []
        self.concluding = reserved  # seconds from the last trial to the saved run
        self.folder.mkdir(exist_ok=True)

    @property
    def left(self) -> float:
        """Seconds for further trials."""
        return self.plan.budget - self.concluding - self.journal.elapsed

    @property
    def best_single(self) -> Candidate:
        return min(self.candidates, key=lambda each: each.loss)

    @property
    def contenders(self) -> list[Candidate]:
        """Without probes, unless one is the best: it adds little, and is as slow to test as any."""
        best = self.best_single
        return [each for each in self.candidates if each is best or not each.trial.probe]

    @property
    def loss(self) -> float:
        """The blend's score, such that lower is better."""
        return math.inf if self.score is None else self.score * METRICS[self.judge.metric].sign

    @property
    def single_score(self) -> float:
        return self.best_single.loss * METRICS[self.judge.metric].sign

    def validated(self) -> Scored:
        """The held-out rows, each predicted by members that were chosen without it."""
        contenders = self.contenders
        outputs = [each.output for each in contenders]
        return self.selector.validated(outputs, [each.decisions for each in contenders])

    def new_job(self, template: Template, changes: Changes, probe: bool = False) -> Job | None:
        """None if it has been tried."""
        path = template.path(changes)
        if (key := identity(template.config(path[0]))) in self.seen:
            return None
        self.seen.add(key)
        trials = [self._trial(template, each, probe) for each in path]
        seconds = self.left - self.costs.seconds(template, changes, len(path)).concluding
        return Job(
            list(trials),
            keep_by=self.judge.loss,
            curves=self.plan.most_members == 1,
            deadline=Deadline(seconds if self.candidates else math.inf),
        )

    def run_jobs(self, jobs: Sequence[Job]) -> None:
        self.still_working()
        self.execute(jobs, self)
        self.choose()

    def restore(self, templates: Sequence[Template]) -> None:
        """Take up the trials that the journal has."""
        by_name = {template.name: template for template in templates}
        for entry in self.journal.entries.values():
            name, changes, probe = json.loads(entry.trial)
            if name not in by_name:  # another release's portfolio had it
                continue
            trial = self._trial(by_name[name], changes, probe)
            self.seen.add(identity(trial.config))
            self._note(Job([trial]), [entry])
            if entry.error:
                continue
            with suppress(InputError):  # only the best of a job has its models kept
                kept = read_model(self._file(trial), Kept)
                self._admit(trial, kept, entry.seconds).in_memory = None
        self.choose()

    def out_of_time(self) -> bool:
        return bool(self.candidates) and self.left <= 0

    def finished(self, job: Job, outcomes: list[Outcome]) -> None:
        for trial, outcome in zip(job.trials, outcomes, strict=True):
            assert isinstance(trial, AutoTrial)
            if outcome.kept and np.isfinite(outcome.kept.expected()).all():
                write_arrays(self._file(trial), to_arrays(outcome.kept))
                with self.lock:
                    self._admit(trial, outcome.kept, outcome.seconds)
        super().finished(job, outcomes)

    def still_working(self, *_: object, **__: object) -> None:
        detail, metric = f"{self.done} trials", self.judge.metric
        if self.score is not None:
            detail += f", best {in_sentence(metric)} {figure(metric, self.score)}"
        seconds = math.ceil(self.plan.budget)
        with self.lock:
            self.progress("Seconds", min(int(self.journal.elapsed), seconds), seconds, detail)
        if self.candidates and self.left < -GRACE * self.plan.budget:  # a worker is late
            raise OutOfTimeError

    def choose(self) -> None:
        """Blend the candidates anew, without any that would be too slow to test in time."""
        while self.candidates:
            began = time.perf_counter()
            blend = self._select()
            selecting = (PARTS + 1) * (time.perf_counter() - began)  # at the end, to validate it
            concluding = self.reserved + selecting + self._predicting(blend)
            if not (slowest := self._too_slow(blend, concluding)):
                self._adopt(blend, concluding)
                return
            self._drop(slowest)

    def _select(self) -> dict[Candidate, float]:
        if self.plan.most_members == 1:  # by its own labels, which the selector does not have
            return {self.best_single: 1.0}
        contenders = self.contenders
        weights = self.selector.weights([each.output for each in contenders])
        return {contenders[at]: float(weights[at]) for at in np.flatnonzero(weights)}

    def _too_slow(self, blend: dict[Candidate, float], concluding: float) -> Candidate | None:
        """The slowest newcomer of a blend that would end late, if doing without it would help."""
        newcomers, grace = blend.keys() - self.blend.keys(), GRACE * self.plan.budget
        is_late = self.journal.elapsed + concluding > self.plan.budget + grace
        if not (is_late and self.blend and newcomers):
            return None
        slowest = max(newcomers, key=self._testing)
        return slowest if self._testing(slowest) * len(newcomers) >= grace else None

    def _drop(self, candidate: Candidate) -> None:
        self.candidates.remove(candidate)
        result = self.results[candidate.trial]
        failed = replace(result.entry, score=None, error=TOO_SLOW)
        self.results[candidate.trial] = replace(result, entry=failed)
        self.journal.add([failed])  # it replaces the trial's earlier line, for a resumed search
        candidate.path.unlink()

    def _adopt(self, blend: dict[Candidate, float], concluding: float) -> None:
        self.blend, self.concluding = blend, concluding
        for candidate in sorted(self.candidates, key=lambda each: each.loss)[IN_MEMORY:]:
            if candidate not in blend:
                candidate.in_memory = None
        self.score = single = self.single_score
        if len(blend) > 1:
            output = mean_of([each.output for each in blend], blend.values())
            self.score = self.selector.score(output)
        self.curve.append({"seconds": self.journal.elapsed, "single": single, "blend": self.score})

    def _predicting(self, blend: dict[Candidate, float]) -> float:
        """The seconds that testing a blend and ranking its columns will take."""
        ranking = rows_predicted(self.costs.training) * sum(map(self._row_seconds, blend))
        return sum(map(self._testing, blend)) + min(ranking, self.plan.for_importance)

    def _testing(self, candidate: Candidate) -> float:
        return self._row_seconds(candidate) * self.costs.final_rows * len(candidate.kept.predictors)

    def _row_seconds(self, candidate: Candidate) -> float:
        """For one of its models to predict a row, timed on held-out rows."""
        if candidate.row_seconds is None:
            training, predictor = self.costs.training, candidate.kept.predictors[0]
            count = min(max(self.costs.final_rows // 40, 32), 4096)
            x = training.rows.x[np.resize(training.splits[0].held_out, count)]
            predictor.predict(x[:1])  # this may compile
            began = time.perf_counter()
            predictor.predict(x)
            candidate.row_seconds = (time.perf_counter() - began) / count
        return candidate.row_seconds

    def _trial(self, template: Template, changes: Changes, probe: bool) -> AutoTrial:
        self.trials.append(AutoTrial.of(len(self.trials) + 1, template, changes, probe))
        return self.trials[-1]

    def _admit(self, trial: AutoTrial, kept: Kept, seconds: float) -> Candidate:
        self.costs.observe(trial, seconds, kept)
        loss = self.judge.loss(trial.config, kept.held_out)
        decisions = kept.y if self.judge.layout.classes and len(kept.predictors) == 1 else None
        candidate = Candidate(trial, self._file(trial), kept.expected(), decisions, loss, kept)
        self.candidates.append(candidate)
        self.candidates.sort(key=lambda each: each.trial.number)  # not by who finished first
        return candidate

    def _file(self, trial: AutoTrial) -> Path:
        return self.folder / f"{xxh3_64_hexdigest(trial.name.encode())}.npz"
