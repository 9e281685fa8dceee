"""Validating configs, and keeping the models that this trains: they are what a blend is made of."""

import math
import time
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from nnlab.config.schema import Config
from nnlab.core.answers import Answers
from nnlab.core.arrays import Array
from nnlab.core.deadline import seconds_left, time_limit
from nnlab.core.progress import Progress
from nnlab.core.saved import Saved
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.workbench import Outcome, TrainingSet, Workbench

if TYPE_CHECKING:
    from nnlab.models.network.training import Checkpoint

Loss = Callable[[Config, Answers], float]


@dataclass(frozen=True)
class Kept(Saved, tag="kept"):
    """One config's models, each with the rule that its held-out answers give."""

    by_split: tuple[Predictor, ...]
    refitted: Predictor | None
    y: Array  # its held-out answers...
    class_scores: Array  # ...in their two parts
    facts: dict[str, Any]  # these three are of its last fit
    history: Sequence[dict[str, float]]
    notes: Sequence[str]
    stop_after: int | None  # the epoch at which time ran out, if it did
    epoch_seconds: float | None
    validation_history: Sequence[dict[str, float]]  # on the last split, if it was then refitted

    @property
    def held_out(self) -> Answers:
        return Answers(self.y, self.class_scores)

    @property
    def predictors(self) -> tuple[Predictor, ...]:
        """Those that predict new rows."""
        return (self.refitted,) if self.refitted else self.by_split

    def expected(self) -> Array:
        """The held-out rows' probabilities or values."""
        return self.by_split[0].rule.expected(self.held_out)


def is_refitted(config: Config, training: TrainingSet) -> bool:
    """By time, the rows held out are the latest, which the final model must not go without."""
    return config.refit or training.rows.times is not None


def validate_and_keep(
    bench: Workbench,
    configs: Sequence[Config],
    progress: Progress,
    loss: Loss | None = None,
    *,
    curves: Container[int] = (),
) -> list[Outcome]:
    """A group's outcomes. The one of least `loss` has its models `kept`."""
    began, training = time.perf_counter(), bench.training
    refits = is_refitted(configs[0], training)
    clock = EpochClock(may_stop=len(training.splits) == 1 and not refits)
    before, bench.checkpoints = bench.checkpoints, bench.checkpoints or clock
    try:
        try:
            outcomes, _, fits = bench.assess(configs, progress, curves=curves, keep=True)
        except _LastEpochError:
            with time_limit(math.inf):
                outcomes, _, fits = bench.assess(configs, progress, clock.stop_after, keep=True)
        answers = [outcome.held_out for outcome in outcomes if outcome.held_out]
        losses = (
            list(map(loss, configs, answers, strict=False)) if loss and len(configs) > 1 else [0.0]
        )
        best = losses.index(min(losses))
        config, outcome, fit = configs[best], outcomes[best], fits[best]
        rule, refitted = training.pool().rule(answers[best], None, config.log_target), None
        if refits:
            prepared, fit = bench.final_fit(config, outcome.best_epoch, progress)
            refitted = replace(prepared.predictor(fit.model(), config), rule=rule)
    finally:
        bench.checkpoints = before
    kept = Kept(
        tuple(replace(each, rule=rule) for each in outcome.predictors),
        refitted,
        *answers[best],
        fit.facts,
        fit.history,
        fit.notes,
        clock.stop_after,
        clock.epoch_seconds,
        fits[best].history if refits else (),
    )
    seconds = (time.perf_counter() - began) / len(configs)
    outcomes = [replace(each, seconds=seconds, checkpoint=None, predictors=()) for each in outcomes]
    outcomes[best] = replace(outcomes[best], kept=kept)
    return outcomes


class _LastEpochError(Exception):
    pass


class EpochClock:
    """Times a network's epochs, and stops it with what it has learnt if the next would be late."""

    def __init__(self, may_stop: bool) -> None:
        self.may_stop = may_stop
        self.fits: dict[str, Checkpoint] = {}  # where the workbench looks for one to go on from
        self.stop_after: int | None = None
        self.epoch_seconds: float | None = None
        self._ends: list[float] = []

    def after_epoch(self, stage: str, now: Checkpoint) -> None:
        if len(now.history) == 1:  # which is not timed, as it may include compiling
            self._ends.clear()
        self._ends.append(time.perf_counter())
        if len(self._ends) > 1:
            self.epoch_seconds = (self._ends[-1] - self._ends[0]) / (len(self._ends) - 1)
        if self.may_stop and seconds_left() < 1.25 * (self.epoch_seconds or 0):
            self.fits[stage], self.stop_after, self.may_stop = now, len(now.history), False
            raise _LastEpochError
