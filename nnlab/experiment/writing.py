"""Writing a finished run's folder."""

import json
import platform
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.config.dumping import to_plain, to_yaml
from nnlab.core.arrays import Array
from nnlab.core.version import VERSION
from nnlab.experiment.record import Record
from nnlab.reports.markdown import markdown_report
from nnlab.scores.details import detailed_scores, output_names
from nnlab.scores.metrics import Scores, mean_scores
from nnlab.storage.archives import write_arrays
from nnlab.storage.csv_text import csv_text
from nnlab.storage.folder import FORMAT, Report, write_atomically
from nnlab.storage.predictions import predictions_csv

MISTAKES_KEPT = 24
UNITS_KEPT = 48


def write_run(folder: Path, record: Record) -> None:
    """report.json comes last, so that a folder which has it has everything."""
    dataset = record.dataset
    mistakes = _surest_mistakes(record)
    write_arrays(folder / "model.npz", record.model)
    write_atomically(folder / "config.yaml", to_yaml(record.config))
    if dataset.test is not None and record.test_predicted is not None:
        predictions = predictions_csv(dataset.test, record.test_predicted, dataset.layout)
        write_atomically(folder / "predictions.csv", predictions)
    if record.history:
        keys = list({key: None for epoch in record.history for key in epoch})
        epochs = ([epoch.get(key) for key in keys] for epoch in record.history)
        write_atomically(folder / "history.csv", csv_text(keys, epochs))
    if pictures := _pictures(record, mistakes):
        write_arrays(folder / "pictures.npz", pictures)
    report = _report(record, mistakes)
    write_atomically(folder / "report.md", markdown_report(report))
    write_atomically(folder / "report.json", json.dumps(report, indent=2) + "\n")


def _report(record: Record, mistakes: Array) -> Report:
    dataset, layout = record.dataset, record.dataset.layout
    validation = mean_scores(record.folds)
    libraries = [name for name in ("numpy", "numba", "scipy") if name in sys.modules]
    report = {
        "format": FORMAT,
        "task": layout.task,
        "finished": time.time(),
        "data": {
            "name": dataset.name,
            "fingerprint": dataset.fingerprint,
            "test_fingerprint": dataset.test_fingerprint,
            "columns": layout.width,
            "image": layout.image,
            "outputs": output_names(layout),
        },
        "config": to_plain(record.config),
        "train": record.train,
        "validation": validation and validation | {"folds": record.folds},
        "test": _test_scores(record, mistakes),
        "refitted": record.refitted,
        "facts": record.facts,
        "weights": record.weights,
        "notes": list(dict.fromkeys([*dataset.notes, *record.notes])),
        "seconds": record.seconds,
        "versions": {"nnlab": VERSION, "python": platform.python_version()}
        | {name: sys.modules[name].__version__ for name in libraries},
        **record.extra,
    }
    # Strict JSON has neither NumPy's numbers nor NaN.
    text = json.dumps(report, default=lambda number: number.tolist())
    return dict(json.loads(text, parse_constant=lambda _: None))


def _test_scores(record: Record, mistakes: Array) -> Scores | None:
    test, predicted, layout = record.dataset.test, record.test_predicted, record.dataset.layout
    if test is None or predicted is None:
        return None
    scores = detailed_scores(test, predicted, layout)
    if layout.task == "classification":
        names = output_names(layout, test.unseen)
        scores["mistakes"] = [
            {"row": row + 1, "truth": names[test.y[row]], "prediction": names[predicted[row]]}
            for row in mistakes
        ]
    return scores


def _surest_mistakes(record: Record) -> Array:
    """The numbers of the test rows that the model got wrong with the most confidence."""
    test, confidence = record.dataset.test, record.test_confidence
    if test is None or confidence is None:
        return np.empty(0, int)
    wrong = np.flatnonzero(test.y != record.test_predicted)
    return wrong[np.argsort(-confidence[wrong], kind="stable")[:MISTAKES_KEPT]]


def _pictures(record: Record, mistakes: Array) -> dict[str, Any]:
    """The few images that the HTML report shows, so that it needs the run's folder alone."""
    test, image = record.dataset.test, record.dataset.layout.image
    pictures = {}
    if test is not None and image and len(mistakes):
        pictures["mistakes"] = test.x[mistakes].reshape(-1, *image)
    if record.first_layer is not None:
        pictures["first_layer"] = record.first_layer[:UNITS_KEPT]
    return pictures
