"""The scores of a test set, with their parts by class or target."""

from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout
from nnlab.scores import metrics
from nnlab.scores.baseline import constant_answer, headline_metric
from nnlab.scores.chance import accuracy_interval, verdict
from nnlab.scores.metrics import Scores
from nnlab.scores.scored import Scored

MOST_CLASSES_IN_MATRIX = 100  # beyond this nobody reads it, and it grows with the square


def output_names(layout: Layout, unseen: tuple[Label, ...] = ()) -> list[str]:
    """What reports call each class, or each target."""
    if layout.task == "regression":
        return list(layout.targets) or ["y"]
    return [*(layout.class_names or map(str, layout.classes)), *map(str, unseen)]


def detailed_scores(scored: Scored, names: list[str]) -> Scores:
    """The scores, with their interval, their parts by class or target, and the confusions."""
    scores = metrics.score(scored)
    if not scored.are_classes:
        return scores | {"per_target": _records("target", names, metrics.by_target(scored))}
    scores["interval"] = list(accuracy_interval(scored))
    scores["per_class"] = _records("class", names, metrics.by_class(scored, len(names)))
    if len(names) <= MOST_CLASSES_IN_MATRIX:
        scores["confusion"] = metrics.confusion_matrix(scored, len(names)).tolist()
    return scores


def baseline_scores(like: Scored, baseline: Array, names: list[str]) -> Scores:
    """The scores of the constant answer on the same rows."""
    answer = names[baseline.argmax()] if like.are_classes else "the mean"
    return metrics.score(constant_answer(like, baseline)) | {"answer": answer}


def headline(scored: Scored, baseline: Array) -> dict[str, Any]:
    """The main score, the baseline's, and whether the model beats it."""
    constant = constant_answer(scored, baseline)
    metric = headline_metric(baseline, len(baseline) if scored.are_classes else 0)
    return {
        "metric": metric,
        "score": metrics.FORMULAS[metric](scored),
        "baseline": metrics.FORMULAS[metric](constant),
        "verdict": verdict(scored, constant, metric),
    }


def _records(kind: str, names: list[str], scores: dict[str, Array]) -> list[dict[str, Any]]:
    return [
        {kind: name}
        | {key: None if np.isnan(each[i]) else each[i].item() for key, each in scores.items()}
        for i, name in enumerate(names)
    ]
