"""Several fitted models as one: the weighted mean of their probabilities or values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
        parts = zip(self.weights, self.predictors, strict=True)
        return sum(weight * each.expected(x) for weight, each in parts)  # type: ignore[return-value]

    def output_names(self, classes: Sequence[str]) -> list[str]:
        return [f"blended probability {name}" for name in classes]


def blended(layout: Layout, members: Sequence[tuple[float, Sequence[Predictor]]]) -> Predictor:
    """Each member's weight is shared equally among its predictors."""
    total = sum(weight for weight, _ in members)
    weights = [weight / total / len(each) for weight, each in members for _ in each]
    bare = Layout(layout.task, layout.width)  # the blend's own describes the columns, once
    predictors = [replace(predictor, layout=bare) for _, each in members for predictor in each]
    model = Blend(len(layout.classes), tuple(predictors), tuple(weights))
    return Predictor(layout, RawRows(None, None, (), ()), model, mirrored=False, shifted=False)
