"""The scores of a test set, with their parts by class or target."""

from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout, Rows
from nnlab.scores import metrics
from nnlab.scores.metrics import Scores

MOST_CLASSES_IN_MATRIX = 100  # beyond this nobody reads it, and it grows with the square


def output_names(layout: Layout, unseen: tuple[Label, ...] = ()) -> list[str]:
    """What reports call each class, or each target."""
    if layout.task == "regression":
        return list(layout.targets) or ["y"]
    return [*(layout.class_names or map(str, layout.classes)), *map(str, unseen)]


def detailed_scores(rows: Rows, predicted: Array, layout: Layout) -> Scores:
    """The scores, with their interval, their parts by class or target, and the confusions."""
    scores = metrics.score(rows.y, predicted, layout.task)
    names = output_names(layout, rows.unseen)
    if layout.task == "regression":
        by_target = metrics.output_scores(rows.y, predicted)
        return scores | {"per_target": _records("target", names, by_target)}
    scores["interval"] = list(metrics.wilson_interval(scores["accuracy"], len(rows)))
    by_class = metrics.class_scores(rows.y, predicted, len(names))
    scores["per_class"] = _records("class", names, by_class)
    if len(names) <= MOST_CLASSES_IN_MATRIX:
        scores["confusion"] = metrics.confusion_matrix(rows.y, predicted, len(names)).tolist()
    return scores


def _records(kind: str, names: list[str], scores: dict[str, Array]) -> list[dict[str, Any]]:
    return [
        {kind: name}
        | {key: None if np.isnan(each[i]) else each[i].item() for key, each in scores.items()}
        for i, name in enumerate(names)
    ]
