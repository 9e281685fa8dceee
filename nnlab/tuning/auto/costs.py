"""How long a trial will take, and how to make it smaller until it fits.

Preparing rows is timed on a few. Fitting is counted in operations of a matrix product, whose speed
is timed too; and each finished trial corrects the count for those like it.
"""

import math
import time
from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nnlab.compute.memory import for_arrays
from nnlab.compute.threads import using_threads
from nnlab.config.models import KernelModel, KernelRidge
from nnlab.config.networks import Cnn, Mlp
from nnlab.config.schema import Config
from nnlab.core.dataset import Split
from nnlab.core.errors import NnlabError
from nnlab.experiment.footprint import footprint
from nnlab.experiment.keeping import Kept, is_refitted
from nnlab.experiment.preparation import learn_pipeline, sampled
from nnlab.experiment.workbench import Workbench, preparation_key
from nnlab.features.augmentation import copy_count
from nnlab.tuning.auto.portfolio import AutoTrial, Changes, Template

EFFORTS = 0.95 ** np.arange(220)  # shares of a trial's full size
LEAST_ROWS = 64
LEAST_EPOCHS = 2  # the second is the first that can be timed
ROWS_A_CENTER = 60
SIZES = ("model.epochs", "model.centers", "model.weight_rows", "max_rows")  # what shrinking sets


class Work(NamedTuple):
    """In operations. Those who count it are given `path`, the number of trials fitted together."""

    fitting: float
    each_prediction: float


def _linear(model: Any, rows: int, shape: tuple[int, ...], outputs: int, path: int) -> Work:
    columns = math.prod(shape)
    least = min(rows, columns)
    return Work(rows * columns * (4 * least + 600) + 10 * path * least**3, 100 * columns)


def _logistic(model: Any, rows: int, shape: tuple[int, ...], outputs: int, path: int) -> Work:
    each = math.prod(shape) * (20 + 4 * outputs) + 400 * outputs
    return Work(20 * path * rows * each, each)


def _kernel(model: KernelModel, rows: int, shape: tuple[int, ...], outputs: int, path: int) -> Work:
    columns = math.prod(shape)
    pair = (12 if model.kernel == "laplacian" else 2.5) * columns + 100
    centers = model.centers if isinstance(model, KernelRidge) and model.centers != "all" else rows
    if centers < rows:
        fitting = rows * centers * (pair + 3 * centers) + 4 * path * centers**3
    elif isinstance(model, KernelRidge):
        fitting = rows**2 * pair / 2 + rows**3 * (0.5 + 0.15 * path)
    else:
        duals = outputs / 2 if getattr(model, "multiclass", "") == "one_vs_rest" else 1
        fitting = rows**2 * (pair / 2 + 600 * path * duals)
    if model.column_weights:
        some = min(rows, model.weight_rows)
        directions = (model.column_weights == "full") * columns**2 * (10 * some + 30 * columns)
        gradients = some**2 * (pair + 2 * columns * min(outputs, 4))
        fitting += model.weight_rounds * (some**3 / 2 + gradients + directions)
    return Work(fitting, min(centers, rows) * pair)


