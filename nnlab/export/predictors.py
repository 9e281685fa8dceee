"""A predictor: its pipeline, its views, its model's answers, and the rule that follows them."""

from functools import reduce

import numpy as np

from nnlab.experiment.blend import Blend, RawRows
from nnlab.experiment.log_target import Exponentiated
from nnlab.experiment.predictor import Predictor
from nnlab.export import networks, steps  # noqa: F401  (these list their converters)
from nnlab.export.graph import Tensor, scan
from nnlab.export.images import views
from nnlab.export.kernels import vote
from nnlab.export.registry import convert, converter, through
from nnlab.features.pipeline import Pipeline
from nnlab.models.base import Model, TargetScale
from nnlab.models.kernel_ridge import SOFTPLUS_RANGE, KernelRidgeModel
from nnlab.models.linear import LinearModel
from nnlab.models.logistic import LogisticModel
from nnlab.models.svm.machine import SupportVectorMachine
from nnlab.scores.calibration import Calibration, own_probabilities


def predict(predictor: Predictor, x: Tensor) -> tuple[Tensor, Tensor | None]:
    """From rows like `Rows.x` to class numbers or values, and any probabilities."""
    model, rule = predictor.model, predictor.rule
    outputs = _outputs(predictor, x)
    if not model.classes:
        return outputs if rule.factor is None else outputs * rule.factor, None
    y, scores = _answers(model, outputs)
    if rule.calibration is None and not model.gives_probabilities:
        return y, None
    probabilities = convert(rule.calibration or own_probabilities(model.classes), scores)
    if rule.cut is not None:
        missed = probabilities.take(rule.rare) < rule.cut
        y = y.like(rule.rare).replaced(missed, 1 - rule.rare)
    return y, probabilities


def _outputs(predictor: Predictor, x: Tensor) -> Tensor:
    def of_view(view: Tensor) -> Tensor:
        return convert(predictor.model, through(predictor.pipeline.late, view))

    x = convert(predictor.pipeline, x)
    if predictor.mirrored or predictor.shifted:
        copies = views(x, mirrored=predictor.mirrored, shifted=predictor.shifted)
        return scan(of_view, copies).mean(0)
    return of_view(x)


def _answers(model: Model, outputs: Tensor) -> tuple[Tensor, Tensor]:
    if isinstance(model, SupportVectorMachine) and not model.one_vs_rest:
        return vote(model, outputs)
    if isinstance(model, KernelRidgeModel):
        sharp = (outputs.astype(np.float64) * (1 / model.softness)).clip(*SOFTPLUS_RANGE)
        return outputs.argmax(), (sharp.op("Exp") + 1).op("Log").op("Log")
    scores = outputs.maximum(1e-300).op("Log") if model.gives_probabilities else outputs
    return outputs.argmax(), scores


@converter
def begin(pipeline: Pipeline, x: Tensor) -> Tensor:
    """`Pipeline.begin`. The late steps follow for each view."""
    x = convert(pipeline.encoding, x) if pipeline.encoding else x.replaced(x.op("IsNaN"), 0)
    if not pipeline.image:
        return x
    x = x.reshape(*pipeline.image)
    return convert(pipeline.embedding, x) if pipeline.embedding else through(pipeline.early, x)


@converter
def raw_rows(pipeline: RawRows, x: Tensor) -> Tensor:
    return x


@converter
def blend(model: Blend, x: Tensor) -> Tensor:
    parts = []
    for weight, predictor in zip(model.weights, model.predictors, strict=True):
        y, probabilities = predict(predictor, x)
        parts.append(weight * (probabilities or y))
    return reduce(Tensor.__add__, parts)


@converter
def exponentiated(model: Exponentiated, x: Tensor) -> Tensor:
    return convert(model.model, x).minimum(model.scale.ceiling).op("Exp") - model.scale.shift


@converter
def logistic(model: LogisticModel, x: Tensor) -> Tensor:
    return linear(model, x).op("Softmax")


@converter
def linear(model: LinearModel, x: Tensor) -> Tensor:
    return x.flat().astype(np.float64) @ model.weights + model.intercept


@converter
def target_scale(scale: TargetScale, outputs: Tensor) -> Tensor:
    return outputs * scale.unit + scale.offset


@converter
def calibrated(calibration: Calibration, scores: Tensor) -> Tensor:
    return (calibration.slope * scores + calibration.bias).op("Softmax")
