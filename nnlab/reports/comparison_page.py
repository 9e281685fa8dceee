"""The page of several runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nnlab.reports import charts, comparison, pairs, plots
from nnlab.reports.blocks import Block, Heading, Page, bullets, charted, tabled
from nnlab.reports.charts import BLUE, ORANGE, Chart, drawing, short
from nnlab.reports.entrants import Entrant, entrants
from nnlab.reports.histories import MEASURES, line_of, read_history
from nnlab.reports.summary import figure
from nnlab.reports.tables import TextTable, cell_text, rounded
from nnlab.scores.registry import METRICS

MOST_CURVES = 20


def comparison_page(folders: Sequence[Path]) -> Page:
    runs = entrants(folders)
    sets = cell_text(", ".join(dict.fromkeys(run.report["data"]["name"] for run in runs)))
    tests, settings = pairs.pairs_table(runs), comparison.settings_table(runs)
    notes = [comparison.UNTESTED] * (not tests) + [comparison.SAME_SETTINGS] * (not settings)
    blocks = [
        *score_blocks(runs),
        *charted("Learning curves", overlaid_curves(runs)),
        *tabled(settings, "wide"),
        *tabled(tests, "wide"),
        *tabled(comparison.all_scores_table(runs), "wide"),
        *bullets("Notes", notes),
        *bullets("Folders", [f"{run.name}: {run.folder.resolve().name}" for run in runs]),
    ]
    return Page(
        f"{len(runs)} runs on {sets}",
        "Choose among them by validation: the best of many test scores is partly luck.",
        blocks,
        verdict=" ".join(pairs.verdict(*runs)).strip() if len(runs) == 2 else "",
    )


def score_blocks(runs: Sequence[Entrant], title: str = "") -> Iterator[Block]:
    """A table and a chart for the runs of each data set and main score."""
    groups: dict[tuple[str, str], list[Entrant]] = {}
    for run in runs:
        groups.setdefault((run.report["data"]["name"], run.metric), []).append(run)
    for (data, metric), group in groups.items():
        about = title or f"{METRICS[metric].title} on {cell_text(data)}"
        yield from tabled(_scores_table(group, metric, about), "half")
        note = "A bar is the 95% interval of a test score."
        yield from charted("Side by side", [Chart(about, _intervals(group, metric))], note)
        yield Heading()


def _validation(run: Entrant) -> float | None:
    score: float | None = (run.report["validation"] or {}).get(run.metric)
    return score


def _scores_table(runs: Sequence[Entrant], metric: str, title: str) -> TextTable:
    rows = [
        [
            run.name,
            figure(metric, _validation(run)),
            *(figure(metric, score) for score in run.estimate or [None] * 3),
            rounded(sum(run.report["seconds"].values()), ".1f"),
        ]
        for run in runs
    ]
    note = "Low and high are the ends of the test score's 95% interval."
    if any((run.report["test"] or {}).get("copies") for run in runs):
        note += " Test rows that are not new are left out."
    header = ["Run", "Validation", "Test", "Low", "High", "Seconds"]
    return TextTable(header, rows, title, note, minor=["Seconds"])


@drawing
def _intervals(axes: Axes, runs: Sequence[Entrant], metric: str) -> None:
    places = np.arange(len(runs))
    test, low, high = np.array([run.estimate or [np.nan] * 3 for run in runs]).T
    validation = np.array(list(map(_validation, runs)), float)
    axes.hlines(places, low, high, color=BLUE, linewidth=1.6)
    entries: charts.Entries = []
    if not np.isnan(test).all():
        entries.append(("test", axes.plot(test, places, "o", color=BLUE, markersize=5)[0]))
    if not np.isnan(validation).all():
        hollow = axes.plot(validation, places + 0.22, "D", color=ORANGE, mfc="white", markersize=4)
        entries.append(("validation", hollow[0]))
    axes.set_yticks(places, [short(run.name, 22) for run in runs])
    axes.set_ylim(len(runs) - 0.4, -0.5)
    axes.tick_params("y", length=0)
    axes.grid(False, axis="y")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    charts.score_axis(axes.xaxis, metric)
    charts.resize(axes, 0.8 + 0.3 * len(runs))
    if entries:
        charts.legend(axes, entries)


def overlaid_curves(runs: Sequence[Entrant]) -> Iterator[Chart]:
    """A run has the same line in every chart."""
    histories = {run.name: read_history(run.folder) for run in runs}
    histories = dict([item for item in histories.items() if item[1]][:MOST_CURVES])
    for measure, name in reversed(MEASURES.items()):
        for part, word in (("validation", "Validation"), ("train", "Training")):
            key, label = f"{part}_{measure}", f"{word} {name.lower()}"
            if any(key in history for history in histories.values()):
                lines = {run: line_of(history, key) for run, history in histories.items()}
                yield Chart(f"{label} by epoch", plots.curves(lines, measure, label))
