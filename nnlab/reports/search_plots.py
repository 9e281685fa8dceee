"""Plots of a search: the score against each key, over a grid, and against time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nnlab.reports import charts
from nnlab.reports.blocks import Block, HeatMap, charted
from nnlab.reports.charts import GREY, Chart, drawing, short
from nnlab.reports.search import (
    FAMILY_KEYS,
    TrialRow,
    families,
    scored_trials,
    short_key,
    swept_text,
)
from nnlab.reports.summary import figure, in_sentence
from nnlab.reports.tables import TextTable, cell_text, in_order, setting_text
from nnlab.scores.registry import METRICS
from nnlab.storage.folder import Report

MOST_LINES = 8
MOST_VALUES_IN_HEAT_MAP = 25
STAR: dict[str, Any] = {"s": 150, "marker": "*", "color": "#facc15", "edgecolors": "black"}

Series = Mapping[str, Sequence[TrialRow]]  # by name; the trials of each come best first


def search_blocks(report: Report) -> Iterator[Block]:
    if not (trials := scored_trials(report)):
        return
    metric = report["sweep"]["metric"]
    if "auto" in report:
        by_time = _score_against_time(_by_family(report, trials), report["auto"]["curve"], metric)
        note = "A mark is a trial, at its end. The lines are the best so far."
        yield from charted("Score against time", [Chart("Score against time", by_time)], note)
        return
    yield from _heat_map(report)
    note = "A mark is a trial's validation score, and the star the best. "
    note += "A line joins the best trials at each value."
    yield from charted("Score against each key", _key_charts(report), note)


def _key_charts(report: Report) -> Iterator[Chart]:
    metric, keys = report["sweep"]["metric"], report["sweep"]["keys"]
    for key in keys:
        trials = [trial for trial in scored_trials(report) if key in trial["values"]]
        if len(_values(trials, key)) < 2:
            continue
        series, by = _by_family(report, trials), None
        others = [other for other in keys if other != key and len(_values(trials, other)) > 1]
        alone = sum(map(bool, series.values())) == 1
        if alone and len(others) == 1 and len(_side(trials, others[0])) <= MOST_LINES:
            by = short_key(others[0])
            series = {
                label: [t for t in trials if cell_text(swept_text(t, others[0])) == label]
                for label in _side(trials, others[0])
            }
        orderly = report["sweep"]["strategy"] == "grid" or len(others) == bool(by)
        draw = _score_against(key, series, by, trials[0], metric, orderly)
        yield Chart(f"{METRICS[metric].title} against {key}", draw)


def _by_family(report: Report, trials: Sequence[TrialRow]) -> Series:
    family = families(report)
    names = sorted(set(family.values()))  # all, so that each has one colour in every chart
    return {name: [trial for trial in trials if family[trial["trial"]] == name] for name in names}


def _values(trials: Sequence[TrialRow], key: str) -> list[Any]:
    return in_order([trial["values"][key] for trial in trials if key in trial["values"]])


def _side(trials: Sequence[TrialRow], key: str) -> list[str]:
    """A key's values as text, with a dash for the trials that it does not apply to."""
    absent = any(key not in trial["values"] for trial in trials)
    return [*map(setting_text, _values(trials, key)), *[cell_text(None)] * absent]


