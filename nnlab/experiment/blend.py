"""Several fitted models as one: the weighted mean of their probabilities or values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.experiment.predictor import Predictor
from nnlab.features.pipeline import Pipeline
from nnlab.models.base import Model


@dataclass(frozen=True)
class RawRows(Pipeline, tag="raw_rows"):
    """No pipeline at all, for a model whose parts each have their own."""

    def begin(self, x: Array) -> Array:
        return x


@dataclass(frozen=True)
class Blend(Model, tag="blend"):
    """It takes raw rows."""

    predictors: tuple[Predictor, ...]
    weights: tuple[float, ...]  # they add up to 1

    @property
    def gives_probabilities(self) -> bool:
        return bool(self.classes)

    def outputs(self, x: Array) -> Array:
        return mean_of((each.expected(x) for each in self.predictors), self.weights)

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"blended probability {name}" for name in classes]


def mean_of(outputs: Iterable[Array], weights: Iterable[float]) -> Array:
    """The weights add up to 1."""
    return np.asarray(sum(w * output for w, output in zip(weights, outputs, strict=True) if w))


def blended(layout: Layout, members: Sequence[tuple[float, Sequence[Predictor]]]) -> Predictor:
    """The members' weights add up to 1, and each is shared equally among its predictors."""
    weights = [weight / len(each) for weight, each in members for _ in each]
    bare = Layout(layout.task, layout.width)  # the blend's own describes the columns, once
    predictors = [replace(predictor, layout=bare) for _, each in members for predictor in each]
    model = Blend(len(layout.classes), tuple(predictors), tuple(weights))
    return Predictor(layout, RawRows(None, None, (), ()), model, mirrored=False, shifted=False)
