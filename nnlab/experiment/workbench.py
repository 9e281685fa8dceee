"""Fitting and validating configs on training rows. The test rows never come here."""

import time
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from nnlab.compute.threads import side_by_side, using_threads
from nnlab.config.recipe import Recipe
from nnlab.config.schema import Config
from nnlab.core.answers import Answers, joined
from nnlab.core.dataset import Dataset, Layout, Rows, Split
from nnlab.core.deadline import OutOfTimeError
from nnlab.core.errors import NnlabError
from nnlab.core.progress import Progress, silent
from nnlab.data.splits import validation_splits
from nnlab.experiment.footprint import footprint, spare_memory
from nnlab.experiment.learners.base import Fit, Session
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.preparation import Prepared, learn_pipeline, prepare, sampled
from nnlab.scores.validation import Pool

if TYPE_CHECKING:
    from nnlab.models.network.training import Checkpoint

FINAL = -1  # in place of a split's number: all the training rows
OUT_OF_TIME = "The time ran out."


class Watcher(Protocol):
    """Is told of a network's every epoch, and has any state that its fits go on from, by stage."""

    fits: dict[str, Checkpoint]

    def after_epoch(self, stage: str, now: Checkpoint) -> None: ...


@dataclass(frozen=True)
class TrainingSet:
    layout: Layout
    rows: Rows
    splits: list[Split]

    @property
    def held_out(self) -> int:
        return sum(len(split.held_out) for split in self.splits)

    def pool(self) -> Pool:
        return Pool(self.rows, self.splits, len(self.layout.classes))


@dataclass(frozen=True)
class Outcome:
    """How one config did in validation."""

    held_out: Answers | None = None  # for the held-out rows, split after split; none on failure
    error: str | None = None
    seconds: float = 0.0
    best_epoch: int | None = None  # with patience: how long a refit should train
    converged: bool = True
    checkpoint: Any = None  # after `until_epoch`: pass it back to continue
    predictors: tuple[Predictor, ...] = ()  # on request, the model of each split
    kept: Any = None  # from `validate_and_keep`
    history: Sequence[dict[str, float]] = ()  # by epoch, on the last split


def training_set(dataset: Dataset, config: Config) -> TrainingSet:
    splits = validation_splits(dataset.train, dataset.layout, config.validation, config.seed)
    return TrainingSet(dataset.layout, dataset.train, splits)


def preparation_key(config: Config) -> str:
    """Configs with the same key share scaling, features and inner products."""
    in_epochs = config.model.epoch_count() is not None
    recipe = [getattr(config, key) for key in Recipe.model_fields]
    return repr((recipe, config.model.type, in_epochs))


def group_key(config: Config) -> str:
    """Configs with the same key are validated in one call, each fit building on the last."""
    model = config.model
    varying = {model.path_key} if model.path_key and not model.epoch_count() else set()
    shared = model.model_dump_json(exclude=varying | set(model.unused()))
    return f"{preparation_key(config)}{shared}{config.threshold}"