@drawing
def _score_against(
    axes: Axes, key: str, series: Series, by: str | None, best: TrialRow, metric: str, orderly: bool
) -> None:
    values = _values([trial for trials in series.values() for trial in trials], key)
    numbers = [value for value in values if type(value) in (int, float)]  # these come first
    numeric = len(numbers) == len(values)
    labels = list(map(setting_text, values))
    places = dict(zip(labels, values if numeric else range(len(values)), strict=True))
    entries: charts.Entries = []
    for number, (name, trials) in enumerate(series.items()):
        if not trials:
            continue
        x = np.array([places[setting_text(trial["values"][key])] for trial in trials])
        scores = np.array([trial["validation"] for trial in trials])
        tried, leading = np.unique(x, return_index=True)
        # Drawn at random, each value comes once, and a line would show the other keys' noise.
        joined = bool(numbers) and (orderly or len(tried) < len(x) / 1.5)
        style = charts.line_style(number, marker=charts.marker(number), markersize=4)
        [others] = axes.plot(np.delete(x, leading), np.delete(scores, leading), **style)
        others.set(linestyle="", alpha=0.3, markeredgewidth=0)
        if joined and not numeric:  # a word such as `median` has no place on the numbers' line
            words = tried >= len(numbers)
            axes.plot(tried[words], scores[leading[words]], **style)[0].set(linestyle="")
            tried, leading = tried[~words], leading[~words]
        [line] = axes.plot(tried, scores[leading], **style)
        if not joined:
            line.set(linestyle="")
        entries.append((name, line))
    place = places[setting_text(best["values"][key])]
    axes.scatter(place, best["validation"], linewidths=0.6, zorder=3, **STAR)
    if numeric:
        uneven = np.median(values) < 0.4 * values[-1]
        if uneven and charts.spans_magnitudes(np.array(values, float)):
            charts.logarithmic(axes, "x")
        if len(values) <= 6:
            axes.set_xticks(values, list(map(cell_text, values)))
    else:
        crowded = len(labels) * max(map(len, labels)) > 40
        slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(labels)), list(map(short, labels)), **slant)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.set(xlabel=cell_text(key))
    charts.score_axis(axes.yaxis, metric, f"Validation {in_sentence(metric)}")
    if len(entries) > 1 and key not in FAMILY_KEYS:
        charts.legend(axes, entries, by)


@drawing
def _score_against_time(
    axes: Axes, series: Series, curve: list[dict[str, Any]], metric: str
) -> None:
    entries: charts.Entries = []
    for key, name, colour, dashes in (
        ("blend", "blend", "black", "-"),
        ("single", "best single", GREY, "--"),
    ):
        x, y = (np.array([point[each] for point in curve], float) for each in ("seconds", key))
        entries.append((name, axes.step(x, y, dashes, color=colour, where="post", zorder=3)[0]))
    for number, (name, trials) in enumerate(series.items()):
        x, y = (np.array([trial[each] for trial in trials]) for each in ("elapsed", "validation"))
        dots = charts.dots(len(x), color=charts.colour(number), marker=charts.marker(number))
        if trials:
            entries.append((name, axes.scatter(x, y, **dots)))
    # A few poor trials must not flatten the race among the good ones.
    sign = METRICS[metric].sign
    losses = sign * np.array([trial["validation"] for each in series.values() for trial in each])
    best = min(sign * axes.dataLim.intervaly)
    worst = min(losses.max(), best + 4 * (np.median(losses) - best))
    if worst > best:
        room = 0.06 * (worst - best)
        axes.set_ylim(*sorted([sign * (best - room), sign * (worst + room)]))
    axes.set(xlabel="Seconds", xlim=(0, None))
    charts.score_axis(axes.yaxis, metric, f"Validation {in_sentence(metric)}")
    charts.legend(axes, entries)


def _heat_map(report: Report) -> Iterator[Block]:
    """For a grid in which two keys vary, the score of each pair of their values."""
    sweep = report["sweep"]
    sides = {key: _side(sweep["trials"], key) for key in sweep["keys"]}
    sides = {key: labels for key, labels in sides.items() if len(labels) > 1}
    if sweep["strategy"] != "grid" or len(sides) != 2:
        return
    if max(map(len, sides.values())) > MOST_VALUES_IN_HEAT_MAP:
        return
    (down, rows), (across, columns) = sides.items()
    scores = {
        tuple(cell_text(swept_text(trial, key)) for key in sides): trial["validation"]
        for trial in scored_trials(report)
    }
    # Shading by rank keeps the leaders apart, however bad the worst trial is.
    ranks = {value: i for i, value in enumerate(dict.fromkeys(scores.values()))}
    grid = [[scores.get((row, column)) for column in columns] for row in rows]
    table = TextTable(
        [f"{short_key(down)} ↓  {short_key(across)} →", *columns],
        [
            [row, *(figure(sweep["metric"], value) for value in line)]
            for row, line in zip(rows, grid, strict=True)
        ],
        f"{METRICS[sweep['metric']].title} over the grid",
        "Validation scores. Darker is better.",
    )
    places = np.array([[ranks.get(value, len(ranks)) for value in line] for line in grid])
    yield HeatMap(table, (1 - places / len(ranks)) ** 2, (short_key(down), short_key(across)))
