"""One run from start to end: load, validate, refit if asked, test once, save."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from nnlab.compute.memory import memory_budget
from nnlab.compute.threads import using_threads
from nnlab.config.recipe import Blend
from nnlab.config.schema import Config
from nnlab.core.dataset import Dataset
from nnlab.core.errors import InputError, RunError
from nnlab.core.progress import Progress, silent
from nnlab.core.shell import quoted
from nnlab.data.loading import load_dataset
from nnlab.experiment.calibrating import from_further_fit, threshold_of
from nnlab.experiment.checkpoints import (
    CHECKPOINT_FILE,
    Checkpoints,
    Unfinished,
    keeping_checkpoints,
    unfinished_run,
)
from nnlab.experiment.keeping import is_refitted
from nnlab.experiment.learners.base import DivergedRunError, Fit
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.preparation import Prepared
from nnlab.experiment.record import RunRecord, Validated
from nnlab.experiment.testing import tested, timed
from nnlab.experiment.workbench import Outcome, Workbench, training_set
from nnlab.experiment.writing import write_history, write_run
from nnlab.models.base import EVERY_EPOCH, Model
from nnlab.scores.calibration import own_probabilities
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored
from nnlab.storage.folder import new_run_folder

log = logging.getLogger("nnlab")


def train(config: Config, out: Path, progress: Progress = silent) -> Path:
    dataset, bench, seconds = _load(config, progress)
    with new_run_folder(out, f"{dataset.name}-{config.model.type}", config.name) as folder:
        _finish(folder, config, dataset, bench, seconds, progress)
    return folder


def resume(folder: Path, progress: Progress = silent) -> Path:
    """Finish a run that was stopped, with the model that an unbroken one would have had."""
    if already_finished(folder):
        return folder
    config, saved = unfinished_run(folder)
    dataset, bench, seconds = _load(config, progress)
    if dataset.fingerprint != saved.fingerprint:
        raise InputError(
            f"The data in {config.data.path} has changed since {folder} was begun. "
            "Restore the data, or start a new run."
        )
    _finish(folder, config, dataset, bench, seconds, progress, saved)
    return folder


def already_finished(folder: Path) -> bool:
    """If so, the user is told that there is nothing to resume."""
    if finished := (folder / "report.json").exists():
        log.info("%s is already finished.", folder)
    return finished


def _load(config: Config, progress: Progress) -> tuple[Dataset, Workbench, dict[str, float]]:
    seconds: dict[str, float] = {}
    with timed(seconds, "load"):
        dataset = load_dataset(config.data, config.seed, progress)
    threshold_of(config, dataset.layout)  # a wrong one is refused before any work
    bench = Workbench(training_set(dataset, config), memory_budget(config.memory), reused=False)
    return dataset, bench, seconds


def _finish(
    folder: Path,
    config: Config,
    dataset: Dataset,
    bench: Workbench,
    seconds: dict[str, float],
    progress: Progress,
    saved: Unfinished | None = None,
) -> None:
    if isinstance(config.model, Blend):
        from nnlab.experiment.blending import train_blend

        record = train_blend(config, dataset, bench, progress)
        write_run(folder, replace(record, seconds=seconds | record.seconds))
        return
    refit = is_refitted(config, bench.training) or len(bench.training.splits) > 1
    with _losing_nothing(folder, config, dataset, saved) as bench.checkpoints:
        with timed(seconds, "fit"):
            [outcome], prepared, [fit] = bench.assess([config], progress, curves=EVERY_EPOCH)
        if config.validation and refit:
            del prepared, fit  # their memory is needed for the refit
            record = conclude(config, dataset, outcome, bench, progress)
        else:
            record = _test(config, dataset, outcome, bench, prepared, fit, refitted=False)
        write_run(folder, replace(record, seconds=seconds | record.seconds))


@contextmanager
def _losing_nothing(
    folder: Path, config: Config, dataset: Dataset, saved: Unfinished | None
) -> Iterator[Checkpoints | None]:
    """A network that is stopped keeps its state, and one that diverges its curve."""
    try:
        with keeping_checkpoints(folder, config, dataset.fingerprint, saved) as checkpoints:
            yield checkpoints
    except KeyboardInterrupt:
        if not (folder / CHECKPOINT_FILE).exists():
            raise
        raise KeyboardInterrupt(f"To go on: nnlab train --resume {quoted(folder)}") from None
    except DivergedRunError as error:
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        write_history(folder, error.history)
        raise RunError(f"{error} Its curve is in {folder / 'history.csv'}.") from error


def conclude(
    config: Config,
    dataset: Dataset,
    outcome: Outcome,
    bench: Workbench,
    progress: Progress = silent,
) -> RunRecord:
    """Train a validated config again on all training rows, and test it."""
    seconds: dict[str, float] = {}
    with timed(seconds, "refit"):
        prepared, fit = bench.final_fit(config, outcome.best_epoch, progress)
    record = _test(config, dataset, outcome, bench, prepared, fit, refitted=True)
    return replace(record, seconds=seconds | record.seconds, validation_history=outcome.history)


def _test(
    config: Config,
    dataset: Dataset,
    outcome: Outcome,
    bench: Workbench,
    prepared: Prepared,
    fit: Fit,
    *,
    refitted: bool,
) -> RunRecord:
    seconds: dict[str, float] = {}
    with timed(seconds, "score"), using_threads():
        predictor = prepared.predictor(fit.model(), config)
        rule, validation = _calibrated(config, outcome, bench, predictor.model)
        predictor = replace(predictor, rule=rule)
        record = tested(
            config,
            dataset,
            predictor,
            train=partial(_on_training_rows, predictor, prepared, fit),
            validation=validation,
            facts=fit.facts | ({"best_epoch": outcome.best_epoch} if outcome.best_epoch else {}),
            history=fit.history,
            notes=fit.notes,
            refitted=refitted,
        )
    return replace(record, seconds=seconds)


def _on_training_rows(predictor: Predictor, prepared: Prepared, fit: Fit) -> Scored:
    """The fit has its own predictions cheaply, which serve unless the rule changes them."""
    rows, train, rule = prepared.rows, prepared.split.train, predictor.rule
    real = train[train < len(rows)]  # not virtual
    plain = rule.threshold is None and rule.factor is None
    y = fit.trained()[: len(real)] if plain else predictor.predict(rows.x[real]).y
    return Scored(rows.y[real], y)


def _calibrated(
    config: Config, outcome: Outcome, bench: Workbench, model: Model
) -> tuple[Rule, Validated | None]:
    """The rule for the model's probabilities and labels, and its validation under that rule."""
    layout, rows, pool = bench.training.layout, bench.training.rows, bench.training.pool()
    threshold = threshold_of(config, layout)
    if config.validation and outcome.held_out:
        rule = pool.rule(outcome.held_out, threshold, config.log_target)
        return rule, Validated(pool, pool.scored(outcome.held_out, rule))
    calibration = None
    if model.gives_probabilities:  # a network on fewer rows would say little about this one
        calibration = own_probabilities(model.classes)
    elif layout.classes and (config.calibrate or threshold):
        calibration = from_further_fit(config, layout, rows, bench.memory)
    return Rule(pool.baseline, calibration, threshold), None
