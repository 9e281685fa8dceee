"""Predictions as users see them: labels spelled as in the data, in CSV, with their scores."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout, Rows
from nnlab.runs import metrics
from nnlab.runs.folder import damaged
from nnlab.runs.record import Scores
from nnlab.runs.tables import csv_text

Columns = dict[str, list[Any]]

MOST_CLASSES_IN_MATRIX = 100  # beyond this nobody reads it, and it grows with the square


def output_names(layout: Layout, unseen: tuple[Label, ...] = ()) -> list[str]:
    """What reports call each class, or each target."""
    if layout.task == "regression":
        return list(layout.targets) or ["y"]
    return [*(layout.class_names or map(str, layout.classes)), *map(str, unseen)]


def label_columns(name: str, y: Array, layout: Layout, unseen: tuple[Label, ...] = ()) -> Columns:
    """`y` as the column `name`, or for several targets as one column `name.target` each."""
    if layout.task == "classification":
        labels = layout.classes + unseen
        return {name: [labels[index] for index in y.tolist()]}
    names = [f"{name}.{target}" for target in layout.targets] if y.shape[1] > 1 else [name]
    return dict(zip(names, y.T.tolist(), strict=True))


def columns_csv(columns: Columns) -> str:
    return csv_text(list(columns), zip(*columns.values(), strict=True))


def predictions_csv(rows: Rows, predicted: Array, layout: Layout) -> str:
    return columns_csv(
        {
            **label_columns("prediction", predicted, layout),
            **label_columns("truth", rows.y, layout, rows.unseen),
        }
    )


def read_columns(path: Path, dtype: type) -> tuple[list[str], Array]:
    """The header and the (rows, columns) cells of a CSV file that a run wrote."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        cells: Array = np.array([[cell or "nan" for cell in row] for row in rows], dtype=dtype)
        return header, cells.reshape(len(rows), len(header))
    except (FileNotFoundError, ValueError, csv.Error) as error:
        raise damaged(path) from error


def read_predictions(folder: Path, task: str, rows: int) -> tuple[Array, Array]:
    """The predicted and the true values, each (rows, outputs); labels come as text."""
    path = folder / "predictions.csv"
    header, cells = read_columns(path, float if task == "regression" else object)
    if len(cells) != rows or len(header) % 2:
        raise damaged(path)
    predicted, truth = np.hsplit(cells, 2)
    return predicted, truth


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
