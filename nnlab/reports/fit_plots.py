"""Plots of the model itself: its curve or regions over the data, and the columns that it needs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nnlab.core.arrays import Array
from nnlab.reports import charts
from nnlab.reports.blocks import Block, charted
from nnlab.reports.charts import BLUE, GREY, ORANGE, Chart, Entries, drawing, short
from nnlab.reports.views import Surface
from nnlab.storage.folder import Report

MOST_TARGETS_PLOTTED = 8
MOST_COLUMNS_PLOTTED = 15
MOST_CLASSES_NAMED = 20
INK = "#111827"


def surface_blocks(report: Report, surface: Surface) -> Iterator[Block]:
    names, flat = report["data"]["outputs"], len(surface.columns) == 1
    if report["task"] == "regression":
        title, draw = ("Fitted curve", _curve) if flat else ("Fitted surface", _heights)
        shown = [
            Chart(title + f" of {name}" * (len(names) > 1), draw(surface, i, name))
            for i, name in enumerate(names[:MOST_TARGETS_PLOTTED])
        ]
        note = "" if flat else "The dots are training rows, coloured by their true value."
    elif flat:
        title, note = "Fitted curve", "The ticks below are the training rows of each class."
        note += f" These are the first {MOST_CLASSES_NAMED}." * (len(names) > MOST_CLASSES_NAMED)
        shown = [Chart(title, _probabilities(surface, names))]
    else:
        title, note = "Decision regions", "The marks are training rows."
        shown = [Chart(title, _regions(surface, names))]
    if len(surface.train) < report["train"]["n"]:
        note += f" Only {len(surface.train):,} of the training rows are drawn."
    yield from charted(title, shown, note.strip())


@drawing
def _curve(axes: Axes, surface: Surface, output: int, target: str) -> None:
    train, test = surface.train, surface.test
    x, y, dots = train.x[:, 0], train.y[:, output], charts.dots(len(train))
    entries: Entries = [("train", axes.scatter(x, y, color=BLUE, **dots))]
    if test:
        shown = axes.scatter(test.x[:, 0], test.y[:, output], color=ORANGE, marker="s", **dots)
        entries.append(("test", shown))
    entries += _rings(axes, x, y, surface.support)
    low, high = axes.get_ylim()
    entries.append(("model", axes.plot(surface.grid[0], surface.values[:, output], color=INK)[0]))
    # A polynomial may swing far beyond the data, which must stay in sight.
    bottom, top, room = *axes.get_ylim(), (high - low) / 2
    axes.set(ylim=(max(bottom, low - room), min(top, high + room)), ylabel=short(target))
    _finish(axes, surface, entries)


@drawing
def _probabilities(axes: Axes, surface: Surface, classes: list[str]) -> None:
    entries: Entries = []
    for number, name in enumerate(classes[:MOST_CLASSES_NAMED]):
        [line] = axes.plot(surface.grid[0], surface.values[:, number], **charts.line_style(number))
        x = surface.train.x[surface.train.y == number, 0]
        ticks = charts.dots(len(x), s=30, linewidths=0.8, marker="|")
        axes.scatter(x, np.full(len(x), -0.07 * (number + 1)), color=charts.colour(number), **ticks)
        entries.append((name, line))
    axes.set(ylabel="Probability", yticks=np.linspace(0, 1, 5))
    _finish(axes, surface, entries)


@drawing
def _regions(axes: Axes, surface: Surface, classes: list[str]) -> None:
    (x, y), dots = surface.train.x.T, charts.dots(len(surface.train))
    entries: Entries = []
    for number, name in enumerate(classes):
        colour, inside = charts.colour(number), (surface.values == number).astype(float)
        if inside.any():
            axes.contourf(*surface.grid, inside, [0.5, 1.5], colors=[colour], alpha=0.14)
        if np.ptp(inside):
            axes.contour(*surface.grid, inside, [0.5], colors=INK, linewidths=0.7)
        own = surface.train.y == number
        shown = axes.scatter(x[own], y[own], color=colour, marker=charts.marker(number), **dots)
        if len(classes) <= MOST_CLASSES_NAMED:
            entries.append((name, shown))
    entries += _rings(axes, x, y, surface.support)
    entries += _margins(axes, surface)
    axes.grid(False)
    axes.set(ylabel=short(surface.columns[1]))
    charts.resize(axes, 3.6)
    _finish(axes, surface, entries)


@drawing
def _heights(axes: Axes, surface: Surface, output: int, target: str) -> None:
    (x, y), truth = surface.train.x.T, surface.train.y[:, output]
    levels = MaxNLocator(14).tick_values(truth.min(), truth.max())
    scale = Normalize(levels[0], levels[-1])
    heights = surface.values[..., output]
    filled = axes.contourf(*surface.grid, heights, levels, norm=scale, extend="both")
    dots = charts.dots(len(x), alpha=1, linewidths=0.4, edgecolors="white")
    axes.scatter(x, y, c=truth, norm=scale, **dots)
    axes.figure.colorbar(filled, ax=axes, label=short(target))
    axes.grid(False)
    axes.set(ylabel=short(surface.columns[1]))
    _finish(axes, surface, [])


def _rings(axes: Axes, x: Array, y: Array, support: Array | None) -> Entries:
    if support is None:
        return []
    dots = charts.dots(len(x))
    rings = charts.dots(len(x), s=3.5 * dots["s"], linewidths=0.3 if dots["rasterized"] else 0.7)
    shown = axes.scatter(x[support], y[support], facecolors="none", edgecolors=INK, **rings)
    return [("support vector", shown)]


def _margins(axes: Axes, surface: Surface) -> Entries:
    decision = surface.decision
    if decision is None or not abs(decision).min() < 1 < abs(decision).max():
        return []
    grid = (np.linspace(each[0], each[-1], len(decision)) for each in surface.grid)
    axes.contour(*grid, decision, [-1, 1], colors=GREY, linewidths=0.8, linestyles="--")
    return [("margin", Line2D([], [], color=GREY, linewidth=0.8, linestyle="--"))]


def _finish(axes: Axes, surface: Surface, entries: Entries) -> None:
    axes.set(xlabel=short(surface.columns[0], 36))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if entries:
        charts.legend(axes, entries)


@drawing
def importance(axes: Axes, columns: Sequence[Mapping[str, Any]]) -> None:
    shown = columns[:MOST_COLUMNS_PLOTTED]
    loss, spread = (np.array([each[key] for each in shown], float) for key in ("loss", "spread"))
    axes.barh(range(len(shown)), loss, 0.65, xerr=spread, color=BLUE, error_kw={"elinewidth": 1})
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(shown)), [short(each["column"], 22) for each in shown])
    axes.set(xlabel="Rise in validation loss", ylim=(len(shown) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:,.6g}%")
    axes.tick_params("y", length=0)
    axes.grid(False, axis="y")
    charts.resize(axes, 0.8 + 0.23 * len(shown))
