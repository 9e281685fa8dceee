"""Which columns a model relies on: how much worse it does on held-out rows with one shuffled."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.workbench import TrainingSet
from nnlab.features.tables import column_names

LEAST_ROWS = 20  # with time for fewer, there is no answer
MOST_ROWS = 2000  # of each split
CELLS_AT_ONCE = 2**21


def rows_predicted(training: TrainingSet) -> int:
    """By `column_importance`, given all the time that it can use."""
    rows = sum(min(len(split.held_out), MOST_ROWS) for split in training.splits)
    return 0 if training.layout.image else rows * (training.layout.width + 1)


def column_importance(
    splits: Sequence[tuple[Predictor, Rows]], layout: Layout, seconds: float
) -> list[dict[str, Any]]:
    """Largest first: the rise in log loss or squared error, as a share of it, with its spread.

    Each predictor comes with rows that it did not train on. As many are used as `seconds` allow.
    """
    end, random = time.perf_counter() + seconds, np.random.default_rng(0)
    losses, rises = [], []
    for predictor, rows in splits:
        order = random.permutation(len(rows))[:MOST_ROWS]
        done = 0
        _losses(predictor, rows.take(order[:1]))  # the first call may compile
        began = time.perf_counter()
        _losses(predictor, rows.take(np.resize(order, 10 * LEAST_ROWS)))
        row_seconds = (time.perf_counter() - began) / (10 * LEAST_ROWS) * (layout.width + 1)
        while done < len(order):
            if (affordable := (end - time.perf_counter()) / row_seconds) < LEAST_ROWS:
                break
            began, some = time.perf_counter(), rows.take(order[done:][: int(affordable)])
            others = rows.x[random.integers(len(rows), size=len(some))]
            losses.append(_losses(predictor, some))
            rises.append(_shuffled_losses(predictor, some, others) - losses[-1])
            done, row_seconds = done + len(some), (time.perf_counter() - began + 1e-6) / len(some)
    if not losses:
        return []
    shares = np.hstack(rises) / (np.concatenate(losses).mean() or 1)
    means, spreads = shares.mean(axis=1), shares.std(axis=1) / np.sqrt(shares.shape[1])
    names = column_names(layout)
    return [
        {"column": names[j], "loss": float(means[j]), "spread": float(spreads[j])}
        for j in np.argsort(-means, kind="stable")
    ]


def _shuffled_losses(predictor: Predictor, rows: Rows, others: Array) -> Array:
    """(columns, rows): each row's loss when one column's cell is that of another row."""
    width, losses = rows.x.shape[1], []
    at_once = max(CELLS_AT_ONCE // rows.x.size, 1)
    for columns in np.split(np.arange(width), range(at_once, width, at_once)):
        x = np.tile(rows.x, (len(columns), 1, 1))
        x[np.arange(len(columns)), :, columns] = others[:, columns].T
        y = np.concatenate([rows.y] * len(columns))
        losses.append(_losses(predictor, Rows(x.reshape(-1, width), y)).reshape(len(columns), -1))
    return np.vstack(losses)


def _losses(predictor: Predictor, rows: Rows) -> Array:
    expected = predictor.expected(rows.x)
    if rows.y.ndim == 2:
        return np.asarray(((expected - rows.y) ** 2).mean(axis=1))
    return np.asarray(-np.log(np.maximum(expected[np.arange(len(rows)), rows.y], 1e-15)))
