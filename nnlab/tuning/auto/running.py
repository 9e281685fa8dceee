"""A whole run of `auto`, once its data is loaded: search, blend, test once, save."""

import logging
import shutil
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnlab.compute.threads import using_threads
from nnlab.config.dumping import to_yaml
from nnlab.config.features import Pretrained
from nnlab.config.loading import warn_of_idle_keys
from nnlab.config.recipe import Blend, Recipe
from nnlab.config.schema import Config
from nnlab.core.dataset import Dataset
from nnlab.core.deadline import OutOfTimeError
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress
from nnlab.experiment.blending import importance_of, record_of, train_sample
from nnlab.experiment.footprint import footprint
from nnlab.experiment.record import RunRecord
from nnlab.experiment.workbench import TrainingSet, Workbench
from nnlab.experiment.writing import write_run
from nnlab.storage.folder import write_atomically
from nnlab.tuning.auto.costs import LEAST_ROWS, Costs
from nnlab.tuning.auto.embedding import embed
from nnlab.tuning.auto.plan import AutoPlan
from nnlab.tuning.auto.portfolio import Template, kind_of, portfolio, with_log_targets
from nnlab.tuning.auto.search import AutoSearch, Candidate
from nnlab.tuning.auto.strategy import Strategy
from nnlab.tuning.jobs import Executor
from nnlab.tuning.journal import JOURNAL_FILE, Journal
from nnlab.tuning.judging import Judge
from nnlab.tuning.plan import BasePlan
from nnlab.tuning.ranking import Result

log = logging.getLogger("nnlab")

BEST_SINGLE_FILE = "best-single.yaml"
VALIDATION_NOTE = (
    "Validation scores each row by members and weights that were chosen without it. It may still "
    "be a little too good, as all rows had a say in which settings were tried."
)
FOR_EMBEDDING = 0.95  # of the budget, with a pretrained model: trials on its features are brief
WRITING_SECONDS = 0.3  # for the run's folder, and...
WRITING_SECONDS_A_ROW = 4e-6  # ...for each row that it scores


