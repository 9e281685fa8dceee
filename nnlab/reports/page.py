"""report.html: one page with everything in it, made from a run's folder alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from nnlab.reports import plots, sections, summary
from nnlab.reports.tables import TextTable, cell_text, numeric_columns, setting_text
from nnlab.scores.metrics import hits_and_alarms
from nnlab.scores.registry import METRICS
from nnlab.storage.archives import read_arrays
from nnlab.storage.folder import Report, read_report
from nnlab.storage.predictions import read_columns, read_predictions

CURVES = {
    "loss": "Loss",
    **{key: metric.title for key, metric in METRICS.items()},
    "learning_rate": "Learning rate",
}
MOST_TARGETS_PLOTTED = 8
MOST_CLASSES_PLOTTED = 10
MOST_VALUES_IN_HEAT_MAP = 25


class Picture(NamedTuple):
    source: str
    caption: str


class HeatMap(NamedTuple):
    table: TextTable
    shades: list[list[float]]  # for each cell after the first column, 0 to 1


def html_report(folder: Path) -> str:
    report = read_report(folder)
    file, config = folder / "pictures.npz", folder / "config.yaml"
    pictures = read_arrays(file) if file.exists() else {}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nnlab.reports", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"numeric_columns": numeric_columns, "text": cell_text}
    return environment.get_template("page.html").render(
        name=folder.resolve().name,
        report=report,
        sections=sections,
        summary=summary,
        probability_plots=list(_probability_plots(folder, report)),
        headlines=list(_headlines(report)),
        heat_map=_sweep_heat_map(report),
        sweep_plots=list(_sweep_plots(report)),
        curves=list(_learning_curves(folder, report)),
        regression_plots=list(_regression_plots(folder, report)),
        confusion=_confusion(report),
        mistakes=[plots.image(pixels) for pixels in pictures.get("mistakes", ())],
        units=[plots.image(unit, signed=True) for unit in pictures.get("first_layer", ())],
        config=config.read_text("utf-8", "replace") if config.exists() else "",
    )


def _headlines(report: Report) -> Iterator[tuple[str, str, str]]:
    """The main score of each set, the test set's first: its name, figure and small print."""
    metric, test = summary.main_metric(report), report["test"] or {}
    name = summary.in_sentence(metric)
    cards = {
        f"test {name}, new rows": test.get("without_copies"),
        f"test {name}": test,
        f"baseline {name}": report.get("baseline"),
        f"validation {name}": report["validation"],
        f"train {name}": report["train"],
    }
    for title, scores in cards.items():
        if scores:
            detail = f"always {scores['answer']}" if "answer" in scores else f"{scores['n']:,} rows"
            if "interval" in scores and metric == "accuracy":
                detail += f"; 95% interval {summary.interval_text(scores)}"
            yield title, summary.figure(metric, scores[metric]), detail


def _probability_plots(folder: Path, report: Report) -> Iterator[Picture]:
    file, part = folder / "outputs.npz", "test" if report["test"] else "validation"
    outputs = read_arrays(file) if file.exists() else {}
    if f"{part}.probabilities" not in outputs:
        return
    truth, probabilities = outputs[f"{part}.truth"], outputs[f"{part}.probabilities"]
    names = report["data"]["outputs"]
    if len(names) == 2:
        shown = [int(outputs["rare"])]
        sureness = truth == shown[0], probabilities[:, shown[0]], names[shown[0]]
    else:
        shown = list(range(min(len(names), MOST_CLASSES_PLOTTED)))
        sureness = truth == probabilities.argmax(axis=1), probabilities.max(axis=1), None
    counts = {
        names[label]: hits_and_alarms(truth == label, probabilities[:, label])
        for label in shown
        if 0 < np.count_nonzero(truth == label) < len(truth)
    }
    if counts:
        yield Picture(plots.roc(counts), "ROC curve")
        yield Picture(plots.precision_recall(counts), "Precision against recall")
    yield Picture(plots.reliability(*sureness), "Reliability")


