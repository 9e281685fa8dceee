"""Training rows made into problems for a learner. All learning is from a split's training rows."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nnlab.compute.rows import Inputs, LazyRows
from nnlab.config.augment import Augment
from nnlab.config.networks import Network
from nnlab.config.schema import Config
from nnlab.core import saved
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows, Split
from nnlab.experiment.learners import LEARNERS
from nnlab.experiment.learners.base import Learner, Problem
from nnlab.experiment.log_target import LogTargetLearner
from nnlab.experiment.predictor import Predictor
from nnlab.features.augmentation import cutmix, distort, virtual_examples
from nnlab.features.examples import Examples
from nnlab.features.pipeline import STEPS, Pipeline, within_range
from nnlab.features.scaling import on_black
from nnlab.features.tables import Encoding
from nnlab.models.base import Model

if TYPE_CHECKING:
    from nnlab.models.network.training import Batch


@dataclass(frozen=True)
class Prepared:
    layout: Layout
    pipeline: Pipeline
    learner: Learner | LogTargetLearner
    rows: Rows  # the training rows or, under `max_rows`, those of them that it needs
    split: Split  # in the learner's rows: virtual examples follow the real training rows
    one_core: bool  # whether a fit leaves the other cores idle

    def serves(self, pipeline: Pipeline, config: Config) -> bool:
        """Splits that learn the same pipeline, as for pixels, can share a learner and its work."""
        own_rows = config.augment.active or config.max_rows or _has_level_means(pipeline)
        return not own_rows and saved.same(self.pipeline, pipeline)

    def predictor(self, model: Model, config: Config) -> Predictor:
        augment = config.augment
        mirrored, shifted = augment.average and augment.flip, augment.average and augment.shift > 0
        return Predictor(self.layout, self.pipeline, model, mirrored, shifted)


def sampled(config: Config, rows: Rows, split: Split) -> tuple[Rows, Split]:
    """Under `max_rows`. A larger sample holds a smaller one."""
    if len(split.train) <= (most := config.max_rows or len(rows)):
        return rows, split
    classes = int(rows.y.max()) + 1 if rows.y.ndim == 1 else 0
    train = sampling_order(rows, split.train, config.seed)[: max(most, classes)]
    rows = rows.take(np.append(np.sort(train), split.held_out))
    return rows, Split(np.arange(len(train)), np.arange(len(train), len(rows)))


def sampling_order(rows: Rows, train: Array, seed: int) -> Array:
    """At random, but with a row of each class first."""
    order = np.random.default_rng([seed, 2]).permutation(train)
    firsts = np.unique(rows.y[order], return_index=True)[1] if rows.y.ndim == 1 else np.arange(0)
    return np.append(order[firsts], np.delete(order, firsts))


def learn_pipeline(config: Config, layout: Layout, rows: Rows, split: Split) -> Pipeline:
    x = rows.x[split.train] if len(split.held_out) else rows.x
    scale = config.scale
    if scale == "auto" and layout.image and isinstance(config.model, Network):
        # Inputs that all lie on one side of zero make gradient descent crawl. Feature steps
        # centre for themselves, and a black ground is worth keeping, as its zeros are skipped.
        on_pixels = all(STEPS[step.type].before_augmenting for step in config.features)
        scale = "centred" if on_pixels and not on_black(x) else scale
    encoding = None
    if x.dtype.kind == "f":
        encoding = Encoding.with_settings(config.encoding, x, rows.y[split.train], layout)
    return Pipeline.learn(x, layout, scale, config.features, config.seed, encoding)


def prepare(
    config: Config,
    layout: Layout,
    rows: Rows,
    split: Split,
    pipeline: Pipeline,
    *,
    memory: int,
    reused: bool,
) -> Prepared:
    augment, y, augmentation = config.augment, rows.y, None
    examples: Examples | None = Examples.of(pipeline, rows.x)
    in_float32 = isinstance(config.model, Network)
    x: Inputs
    if pipeline.encoding and _has_level_means(pipeline):
        encoded = pipeline.encoding.for_training(rows, split.train)
        x, examples = _inputs(pipeline, encoded, in_float32=in_float32), None
    elif not augment.active:
        x = _inputs(pipeline, pipeline.begin(rows.x), in_float32=in_float32)
    elif config.model.epoch_count():
        images = pipeline.begin(rows.x)
        x = LazyRows(pipeline.finish, images)
        augmentation = images, partial(_augmented, augment, pipeline)
    else:
        shape = len(split.train), *(layout.image or ())
        copies = virtual_examples(augment, shape, np.random.default_rng(config.seed))
        examples = Examples.of(pipeline, rows.x).with_copies(split.train, copies)
        x, y = within_range(examples[:]), y[examples.sources]
        split = Split(np.append(split.train, np.arange(len(rows), len(y))), split.held_out)
    classes = tuple(map(str, layout.classes))
    problem = Problem(x, y, classes, config.seed, memory, reused, examples, augmentation)
    family = LEARNERS[config.model.type]
    learner = LogTargetLearner(family, problem) if config.log_target else family(problem)
    return Prepared(layout, pipeline, learner, rows, split, _one_core(config, problem))


def _one_core(config: Config, problem: Problem) -> bool:
    """An SVM of one dual is solved step by step. With many columns, its kernel takes longer."""
    one_dual = len(problem.classes) == 2 or problem.outputs == 1
    small = 500 <= len(problem.y) <= 8000  # below that, the time goes to Python
    return config.model.type == "svm" and one_dual and small and math.prod(problem.shape) <= 200


def _has_level_means(pipeline: Pipeline) -> bool:
    return bool(pipeline.encoding and pipeline.encoding.level_means)


def _inputs(pipeline: Pipeline, x: Array, *, in_float32: bool) -> Inputs:
    """8-bit images that need no more than scaling are converted a few at a time; others at once."""
    if x.dtype == np.uint8 and len(pipeline.late) == 1:
        return LazyRows(pipeline.finish, x)
    return within_range(pipeline.finish_in_float32(x) if in_float32 else pipeline.finish(x))


def _augmented(
    settings: Augment, pipeline: Pipeline, batch: Batch, random: np.random.Generator
) -> Batch:
    if settings.plain_end and batch.done >= 1 - settings.plain_end:
        settings = settings.model_copy(update={"cutout": 0, "trivial": 0, "cutmix": 0})
    images, targets = distort(settings, batch.inputs, random), batch.targets
    if settings.cutmix and random.random() < settings.cutmix:
        targets = targets.mixed(cutmix(images, random))
    return batch._replace(inputs=pipeline.finish(images), targets=targets)
