"""The page of one run, made from its folder alone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nnlab.reports import fit_plots, plots, search, sections, summary
from nnlab.reports.blocks import (
    Block,
    Card,
    Charted,
    Gallery,
    Heading,
    HeatMap,
    Page,
    Verbatim,
    bullets,
    charted,
    eight_bit,
    tabled,
)
from nnlab.reports.charts import Chart
from nnlab.reports.histories import curves_note, learning_curves
from nnlab.reports.search_plots import search_blocks
from nnlab.reports.views import Views
from nnlab.scores.metrics import hits_and_alarms
from nnlab.storage.archives import read_optional_arrays
from nnlab.storage.folder import Report, read_report
from nnlab.storage.predictions import read_predictions

MOST_CLASSES_PLOTTED = 10
MOST_ROWS = 1000  # of a table


def run_page(folder: Path, views: Views | None = None) -> Page:
    report = read_report(folder)
    return Page(
        sections.title(report),
        sections.subtitle(report),
        list(_blocks(folder, report, views or Views())),
        list(_cards(report)),
        summary.headline(report) or "",
        doubtful=report.get("headline", {}).get("verdict") != "better",
        footer=folder.resolve().name,
    )


def _blocks(folder: Path, report: Report, views: Views) -> Iterator[Block]:
    yield from bullets("Hints", sections.hints(report))
    yield from bullets("Search", search.auto_sentences(report))
    if "auto" not in report:
        yield from tabled(search.leaderboard(report, MOST_ROWS))
    yield from tabled(search.families_table(report), "half")
    yield from tabled(search.blend_table(report), "half")
    yield from search_blocks(report)
    if views.surface:
        yield from fit_plots.surface_blocks(report, views.surface)
    if importance := report.get("importance") or views.importance:
        title, note = "Which columns matter", f"{sections.IMPORTANCE} {views.importance_note}"
        table = sections.importance_table(importance, len(importance))
        yield Charted(title, [Chart(title, fit_plots.importance(importance))], note.strip(), table)
    yield from charted(
        "Learning curves", learning_curves(folder, report), curves_note(folder, report)
    )
    yield from charted("Predictions for the test set", _regression_charts(folder, report))
    yield Heading()
    yield from _confusion(report)
    yield from tabled(sections.breakdown_table(report["test"]), "slim")
    yield from charted(
        "Probabilities",
        _probability_charts(folder, report),
        f"For the {'test' if report['test'] else 'validation'} rows. Each curve is one class "
        "against the rest, for up to ten classes. Probabilities that mean what they say lie on the "
        "last plot's diagonal.",
    )
    yield from _images(folder, report)
    yield from tabled(sections.weights_table(report, MOST_ROWS))
    yield from tabled(summary.run_scores_table(report), "slim")
    if "auto" in report:
        yield from tabled(search.leaderboard(report, MOST_ROWS), "wide")
    yield from bullets("Notes", report["notes"])
    yield Heading()
    yield from tabled(sections.details_table(report), "half")
    if (config := folder / "config.yaml").exists():
        yield Verbatim("Config", config.read_text("utf-8", "replace"))


def _cards(report: Report) -> Iterator[Card]:
    """The main score of each set, the test set's first."""
    metric, test = summary.main_metric(report), report["test"] or {}
    name = summary.in_sentence(metric)
    cards = {
        f"test {name}, new rows": test.get("without_copies"),
        f"test {name}": test,
        f"baseline {name}": report.get("baseline"),
        f"validation {name}": report["validation"],
        f"train {name}": report["train"],
    }
    shown = [(title, scores) for title, scores in cards.items() if scores]
    main = next(title for title, scores in shown if "answer" not in scores)
    for title, scores in shown:
        detail = f"always {scores['answer']}" if "answer" in scores else f"{scores['n']:,} rows"
        if "interval" in scores and metric == "accuracy":
            detail += f"; 95% interval {summary.interval_text(scores)}"
        yield Card(title, summary.figure(metric, scores[metric]), detail, title == main)


def _probability_charts(folder: Path, report: Report) -> Iterator[Chart]:
    outputs = read_optional_arrays(folder / "outputs.npz")
    part = "test" if report["test"] else "validation"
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
        yield Chart("ROC curve", plots.roc(counts))
        yield Chart("Precision against recall", plots.precision_recall(counts))
    yield Chart("Reliability", plots.reliability(*sureness))


def _regression_charts(folder: Path, report: Report) -> Iterator[Chart]:
    if report["task"] != "regression" or not report["test"]:
        return
    predicted, truth = read_predictions(folder, "regression", report["test"]["n"])
    for i, target in enumerate(report["data"]["outputs"][: fit_plots.MOST_TARGETS_PLOTTED]):
        given = truth[:, i], predicted[:, i], target
        yield Chart(f"Predicted against true {target}", plots.predicted_against_true(*given))
        yield Chart(f"Residuals of {target}", plots.residuals(*given))


def _confusion(report: Report) -> Iterator[Block]:
    if table := sections.confusion_table(report["test"]):
        counts = np.array(report["test"]["confusion"])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # The root lets rare confusions show.
        yield HeatMap(table, np.sqrt(shares), ("True", "Predicted"), confusion=True)


def _images(folder: Path, report: Report) -> Iterator[Block]:
    pictures = read_optional_arrays(folder / "pictures.npz")
    if "mistakes" in pictures:
        mistakes = report["test"]["mistakes"]
        yield Gallery(
            "Most confident mistakes",
            "Under each test image: its true class, then the prediction.",
            list(map(eight_bit, pictures["mistakes"])),
            list(map(sections.mistake_source, mistakes)),
            [(mistake["truth"], mistake["prediction"]) for mistake in mistakes],
        )
    else:
        yield from tabled(sections.mistakes_table(report), "slim", in_sight=8)
    if units := [eight_bit(unit, signed=True) for unit in pictures.get("first_layer", ())]:
        yield Gallery(
            "First-layer weights",
            f"One image for each of the first {len(units)} units. Middle grey is zero.",
            units,
            [f"Unit {number}" for number in range(1, len(units) + 1)],
        )