def _learning_curves(folder: Path, report: Report) -> Iterator[Picture]:
    if not (folder / "history.csv").exists():
        return
    header, cells = read_columns(folder / "history.csv", float)
    history = dict(zip(header, cells.T, strict=True))
    for measure, name in CURVES.items():
        columns = {"train": f"train_{measure}", "validation": f"validation_{measure}", "": measure}
        lines = {part: history[key] for part, key in columns.items() if key in history}
        if lines and not (measure == "learning_rate" and np.ptp(lines[""]) == 0):
            best = report["facts"].get("best_epoch")
            yield Picture(plots.curves(history["epoch"], lines, name, best), f"{name} by epoch")


def _regression_plots(folder: Path, report: Report) -> Iterator[Picture]:
    if report["task"] != "regression" or not report["test"]:
        return
    predicted, truth = read_predictions(folder, "regression", report["test"]["n"])
    for i, target in enumerate(report["data"]["outputs"][:MOST_TARGETS_PLOTTED]):
        given = truth[:, i], predicted[:, i], target
        yield Picture(plots.predicted_against_true(*given), f"Predicted against true {target}")
        yield Picture(plots.residuals(*given), f"Residuals of {target}")


def _confusion(report: Report) -> HeatMap | None:
    table = sections.confusion_table(report["test"])
    if table is None:
        return None
    counts = np.array(report["test"]["confusion"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return HeatMap(table, np.sqrt(shares).tolist())  # the root lets rare confusions show


def _ranked_trials(report: Report) -> list[dict[str, Any]]:
    trials = report["sweep"]["trials"] if "sweep" in report else []
    return [trial for trial in trials if trial["validation"] is not None]


def _sweep_plots(report: Report) -> Iterator[Picture]:
    trials = _ranked_trials(report)
    for key in report["sweep"]["keys"] if trials else ():
        metric = report["sweep"]["metric"]
        having = [trial for trial in trials if key in trial["values"]]
        values = [trial["values"][key] for trial in having]
        if len(plots.in_order(values)) > 1:
            name, share = METRICS[metric].title, METRICS[metric].style.endswith("%")
            scores = [trial["validation"] for trial in having]
            source = plots.score_against(key, values, scores, name, share)
            yield Picture(source, f"{name} against {key}")


def _sweep_heat_map(report: Report) -> HeatMap | None:
    """For a grid in which two keys vary, the score of each pair of their values."""
    trials = _ranked_trials(report)
    if not trials or report["sweep"]["strategy"] != "grid":
        return None
    metric = report["sweep"]["metric"]
    sides = {key: _side(report["sweep"]["trials"], key) for key in report["sweep"]["keys"]}
    sides = {key: labels for key, labels in sides.items() if len(labels) > 1}
    if len(sides) != 2 or max(map(len, sides.values())) > MOST_VALUES_IN_HEAT_MAP:
        return None
    (down, rows), (across, columns) = sides.items()
    scores = {
        (sections.swept_text(trial, down), sections.swept_text(trial, across)): trial["validation"]
        for trial in trials
    }
    # Shading by rank keeps the leaders apart, however bad the worst trial is.
    ranks = {value: i for i, value in enumerate(dict.fromkeys(scores.values()))}
    grid = [[scores.get((row, column)) for column in columns] for row in rows]
    table = TextTable(
        [f"{sections.short_key(down)} ↓  {sections.short_key(across)} →", *columns],
        [
            [row, *(summary.figure(metric, value) for value in line)]
            for row, line in zip(rows, grid, strict=True)
        ],
        f"{METRICS[metric].title} over the grid",
        "Validation scores. Darker is better.",
    )
    shades = [
        [(1 - ranks.get(value, len(ranks)) / len(ranks)) ** 2 for value in line] for line in grid
    ]
    return HeatMap(table, shades)


def _side(trials: list[dict[str, Any]], key: str) -> list[str]:
    values = [trial["values"][key] for trial in trials if key in trial["values"]]
    absent = [cell_text(None)] if len(values) < len(trials) else []
    return [*map(setting_text, plots.in_order(values)), *absent]
