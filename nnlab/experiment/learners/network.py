"""`model.type: mlp` and `model.type: cnn`"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from nnlab.compute.rows import flat
from nnlab.config.networks import Cnn, Mlp
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError
from nnlab.experiment.learners.base import Fit, Problem, Session
from nnlab.experiment.learners.descent import descend
from nnlab.models.network.architecture import Cosines, build_network
from nnlab.models.network.embedding import many_valued
from nnlab.models.network.layers import Random, Sequential, Shape
from nnlab.models.network.sizes import numbers_in_training
from nnlab.models.network.training import fit_network

SAMPLE = 5000  # rows, about, that show which columns are worth embedding


class NetworkLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Mlp | Cnn, rows: int, shape: Shape, outputs: int) -> int:
        network = _build(settings, np.arange(math.prod(shape)), shape, outputs, random=None)
        return 4 * numbers_in_training(network, shape, settings.batch(rows)) + 24 * rows * outputs

    def fit(self, path: Sequence[Mlp | Cnn], split: Split, session: Session) -> list[Fit]:
        [settings], problem = path, self.problem
        if settings.output == "softmax" and not problem.classes:
            raise InputError("model.output: softmax needs classes; for regression use identity")
        if isinstance(settings, Mlp) and settings.batch_norm and settings.batch_size == 1:
            raise InputError("model.batch_norm needs several rows at once: raise model.batch_size")
        train = partial(
            fit_network,
            loss=None if settings.output == "auto" else settings.output,
            weight_decay=_weight_decay(settings, len(split.train)),
            max_norm=settings.max_norm,
            label_smoothing=_label_smoothing(settings, problem),
            # Three digits are plenty for classes, but a smooth function can be learnt to more.
            mixed_precision=settings.mixed_precision and bool(problem.classes),
        )
        numeric = np.arange(0)
        if isinstance(settings, Mlp) and settings.embedding:
            step = len(split.train) // SAMPLE | 1  # odd, as rows may alternate between two kinds
            numeric = many_valued(flat(problem.x[split.train[::step]]))
        build = partial(_build, settings, numeric)
        return [descend(build, train, settings, problem, split, session)]


def _build(
    settings: Mlp | Cnn, numeric: Array, shape: Shape, outputs: int, random: Random | None
) -> Sequential:
    """`numeric` lists the columns that an embedding would take."""
    embedding = None
    if isinstance(settings, Mlp) and settings.embedding:
        embedding = Cosines(numeric, **settings.embedding.model_dump())
    blocks = settings.model_dump(include={"channels", "convolutions", "residual", "identity_start"})
    if blocks and len(shape) != 3:
        raise InputError(
            "model.type: cnn needs images. Give their shape, as in data.image: [1, 28, 28], "
            "and use no feature step that flattens them; or choose mlp."
        )
    return build_network(
        shape,
        outputs,
        settings.hidden,
        random=random,
        activation=settings.activation,
        batch_norm=settings.batch_norm,
        learn_scale=settings.learn_scale,
        input_dropout=settings.dropout.input,
        hidden_dropout=settings.dropout.hidden,
        embedding=embedding,
        **blocks,
    )


def _weight_decay(settings: Mlp | Cnn, rows: int) -> float:
    """What counts is decay × rate × steps; about 6 validated best for CNNs on CIFAR-10."""
    if settings.weight_decay != "auto":
        return settings.weight_decay
    if settings.optimizer.type == "adam":  # its steps are not in proportion to the gradient
        return 0.0
    return min(6 / (settings.optimizer.learning_rate * settings.steps(rows)), 0.02)


def _label_smoothing(settings: Mlp | Cnn, problem: Problem) -> float:
    """A CNN's default is for classes only. A run's config.yaml spells it out, so it must pass."""
    if problem.classes:
        return settings.label_smoothing
    if settings.label_smoothing not in (0, type(settings)().label_smoothing):
        raise InputError("model.label_smoothing needs classes, but this is regression: remove it")
    return 0.0