class Workbench:
    """Fits configs. If it will be `reused`, it keeps the work that the next ones can share."""

    def __init__(self, training: TrainingSet, memory: int, *, reused: bool = True) -> None:
        self.training, self.memory, self.reused = training, memory, reused
        self.checkpoints: Watcher | None = None  # of the one config that is fitted from now on
        self._key = ""
        self._prepared: dict[int, Prepared] = {}  # by split number

    def memory_needed(self, config: Config) -> int:
        rows = self.training.rows
        if config.max_rows:  # only their number counts
            rows = rows.take(slice(config.max_rows + len(self.training.splits[0].held_out)))
        try:
            return sum(
                footprint(config, self.training.layout, rows, self.training.held_out).values()
            )
        except NnlabError:  # such a config fails before it takes any
            return 0

    def validate(
        self, configs: Sequence[Config], progress: Progress = silent, **options: Any
    ) -> list[Outcome]:
        """A group's outcomes, failures included. The options are those of `assess`."""
        return or_failures(lambda: self.assess(configs, progress, **options)[0], len(configs))

    def assess(
        self,
        configs: Sequence[Config],
        progress: Progress,
        until_epoch: int | None = None,
        checkpoint: Any = None,
        *,
        curves: Container[int] = (),
        keep: bool = False,
    ) -> tuple[list[Outcome], Prepared, list[Fit]]:
        """A group's outcomes, and its fits on the last split, whose `curves` may be wanted."""
        start, splits = time.perf_counter(), self.training.splits
        last: list[tuple[Prepared, list[Fit]]] = []  # the others' memory is needed again

        def fit_split(number: int) -> list[Outcome]:
            stage = f"fold {number + 1} of {len(splits)}" if len(splits) > 1 else "training"
            paused, is_last = checkpoint and checkpoint[number], number + 1 == len(splits)
            session = Session(stage, progress, until_epoch, paused, curves if is_last else ())
            session = self._watched(session)
            prepared = self._prepare(configs[0], splits[number], number, configs[1:])
            fits = prepared.learner.fit([c.model for c in configs], prepared.split, session)
            if is_last:
                last.append((prepared, fits))
            return [_outcome(configs[0], prepared, fit, session, keep) for fit in fits]

        with using_threads():
            if self._ready_side_by_side(configs):
                by_split = side_by_side(fit_split, range(len(splits)))
            else:
                by_split = [fit_split(number) for number in range(len(splits))]
        seconds = (time.perf_counter() - start) / len(configs)
        outcomes = [
            Outcome(
                held_out=joined(each.held_out for each in folds if each.held_out),
                seconds=seconds,
                best_epoch=round(np.mean([each.best_epoch or 0 for each in folds])) or None,
                converged=all(each.converged for each in folds),
                checkpoint=[each.checkpoint for each in folds] if until_epoch else None,
                predictors=sum((each.predictors for each in folds), ()),
                history=folds[-1].history,
            )
            for folds in zip(*by_split, strict=True)
        ]
        return outcomes, *last[0]

    def final_fit(
        self, config: Config, epochs: int | None, progress: Progress
    ) -> tuple[Prepared, Fit]:
        """On all training rows. With none left to judge by, `epochs` replaces patience."""
        everything = Split(np.arange(len(self.training.rows)), np.arange(0))
        model = config.model.model_copy(update={"patience": None}) if epochs else config.model
        with using_threads():
            prepared = self._prepare(config, everything, FINAL)
            [fit] = prepared.learner.fit(
                [model], prepared.split, self._watched(Session("refit", progress, epochs))
            )
        return prepared, fit

    def _watched(self, session: Session) -> Session:
        if not (watcher := self.checkpoints):
            return session
        checkpoint = watcher.fits.get(session.stage)
        return replace(session, checkpoint=checkpoint, after_epoch=watcher.after_epoch)

    def _ready_side_by_side(self, configs: Sequence[Config]) -> bool:
        """Prepares every split, if each fit takes one core and has a learner of its own."""
        splits = self.training.splits
        if len(splits) == 1 or not self.reused:
            return False
        for number, split in enumerate(splits):
            one_core = self._prepare(configs[0], split, number, configs[1:]).one_core
            if not one_core or len({each.learner for each in self._prepared.values()}) <= number:
                return False
        return True

    def _prepare(
        self, config: Config, split: Split, number: int, others: Sequence[Config] = ()
    ) -> Prepared:
        """In a sweep, every split's is kept if they all fit; otherwise only the latest."""
        layout, splits = self.training.layout, self.training.splits
        rows, split = sampled(config, self.training.rows, split)
        needs = footprint(config, layout, rows, self.training.held_out, others)
        spare = spare_memory(needs, self.memory)
        if self._key != (key := preparation_key(config)):
            self._key, self._prepared = key, {}
        if number not in self._prepared:
            reused, needed = self.reused and number != FINAL, sum(needs.values())
            kept = len(splits) if reused and 2 * len(splits) * needed < needed + spare else 1
            pipeline = learn_pipeline(config, layout, rows, split)
            twin = next((p for p in self._prepared.values() if p.serves(pipeline, config)), None)
            if kept == 1:
                self._prepared.clear()
            spare = (needed + spare) // kept - needed
            self._prepared[number] = (
                replace(twin, split=split)
                if twin
                else prepare(config, layout, rows, split, pipeline, memory=spare, reused=reused)
            )
        return self._prepared[number]


def _outcome(config: Config, prepared: Prepared, fit: Fit, session: Session, keep: bool) -> Outcome:
    answers, rows = fit.held_out, prepared.split.held_out
    if config.augment.average and len(rows):
        answers = prepared.predictor(fit.model(), config).answers(prepared.rows.x[rows])
    return Outcome(
        answers,
        best_epoch=fit.facts.get("best_epoch"),
        converged=fit.facts.get("converged", True),
        checkpoint=fit.checkpoint if session.until_epoch else None,
        predictors=(prepared.predictor(fit.model(), config),) if keep else (),
        history=fit.history,
    )


def or_failures(attempt: Callable[[], list[Outcome]], count: int) -> list[Outcome]:
    """A failure is an outcome too, so that a sweep can go on."""
    start = time.perf_counter()
    try:
        return attempt()
    except OutOfTimeError:
        error = OUT_OF_TIME
    except (NnlabError, MemoryError) as failure:
        error = str(failure) or "Out of memory"
    return [Outcome(error=error, seconds=(time.perf_counter() - start) / count)] * count
