"""Training rows made into problems for a learner. All learning is from a split's training rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nnlab.config.models import Network
from nnlab.config.schema import Config
from nnlab.core import saved
from nnlab.core.dataset import Layout, Rows, Split
from nnlab.experiment.predictor import Predictor
from nnlab.features.augmentation import distort, virtual_examples
from nnlab.features.pipeline import STEPS, Pipeline, within_range
from nnlab.features.scaling import on_black
from nnlab.models.base import Learner, Model, Problem
from nnlab.models.families import LEARNERS


@dataclass(frozen=True)
class Prepared:
    layout: Layout
    pipeline: Pipeline
    learner: Learner
    split: Split  # in the learner's rows: virtual examples follow the real training rows

    def serves(self, pipeline: Pipeline, config: Config) -> bool:
        """Splits that learn the same pipeline, as for pixels, can share a learner and its work."""
        return not config.augment.active and saved.same(self.pipeline, pipeline)

    def predictor(self, model: Model, config: Config) -> Predictor:
        augment = config.augment
        mirrored, shifted = augment.average and augment.flip, augment.average and augment.shift > 0
        return Predictor(self.layout, self.pipeline, model, mirrored, shifted)


def learn_pipeline(config: Config, layout: Layout, rows: Rows, split: Split) -> Pipeline:
    x = rows.x[split.train] if len(split.held_out) else rows.x
    scale = config.scale
    if scale == "auto" and layout.image and isinstance(config.model, Network):
        # Inputs that all lie on one side of zero make gradient descent crawl. Feature steps
        # centre for themselves, and a black ground is worth keeping, as its zeros are skipped.
        on_pixels = all(STEPS[step.type].before_augmenting for step in config.features)
        scale = "centred" if on_pixels and not on_black(x) else "pixels"
    return Pipeline.learn(x, layout, scale, config.features, config.seed)


def prepare(
    config: Config,
    layout: Layout,
    rows: Rows,
    split: Split,
    pipeline: Pipeline,
    *,
    memory: int,
    many: bool,
) -> Prepared:
    augment, in_epochs = config.augment, config.model.epoch_count() is not None
    x, classes = pipeline.begin(rows.x), tuple(map(str, layout.classes))
    problem = Problem(x, rows.y, classes, pipeline.finish, None, config.seed, memory, many)
    if augment.active and in_epochs:
        problem = replace(problem, distort=partial(distort, augment))
    elif augment.active:
        copies = list(virtual_examples(augment, x[split.train], np.random.default_rng(config.seed)))
        y = np.concatenate([rows.y, *[rows.y[split.train]] * len(copies)])
        problem = replace(problem, x=np.concatenate([x, *copies]), y=y)
        split = Split(np.append(split.train, np.arange(len(x), len(y))), split.held_out)
    # Only 8-bit images that need no more than scaling are converted a few at a time.
    if not problem.distort and (len(pipeline.late) > 1 or problem.x.dtype != np.uint8):
        finish = (
            pipeline.finish_in_float32 if isinstance(config.model, Network) else pipeline.finish
        )
        problem = replace(problem, x=within_range(finish(problem.x)), prepare=np.asarray)
    return Prepared(layout, pipeline, LEARNERS[config.model.type](problem), split)
