"""Learning curves, from a run's files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.reports import plots
from nnlab.reports.charts import Chart
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import HISTORY_FILE, VALIDATION_HISTORY_FILE, Report
from nnlab.storage.predictions import read_columns

History = dict[str, Array]  # by column, with one value an epoch

MEASURES = {"loss": "Loss", **{key: metric.title for key, metric in METRICS.items()}}


def read_history(folder: Path) -> History:
    """Of the fit that was validated: a refit has no rows left to score."""
    return _read(folder / VALIDATION_HISTORY_FILE) or _read(folder / HISTORY_FILE)


def _read(file: Path) -> History:
    if not file.exists():
        return {}
    header, cells = read_columns(file, float)
    return dict(zip(header, cells.T, strict=True))


def line_of(history: History, key: str) -> tuple[Array, Array]:
    """The epochs that have a value for `key`, and those values."""
    if key not in history:
        return np.empty(0), np.empty(0)
    known = ~np.isnan(history[key])
    return history["epoch"][known], history[key][known]


def learning_curves(folder: Path, report: Report) -> Iterator[Chart]:
    history, best = read_history(folder), report["facts"].get("best_epoch")
    for measure, name in MEASURES.items():
        keys = {part: f"{part}_{measure}" for part in ("train", "validation")}
        if any(key in history for key in keys.values()):
            lines = {part: line_of(history, key) for part, key in keys.items()}
            yield Chart(f"{name} by epoch", plots.curves(lines, measure, name, best))
    if "learning_rate" in history and np.ptp(history["learning_rate"]):
        line = {"": line_of(history, "learning_rate")}
        yield Chart("Learning rate by epoch", plots.curves(line, "learning_rate", "Learning rate"))


def curves_note(folder: Path, report: Report) -> str:
    if not (folder / VALIDATION_HISTORY_FILE).exists():
        return ""
    fold = ", on the last fold" * (len(report["validation"]["folds"]) > 1)
    return f"Of the validation fit{fold}. The model was then refitted on all training rows."
