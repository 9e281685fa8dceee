"""One run from start to end: load, validate, refit if asked, test once, save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nnlab.compute.memory import memory_budget
from nnlab.compute.threads import using_threads
from nnlab.config.schema import Config
from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset
from nnlab.core.progress import Progress, silent
from nnlab.data.loading import load_dataset
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.preparation import Prepared
from nnlab.experiment.record import Record
from nnlab.experiment.workbench import Outcome, Workbench, training_set
from nnlab.experiment.writing import write_run
from nnlab.features.formula import named_weights
from nnlab.models.base import Fit
from nnlab.models.linear import LinearModel
from nnlab.scores.metrics import score
from nnlab.storage.folder import new_run_folder


def train(config: Config, out: Path, progress: Progress = silent) -> Path:
    seconds: dict[str, float] = {}
    with _timed(seconds, "load"):
        dataset = load_dataset(config.data, config.seed)
    bench = Workbench(training_set(dataset, config), memory_budget(config.memory), many=False)
    with new_run_folder(out, f"{dataset.name}-{config.model.type}") as folder:
        with _timed(seconds, "fit"):
            [outcome], prepared, [fit] = bench.assess([config], progress)
        if len(outcome.folds) > 1 or (outcome.folds and config.refit):
            del prepared, fit  # their memory is needed for the refit
            record = conclude(config, dataset, outcome, bench, progress)
        else:
            rows = bench.training.splits[0].train
            record = _test(config, dataset, outcome, prepared, fit, rows, {})
        write_run(folder, replace(record, seconds=seconds | record.seconds))
    return folder


def conclude(
    config: Config,
    dataset: Dataset,
    outcome: Outcome,
    bench: Workbench,
    progress: Progress = silent,
) -> Record:
    """Train a validated config again on all training rows, and test it."""
    seconds: dict[str, float] = {}
    with _timed(seconds, "refit"):
        prepared, fit = bench.final_fit(config, outcome.best_epoch, progress)
    return _test(config, dataset, outcome, prepared, fit, prepared.split.train, seconds)


def _test(
    config: Config,
    dataset: Dataset,
    outcome: Outcome,
    prepared: Prepared,
    fit: Fit,
    trained_on: Array,
    seconds: dict[str, float],
) -> Record:
    """The one place where a model meets the test rows."""
    layout, predicted, confidence = dataset.layout, None, None
    with _timed(seconds, "score"), using_threads():
        predictor = prepared.predictor(fit.model(), config)
        truth = dataset.train.y[trained_on[trained_on < len(dataset.train)]]  # no virtual examples
        train = score(truth, fit.trained()[: len(truth)], layout.task)
        if dataset.test is not None:
            predicted, confidence, _ = predictor.predict(dataset.test.x)
    return Record(
        config=config,
        dataset=dataset,
        model=predictor.to_arrays(),
        train=train,
        folds=outcome.folds,
        refitted="refit" in seconds,
        test_predicted=predicted,
        test_confidence=confidence if layout.classes else None,
        seconds=seconds,
        facts=fit.facts | ({"best_epoch": outcome.best_epoch} if outcome.best_epoch else {}),
        history=fit.history,
        weights=_weights(predictor),
        first_layer=_first_layer(predictor),
        notes=fit.notes,
    )


def _weights(predictor: Predictor) -> dict[str, list[float]]:
    model, layout = predictor.model, predictor.layout
    if not isinstance(model, LinearModel) or layout.image:
        return {}
    return named_weights(predictor.pipeline, layout, model.weights, model.intercept)


def _first_layer(predictor: Predictor) -> Array | None:
    weights = predictor.model.first_layer()
    return weights if weights is not None and weights.ndim == 4 else None


@contextmanager
def _timed(seconds: dict[str, float], phase: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[phase] = time.perf_counter() - start
