"""Running a saved model for its report: over the range of its columns, and with each shuffled."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

import nnlab.experiment.blend  # noqa: F401  (a file can name it)
from nnlab.compute.memory import memory_budget
from nnlab.config.loading import load_config
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import NnlabError
from nnlab.core.progress import logged
from nnlab.data.splits import validation_splits
from nnlab.experiment.importance import column_importance
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.sample import Sample, can_be_drawn, is_ranked, read_sample
from nnlab.experiment.workbench import TrainingSet, Workbench
from nnlab.features.tables import column_names
from nnlab.models.svm.machine import SupportVectorMachine
from nnlab.reports.views import Surface, Views
from nnlab.storage.folder import Report, read_report
from nnlab.storage.model_file import read_model

STEPS = 128  # of a grid, along each column
FINER = 4  # times as many where classes meet, and along a curve
SECONDS_TO_FIT = 5
SECONDS_TO_SHUFFLE = 3
LEAST_ROWS_TO_FIT = 1000

log = logging.getLogger("nnlab")


def views_of(folder: Path) -> Views:
    """The rest of a report does not need them, so a failure here is only a warning."""
    report, views = read_report(folder), Views()
    try:
        if sample := read_sample(folder):
            predictor = read_model(folder / "model.npz", Predictor)
            if can_be_drawn(predictor.layout):
                views = Views(_surface(predictor, sample, report["refitted"] or "blend" in report))
            if report["validation"] and predictor.layout.width > 1 and not is_ranked(report):
                views = _with_importance(views, report, predictor, sample)
    except NnlabError as error:
        log.warning(f"The report lacks a figure of the model itself. {error}")
    return views


def _surface(predictor: Predictor, sample: Sample, saw_all: bool) -> Surface | None:
    # A validation row inside the margin, and yet no support vector, would look like a fault.
    shown = np.isfinite(sample.train.x).all(axis=1) & (saw_all | ~sample.held_out)
    train = sample.train.take(np.flatnonzero(shown))
    if not len(train):
        return None
    seen = np.vstack([train.x, sample.test.x]) if sample.test else train.x
    low, high = np.nanmin(seen, axis=0).astype(float), np.nanmax(seen, axis=0).astype(float)
    margin = 0.02 if len(low) == 1 else 0.06  # beside a curve, and around a plane
    room = margin * np.where(high > low, high - low, np.maximum(abs(high), 1))
    coarse, fine = (
        list(np.linspace(low - room, high + room, steps).T) for steps in (STEPS, STEPS * FINER)
    )
    model, classes = predictor.model, predictor.layout.classes
    grid, decision = fine, None
    if len(fine) == 1:
        predicted = predictor.predict(fine[0][:, None])
        values = predicted.probabilities if classes else predicted.y
        values = np.eye(len(classes))[predicted.y] if values is None else values
    else:
        has_margins = isinstance(model, SupportVectorMachine) and len(classes) == 2
        predicted = predictor.predict(_points(coarse).reshape(-1, 2), keep_outputs=has_margins)
        decision = predicted.outputs.reshape(STEPS, STEPS) if has_margins else None
        if classes:
            values = _sharpened(predictor, predicted.y.reshape(STEPS, STEPS), fine)
        else:
            grid, values = coarse, predicted.y.reshape(STEPS, STEPS, -1)
    names, support = column_names(predictor.layout), _support(predictor, train.x)
    return Surface(names, grid, values, train, sample.test, support, decision)


def _points(grid: list[Array]) -> Array:
    return np.stack(np.meshgrid(*grid), axis=-1)


def _sharpened(predictor: Predictor, labels: Array, fine: list[Array]) -> Array:
    """The labels on the fine grid, predicted anew only near a border."""
    from scipy.ndimage import morphological_gradient

    labels = labels.repeat(FINER, axis=0).repeat(FINER, axis=1)
    if (near := morphological_gradient(labels, 2 * FINER + 1) > 0).any():
        labels[near] = predictor.predict(_points(fine)[near]).y
    return labels


def _support(predictor: Predictor, x: Array) -> Array | None:
    """Which rows are support vectors. The machine knows them only as scaled features."""
    from scipy.spatial import KDTree

    machine, pipeline = getattr(predictor.model, "model", predictor.model), predictor.pipeline
    if not isinstance(machine, SupportVectorMachine) or not machine.points.centred.size:
        return None
    rows = machine.as_points(pipeline.finish(pipeline.begin(x))).centred
    distances, _ = KDTree(machine.points.centred).query(rows)
    return np.asarray(distances <= 10 * np.finfo(rows.dtype).eps * abs(rows).max())


def _with_importance(views: Views, report: Report, predictor: Predictor, sample: Sample) -> Views:
    layout, note = predictor.layout, ""
    if not report["refitted"]:
        splits = [(predictor, sample.train.take(np.flatnonzero(sample.held_out)))]
    else:
        # The saved model has seen the validation rows, and would value any column that it has
        # learnt by heart.
        splits, rows = _validated_again(report, layout, sample.train)
        if rows < report["train"]["n"]:
            note = f"For this, the model was validated again on {rows:,} of the training rows."
    splits = [split for split in splits if len(split[1])]
    importance = column_importance(splits, layout, SECONDS_TO_SHUFFLE)
    return replace(views, importance=importance, importance_note=note)


def _validated_again(
    report: Report, layout: Layout, rows: Rows
) -> tuple[list[tuple[Predictor, Rows]], int]:
    """Models of the run's config with their held-out rows, and the number of rows in all.

    The time that the refit took says how many rows and splits there is time for.
    """
    config = load_config(report["config"])
    seconds = report["seconds"].get("refit") or sum(report["seconds"].values())
    affordable = SECONDS_TO_FIT * report["train"]["n"] / seconds
    order = np.random.default_rng(0).permutation(len(rows))
    rows = rows.take(np.sort(order[: max(int(affordable), LEAST_ROWS_TO_FIT)]))
    splits = validation_splits(rows, layout, config.validation, config.seed)
    training = TrainingSet(layout, rows, splits[-int(np.clip(affordable / len(rows), 1, 10)) :])
    bench = Workbench(training, memory_budget(config.memory), reused=False)
    [outcome], _, _ = bench.assess([config], logged, keep=True)
    assert outcome.held_out
    rule = training.pool().rule(outcome.held_out, None, config.log_target)
    return [
        (replace(predictor, rule=rule), rows.take(split.held_out))
        for predictor, split in zip(outcome.predictors, training.splits, strict=True)
    ], len(rows)
