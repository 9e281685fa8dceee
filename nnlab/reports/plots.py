"""Plots of how a model learnt, and of its predictions."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nnlab.core.arrays import Array
from nnlab.reports import charts
from nnlab.reports.charts import BLUE, CHANCE, GREY, MOST_POINTS_AS_SHAPES, drawing, short
from nnlab.scores.registry import METRICS

Counts = Mapping[str, tuple[Array, Array]]  # by class: true and false positives at each threshold
Lines = Mapping[str, tuple[Array, Array]]  # by name: x and y


@drawing
def curves(axes: Axes, lines: Lines, measure: str, label: str, best: int | None = None) -> None:
    """A `measure` by epoch: the loss, the learning rate or a metric.

    A line without points keeps its style from the others, so that styles agree between charts.
    """
    entries: charts.Entries = []
    for number, (name, (epochs, values)) in enumerate(lines.items()):
        if len(values):
            style = charts.line_style(number, marker="." if len(epochs) < 30 else "")
            entries.append((name, axes.plot(epochs, values, **style)[0]))
    if best:
        entries.append(("best epoch", axes.axvline(best, **CHANCE)))
    axes.set(xlabel="Epoch", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    if measure in METRICS:
        charts.score_axis(axes.yaxis, measure, label)
    elif measure == "loss" and charts.spans_magnitudes(np.hstack([y for _, y in lines.values()])):
        charts.logarithmic(axes, "y")
    if any(lines):
        charts.legend(axes, entries)


@drawing
def predicted_against_true(axes: Axes, truth: Array, predicted: Array, target: str) -> None:
    _points(axes, truth, predicted)
    ends = [min(truth.min(), predicted.min()), max(truth.max(), predicted.max())]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.set(xlabel=f"True {short(target)}", ylabel=f"Predicted {short(target)}")


@drawing
def residuals(axes: Axes, truth: Array, predicted: Array, target: str) -> None:
    _points(axes, predicted, truth - predicted)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set(xlabel=f"Predicted {short(target)}", ylabel="Residual (true − predicted)")


@drawing
def roc(axes: Axes, counts: Counts) -> None:
    lines = {
        name: (np.append(0, alarms / alarms[-1]), np.append(0, hits / hits[-1]))
        for name, (hits, alarms) in counts.items()
    }
    axes.plot([0, 1], [0, 1], **CHANCE)
    _class_curves(axes, lines, "default")
    axes.set(xlabel="False positive rate", ylabel="True positive rate (recall)")


@drawing
def precision_recall(axes: Axes, counts: Counts) -> None:
    lines = {}
    for name, (hits, alarms) in counts.items():
        precision = hits / (hits + alarms)
        lines[name] = np.append(0, hits / hits[-1]), np.append(precision[0], precision)
    if len(counts) == 1:
        axes.axhline(precision[-1], **CHANCE)
    _class_curves(axes, lines, "steps-pre")
    axes.set(xlabel="Recall", ylabel="Precision")


@drawing
def reliability(axes: Axes, came_true: Array, probability: Array, name: str | None) -> None:
    """Rows in bins of like size, for the probability of one class or else of the likeliest."""
    count = min(max(len(probability) // 25, 3), 10, len(probability))
    # Equal probabilities share a bin. Parted by the rows' order, they would look miscalibrated.
    numbers = np.searchsorted(np.sort(probability), probability) * count // len(probability)
    bins = [numbers == number for number in np.unique(numbers)]
    said, seen = (
        np.array([each[rows].mean() for rows in bins]) for each in (probability, came_true)
    )
    ends = [min(said.min(), seen.min()), max(said.max(), seen.max())]
    axes.plot(ends, ends, **CHANCE)
    axes.plot(said, seen, color=BLUE, marker="o", markersize=4)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    about = "the likeliest class" if name is None else short(name)
    axes.set(xlabel=f"Probability of {about}", ylabel="Share that came true")


def _class_curves(axes: Axes, lines: Lines, drawn: str) -> None:
    entries: charts.Entries = []
    for number, (name, (x, y)) in enumerate(lines.items()):
        kept = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS_AS_SHAPES)).round().astype(int)
        [line] = axes.plot(x[kept], y[kept], drawstyle=drawn, **charts.line_style(number))
        entries.append((name, line))
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    charts.legend(axes, entries)


def _points(axes: Axes, x: Array, y: Array) -> None:
    axes.scatter(x, y, color=BLUE, **charts.dots(len(x)))
    axes.xaxis.set_major_locator(MaxNLocator(5))
