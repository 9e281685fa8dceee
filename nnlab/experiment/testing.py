"""The one place where a model meets the test rows, after all choices are made."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from nnlab.config.schema import Config
from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.record import RunRecord, Validated
from nnlab.features.formula import named_weights
from nnlab.models.linear import LinearModel
from nnlab.scores.scored import Scored

log = logging.getLogger("nnlab")


def tested(
    config: Config,
    dataset: Dataset,
    predictor: Predictor,
    *,
    train: Callable[[], Scored],
    validation: Validated | None,
    facts: dict[str, Any],
    history: list[dict[str, float]],
    notes: list[str],
    refitted: bool,
) -> RunRecord:
    seconds: dict[str, float] = {}
    with timed(seconds, "score"):
        trained = train()
        test = None if dataset.test is None else predictor.scored(dataset.test)
    for note in notes:
        log.warning(note)
    return RunRecord(
        config=config,
        dataset=dataset,
        model=predictor.to_arrays(),
        rule=predictor.rule,
        train=trained,
        validation=validation,
        test=test,
        refitted=refitted,
        seconds=seconds,
        facts=facts | _outside_data(predictor),
        history=history,
        weights=_weights(predictor),
        first_layer=_first_layer(predictor),
        notes=notes,
    )


def _outside_data(predictor: Predictor) -> dict[str, Any]:
    for part in (predictor, *getattr(predictor.model, "predictors", ())):
        if step := part.pipeline.embedding:
            return {"pretrained_model": step.model, "pretrained_revision": step.revision}
    return {}


def _weights(predictor: Predictor) -> dict[str, list[float]]:
    model, layout = predictor.model, predictor.layout
    if not isinstance(model, LinearModel) or layout.image:
        return {}
    return named_weights(predictor.pipeline, layout, model.weights, model.intercept)


def _first_layer(predictor: Predictor) -> Array | None:
    weights = predictor.model.first_layer()
    return weights if weights is not None and weights.ndim == 4 else None


@contextmanager
def timed(seconds: dict[str, float], phase: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[phase] = time.perf_counter() - start
