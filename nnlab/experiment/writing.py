"""Writing a finished run's folder."""

import json
import platform
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.config.dumping import to_plain, to_yaml
from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset
from nnlab.core.version import VERSION
from nnlab.experiment.record import RunRecord
from nnlab.experiment.sample import write_sample
from nnlab.reports.markdown import markdown_report
from nnlab.scores.details import baseline_scores, detailed_scores, headline, output_names
from nnlab.scores.metrics import score
from nnlab.scores.scored import Scored
from nnlab.storage.archives import write_arrays
from nnlab.storage.csv_text import csv_text
from nnlab.storage.folder import (
    FORMAT,
    HISTORY_FILE,
    VALIDATION_HISTORY_FILE,
    Report,
    write_atomically,
)
from nnlab.storage.predictions import predictions_csv

MISTAKES_KEPT = 24
UNITS_KEPT = 48


def write_run(folder: Path, record: RunRecord) -> None:
    """report.json comes last, so that a folder which has it has everything."""
    dataset = record.dataset
    mistakes, new = _surest_mistakes(record), dataset.new_test_rows
    write_arrays(folder / "model.npz", record.model)
    write_atomically(folder / "config.yaml", to_yaml(record.config, folder))
    if dataset.test is not None and record.test is not None:
        predictions = predictions_csv(
            dataset.test, record.test.y, dataset.layout, dataset.source_unit
        )
        write_atomically(folder / "predictions.csv", predictions)
    if record.history:
        write_history(folder, record.history)
    if record.validation_history:
        write_history(folder, record.validation_history, VALIDATION_HISTORY_FILE)
    write_sample(folder, record)
    if pictures := _pictures(record, mistakes):
        write_arrays(folder / "pictures.npz", pictures)
    if outputs := _outputs(record, new):
        write_arrays(folder / "outputs.npz", outputs)
    report = _report(record, mistakes, new)
    write_atomically(folder / "report.md", markdown_report(report))
    write_atomically(folder / "report.json", json.dumps(report, indent=2) + "\n")


def write_history(
    folder: Path, history: Sequence[dict[str, float]], name: str = HISTORY_FILE
) -> None:
    keys = list({key: None for epoch in history for key in epoch})
    epochs = ([epoch.get(key) for key in keys] for epoch in history)
    write_atomically(folder / name, csv_text(keys, epochs))


def _report(record: RunRecord, mistakes: Array, new: Array) -> Report:
    dataset, layout = record.dataset, record.dataset.layout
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
            "group": layout.group or None,
        },
        "config": to_plain(record.config),
        **_scores(record, mistakes, new),
        "refitted": record.refitted,
        "facts": record.facts | ({"threshold": record.rule.cut} if record.rule.threshold else {}),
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


def _scores(record: RunRecord, mistakes: Array, new: Array) -> dict[str, Any]:
    """The scores of each set, and of the baseline. The headline is of the most telling set."""
    dataset, baseline, validation = record.dataset, record.rule.baseline, record.validation
    assert baseline is not None
    names = output_names(dataset.layout, dataset.test.unseen if dataset.test else ())
    scores: dict[str, Any] = {"train": score(record.train), "validation": None, "test": None}
    judged, part = record.train, "train"
    if validation:
        scores["validation"] = validation.pool.scores(validation.scored)
        judged, part = validation.scored, "validation"
    scores["baseline"] = baseline_scores(record.test or judged, baseline, names)
    if record.test and dataset.test:
        scores["test"] = test = detailed_scores(record.test, names)
        if record.test.are_classes:
            test["mistakes"] = [_mistake(row, record.test, dataset, names) for row in mistakes]
        if new.any():
            judged, part = record.test.take(new), "test"
        if not new.all():
            test["copies"] = int(np.count_nonzero(~new))
            test["without_copies"] = score(judged) if new.any() else None
    return scores | {"headline": {"set": part, **headline(judged, baseline)}}


def _mistake(row: int, test: Scored, dataset: Dataset, names: list[str]) -> dict[str, Any]:
    mistake = {"row": row + 1, "truth": names[test.truth[row]], "prediction": names[test.y[row]]}
    if dataset.test and dataset.test.sources is not None:
        place, unit = dataset.test.sources[row], dataset.source_unit
        mistake["source"] = str(place) if unit == "file" else f"{unit} {place}"
    return mistake


def _surest_mistakes(record: RunRecord) -> Array:
    """The numbers of the test rows that the model got wrong with the most confidence."""
    test = record.test
    if test is None or not test.are_classes:
        return np.empty(0, int)
    wrong = np.flatnonzero(test.truth != test.y)
    if test.probabilities is not None:
        wrong = wrong[np.argsort(-test.probabilities[wrong, test.y[wrong]], kind="stable")]
    return wrong[:MISTAKES_KEPT]


def _outputs(record: RunRecord, new: Array) -> dict[str, Array]:
    """What the model said of the rows that it did not train on."""
    arrays, sets = {}, {"test": record.test}
    if record.validation:
        pool, sets["validation"] = record.validation
        arrays = {"validation.rows": pool.rows, "validation.edges": pool.edges}
    if record.test:
        arrays["test.new"] = new
        if record.test.groups is not None:
            arrays["test.groups"] = record.test.group_index()
    for name, scored in sets.items():
        if scored:
            arrays |= {f"{name}.truth": scored.truth, f"{name}.prediction": scored.y}
        if scored and scored.probabilities is not None:
            arrays[f"{name}.probabilities"] = scored.probabilities
            arrays["rare"] = np.array(scored.rare)
    return arrays


def _pictures(record: RunRecord, mistakes: Array) -> dict[str, Any]:
    """The few images that the HTML report shows, so that it needs the run's folder alone."""
    test, image = record.dataset.test, record.dataset.layout.image
    pictures = {}
    if test is not None and image and len(mistakes):
        pictures["mistakes"] = test.x[mistakes].reshape(-1, *image)
    if record.first_layer is not None:
        pictures["first_layer"] = record.first_layer[:UNITS_KEPT]
    return pictures