def _network(model: Mlp | Cnn, rows: int, shape: tuple[int, ...], outputs: int, path: int) -> Work:
    products, width = 0.0, math.prod(shape)
    if isinstance(model, Cnn) and len(shape) == 3:
        before, pixels = shape[0], shape[1] * shape[2]
        for channels in model.channels:
            later = (model.convolutions - 1) * channels / 4
            products += 6 * pixels * channels * (before + later + 10)
            before, pixels = channels, max(pixels // 4, 1)
        width = before
    elif isinstance(model, Mlp) and model.embedding:
        products, width = 40 * width * model.embedding.cosines, width * (1 + model.embedding.values)
    sizes = np.array([width, *model.hidden, outputs], float)
    weights = float(sizes[1:] @ sizes[:-1])
    products += 2 * weights
    steps = model.steps(rows) * (1e7 + 60 * weights)
    return Work(model.epochs * rows * 6 * products + steps, 2.5 * products)


FAMILIES: dict[str, Callable[..., Work]] = {
    "linear": _linear,
    "logistic": _logistic,
    "svm": _kernel,
    "kernel_ridge": _kernel,
    "mlp": _network,
    "cnn": _network,
}


class Preparing(NamedTuple):
    learning: float  # seconds
    each_row: float
    shape: tuple[int, ...]  # of a prepared row


class Seconds(NamedTuple):
    preparing: float
    fitting: float
    concluding: float  # predicting the rows that the report needs, if it is chosen

    @property
    def total(self) -> float:
        return sum(self)


class Costs:
    def __init__(self, bench: Workbench, cores: int, final_rows: int) -> None:
        self.bench, self.training, self.final_rows = bench, bench.training, final_rows
        self.memory = bench.memory
        self.speed = _product_speed() * cores**0.8
        self.corrections: dict[object, float] = {}  # by template, and by family
        self._preparing: dict[str, Preparing] = {}

    def seconds(self, template: Template, changes: Changes, path: int | None = None) -> Seconds:
        config = template.config(changes)
        preparing, fitting, concluding = self._count(config, path or len(template.path(changes)))
        correction = self.corrections.get(template, self.corrections.get(config.model.type, 1))
        return Seconds(preparing, correction * fitting, correction * concluding)

    def within(self, seconds: float, template: Template, changes: Changes) -> Changes | None:
        """The largest form of a trial that fits in the time and the memory, if any does."""
        config, path = template.config(changes), len(template.path(changes))

        def fits(effort: float) -> bool:
            smaller = changes | self._shrunk(config, effort, template)
            if self.seconds(template, smaller, path).total > seconds:
                return False
            return self.bench.memory_needed(template.config(smaller)) <= for_arrays(self.memory)

        if fits(1):
            return changes
        at = bisect_left(EFFORTS, True, key=fits)
        return changes | self._shrunk(config, EFFORTS[at], template) if at < len(EFFORTS) else None

    def smallest(self, template: Template, changes: Changes) -> Changes:
        return changes | self._shrunk(template.config(changes), 0, template)

    def observe(self, trial: AutoTrial, seconds: float, kept: Kept) -> None:
        """`seconds` are the trial's equal share of its job's."""
        path = len(trial.template.path(trial.changes))
        config, epochs = trial.config, trial.config.model.epoch_count()
        preparing, fitting, _ = self._count(config, path)
        if kept.epoch_seconds and epochs:
            correction = kept.epoch_seconds * epochs * len(self._splits(config)) / fitting
        else:  # this may have included compiling
            correction = min(max((path * seconds - preparing) / fitting, 0.4), 2.5)
        if correction * fitting > 0.2:
            self.corrections[trial.template] = self.corrections[config.model.type] = correction

    def _shrunk(self, config: Config, effort: float, template: Template) -> Changes:
        """Fewer epochs, or fewer centres; and then fewer rows."""
        if effort == 1:
            return {}
        rows = min(
            max(len(split.train) for split in self.training.splits), config.max_rows or 2**62
        )
        changes: Changes = {}
        share, model = effort, config.model
        may_set_centers = not (self.training.layout.image or template.is_fixed("model.centers"))
        if (epochs := model.epoch_count()) and not template.is_fixed("model.epochs"):
            changes["model.epochs"] = max(round(epochs * effort), min(epochs, LEAST_EPOCHS))
            share = epochs * effort / LEAST_EPOCHS
        elif isinstance(model, KernelRidge) and may_set_centers:
            most = rows // 3 if model.centers == "all" else model.centers
            changes["model.centers"] = centers = max(round(most * effort), LEAST_ROWS // 2)
            if not template.is_fixed("model.weight_rows"):
                changes["model.weight_rows"] = min(model.weight_rows, 4 * centers)
            share = ROWS_A_CENTER * centers / rows
        if (fewer := max(round(share * rows), LEAST_ROWS)) < rows:
            changes["max_rows"] = fewer
        return changes

    def _splits(self, config: Config) -> list[tuple[int, int]]:
        """The rows that each fit trains on, and those that it predicts."""
        sizes = [(len(split.train), len(split.held_out)) for split in self.training.splits]
        if is_refitted(config, self.training):
            sizes.append((len(self.training.rows), 0))
        return [(min(train, config.max_rows or train), held_out) for train, held_out in sizes]

    def _count(self, config: Config, path: int) -> Seconds:
        learning, each_row, shape = self._prepared(config)
        model, augment, layout = config.model, config.augment, self.training.layout
        outputs = len(layout.classes) or self.training.rows.y.shape[1]
        copies = 1 if model.epoch_count() else 1 + copy_count(augment)
        views = (1 + augment.flip) * (1 + 4 * bool(augment.shift)) if augment.average else 1
        preparing = fitting = 0.0
        for rows, held_out in self._splits(config):
            work = FAMILIES[model.type](model, rows * copies, shape, outputs, path)
            each = views * (each_row + work.each_prediction / self.speed)
            preparing += learning + each_row * rows * copies + each * held_out
            fitting += 0.003 * path + work.fitting / self.speed
        models = 1 if is_refitted(config, self.training) else len(self.training.splits)
        return Seconds(preparing, fitting, each * self.final_rows * models)

    def _prepared(self, config: Config) -> Preparing:
        config = config.model_copy(update={"max_rows": self._timing_rows(config)})
        if (key := preparation_key(config)) not in self._preparing:
            try:
                self._preparing[key] = self._time_preparing(config)
            except NnlabError:  # the trial itself will say why
                self._preparing[key] = Preparing(0, 0, (1,))
        return self._preparing[key]

    def _timing_rows(self, config: Config) -> int:
        layout = self.training.layout
        return LEAST_ROWS if layout.image else max(2**16 // layout.width, LEAST_ROWS)

    def _time_preparing(self, config: Config) -> Preparing:
        layout, first = self.training.layout, self.training.splits[0]
        rows, split = sampled(config, self.training.rows, Split(first.train, first.held_out[:1]))
        footprint(config, layout, rows)  # which checks the steps
        with using_threads():
            began = time.perf_counter()
            pipeline = learn_pipeline(config, layout, rows, split)
            learning, x = time.perf_counter() - began, rows.x[split.train]
            shape = pipeline.finish(pipeline.begin(x[:1])).shape[1:]  # this may compile
            began = time.perf_counter()
            pipeline.finish(pipeline.begin(x))
        each_row = (time.perf_counter() - began) / len(x)
        # Learning from all rows takes a pass or two over a table's.
        return Preparing(min(learning, 2), each_row * (1 if layout.image else 2), shape)


def _product_speed() -> float:
    """Operations a second, on one core."""
    matrix, laps = np.ones((256, 256), np.float32), []
    with using_threads(1):
        for _ in range(20):
            began = time.perf_counter()
            matrix @ matrix
            laps.append(time.perf_counter() - began)
    return 2 * 256**3 / min(laps)