class AutoRun:
    """Of the test rows, only their number is known until the blend is chosen."""

    def __init__(
        self,
        plan: BasePlan,
        dataset: Dataset,
        bench: Workbench,
        judge: Judge,
        cores: int,
        progress: Progress,
    ) -> None:
        assert isinstance(plan, AutoPlan)
        self.plan, self.dataset, self.bench, self.judge = plan, dataset, bench, judge
        self.cores, self.progress, self.training = cores, progress, bench.training
        self.final_rows = len(dataset.test or ()) + len(train_sample(bench.training))
        self.writing = WRITING_SECONDS + WRITING_SECONDS_A_ROW * self.final_rows
        self.reserved = self.writing  # for the end, whatever the blend is
        self.notes: list[str] = []
        self.outside = plan.settings.pretrained or _embedding(plan.shared) is not None
        if self.outside and not dataset.layout.image:
            raise InputError(
                f"A pretrained model needs images, and {dataset.name} is a table. Leave it out, or "
                'give the shape, as in --set "data.image=[1, 28, 28]".'
            )
        self.templates = self._portfolio("pretrained" if self.outside else kind_of(dataset))
        _check(self.templates, self.training)

    def finish(self, folder: Path, executor: AbstractContextManager[Executor]) -> None:
        plan, journal = self.plan, Journal(folder / JOURNAL_FILE)
        journal.began = plan.began  # the budget counts from the command's start
        with using_threads(self.cores):
            if self.outside:
                self._embed(journal)
            costs = Costs(self.bench, self.cores, self.final_rows)
            with executor as execute:
                search = AutoSearch(
                    plan, self.judge, journal, execute, self.progress, costs, self.reserved
                )
                ended = self._search(search)
            search.choose()
            results = search.conclude()
            if not search.blend:
                raise search.all_failed()
            single = self._config(search.best_single)
            write_atomically(folder / BEST_SINGLE_FILE, to_yaml(single, folder))
            write_run(folder, self._record(search, results, ended))
        shutil.rmtree(search.folder, ignore_errors=True)

    def _portfolio(self, kind: str) -> list[Template]:
        templates = portfolio(kind, self.plan.given, self.dataset.layout.task)
        return with_log_targets(templates, self.training.rows)

    def _embed(self, journal: Journal) -> None:
        settings = _embedding(self.templates[0].config({}))
        assert settings
        seconds, shared = FOR_EMBEDDING * self.plan.budget - journal.elapsed, self.plan.shared
        rows, row_seconds = embed(
            settings, self.training, shared.seed, seconds, self.final_rows, self.progress
        )
        if rows < (total := len(self.training.splits[0].train)):
            whole = row_seconds * (len(self.training.rows) + self.final_rows) / FOR_EMBEDDING
            outcome = f"There was time to embed {rows:,} of the {total:,} training images."
            if rows < LEAST_ROWS:
                outcome = "Too few images could be embedded in time to use a pretrained model."
            self.notes.append(f"{outcome} For all of them, give --time {whole / 60 + 0.5:.0f}m.")
            log.warning(self.notes[-1])
            if rows < LEAST_ROWS:
                given = self.plan.given
                tree = {key: value for key, value in given.tree.items() if key != "features"}
                self.plan.given = replace(given, tree=tree)
                self.templates = self._portfolio(kind_of(self.dataset))
                return
            start = {"max_rows": min(rows, shared.max_rows or rows)}
            self.templates = [replace(each, start=start) for each in self.templates]
        self.reserved += row_seconds * self.final_rows

    def _search(self, search: AutoSearch) -> str:
        search.restore(self.templates)
        try:
            with suppress(OutOfTimeError):
                return Strategy(search, self.templates, self.cores).run()
        except KeyboardInterrupt:
            if not search.candidates:
                raise
            log.warning("Interrupted: finishing with the best so far. Ctrl-C again stops at once.")
            return "interrupted"
        return "time"

    def _config(self, candidate: Candidate) -> Config:
        config = self.judge.settled(candidate.trial.config)
        if stop_after := candidate.kept.stop_after:
            model = config.model.model_copy(update={"stop_after": stop_after})
            return config.model_copy(update={"model": model})
        return config

    def _blend_config(self, blend: dict[Candidate, float]) -> Config:
        """A blend of one model is that model."""
        configs = list(map(self._config, blend))
        if len(blend) == 1 and len(next(iter(blend)).kept.predictors) == 1:
            return configs[0]
        members = [c.as_member(round(w, 4)) for c, w in zip(configs, blend.values(), strict=True)]
        return configs[0].model_copy(update=dict(Recipe()) | {"model": Blend(members=members)})

    def _record(self, search: AutoSearch, results: list[Result], ended: str) -> RunRecord:
        best = search.best_single
        blend = dict(sorted(search.blend.items(), key=lambda pair: -pair[1]))
        config, kept = self._blend_config(blend), [each.kept for each in blend]
        searching, share = search.journal.elapsed, self.plan.for_importance
        record = record_of(config, self.dataset, self.training, kept, search.validated())
        spare = self.plan.budget - search.journal.elapsed - self.writing
        seconds = min(max(spare, share / 2), 2 * share)
        importance = importance_of(config, self.training, kept, seconds)
        auto = {
            "budget": self.plan.budget,
            "seconds": search.journal.elapsed,
            "ended": ended,
            "curve": search.curve,
            "best_single": {
                "name": best.trial.values["member"],
                "validation": search.single_score,
                "file": BEST_SINGLE_FILE,
            },
        }
        sweep = search.summary(_leaderboard(results, search.journal))
        extra = {"best": best.trial.values, "sweep": sweep, "auto": auto} | importance
        return replace(
            record,
            seconds={"sweep": searching} | record.seconds,
            notes=[*record.notes, *self.notes, VALIDATION_NOTE],
            extra=record.extra | extra,
        )


def _check(templates: list[Template], training: TrainingSet) -> None:
    """Tell of the user's settings that no member has, and refuse those that none can work with."""
    idle = [template.draft.check()[1] for template in templates]
    given = [key for key in idle[0] if templates[0].is_fixed(key)]
    warn_of_idle_keys({key: idle[0][key] for key in given if all(key in each for each in idle)})
    for template in reversed(templates):
        try:
            footprint(template.config({}), training.layout, training.rows)
        except InputError:
            if template is templates[0]:
                raise
        else:
            return


def _embedding(config: Config) -> Pretrained | None:
    return next((step for step in config.features if isinstance(step, Pretrained)), None)


def _leaderboard(results: list[Result], journal: Journal) -> list[dict[str, Any]]:
    """Ctrl-C may have come between a trial's end and its line in the journal."""
    now = journal.elapsed
    return [each.row() | {"elapsed": journal.ends.get(each.trial.name, now)} for each in results]
