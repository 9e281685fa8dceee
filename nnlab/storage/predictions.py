"""Predictions as users see them: labels spelled as in the data, in CSV."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout, Rows
from nnlab.storage.csv_text import csv_by_column
from nnlab.storage.folder import damaged

Columns = dict[str, list[Any]]


def label_columns(name: str, y: Array, layout: Layout, unseen: tuple[Label, ...] = ()) -> Columns:
    """`y` as the column `name`, or for several targets as one column `name.target` each."""
    if layout.task == "classification":
        labels = layout.classes + unseen
        return {name: [labels[index] for index in y.tolist()]}
    names = [f"{name}.{target}" for target in layout.targets] if y.shape[1] > 1 else [name]
    return dict(zip(names, y.T.tolist(), strict=True))


def columns_csv(columns: Columns, *, with_header: bool = True) -> str:
    return csv_by_column(list(columns) if with_header else None, columns.values())


def predictions_csv(rows: Rows, predicted: Array, layout: Layout, source_unit: str) -> str:
    """The last column, `line`, `row` or `file`, says where each row came from."""
    return columns_csv(
        {
            **label_columns("prediction", predicted, layout),
            **label_columns("truth", rows.y, layout, rows.unseen),
            **({} if rows.sources is None else {source_unit: rows.sources.tolist()}),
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
    header, cells = read_columns(path, object)
    cells = cells[:, [name.startswith(("prediction", "truth")) for name in header]]
    try:
        predicted, truth = np.hsplit(cells.astype(float) if task == "regression" else cells, 2)
    except ValueError as error:
        raise damaged(path) from error
    if len(cells) != rows or not cells.size:
        raise damaged(path)
    return predicted, truth
