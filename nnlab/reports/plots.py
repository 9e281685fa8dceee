"""The HTML report's plots and images, each as a data address for an <img>."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter
from PIL import Image

from nnlab.core.arrays import Array
from nnlab.reports.tables import cell_text, setting_text

Given = ParamSpec("Given")
Counts = Mapping[str, tuple[Array, Array]]  # by class: true and false positives at each threshold

BLUE, ORANGE, GREY = "#2563eb", "#ea580c", "#6b7280"
CHANCE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": ":"}
STYLE: dict[str, Any] = {
    "figure.figsize": (4.4, 3.1),
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser draws the text, so every script has its glyphs
    "svg.hashsalt": "nnlab",  # the same run gives the same file
    "text.parse_math": False,  # a name such as $x^$ is text, not TeX
}
MOST_POINTS_AS_SHAPES = 1000  # more are drawn as a bitmap, to keep the file small


def plot(draw: Callable[Concatenate[Axes, Given], None]) -> Callable[Given, str]:
    """Turn a function that draws on axes into one that returns the finished picture."""

    @wraps(draw)
    def picture(*args: Given.args, **kwargs: Given.kwargs) -> str:
        svg = io.BytesIO()
        with style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure()
            draw(figure.add_subplot(), *args, **kwargs)
            figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
        return _address("image/svg+xml", svg)

    return picture


@plot
def curves(
    axes: Axes, epochs: Array, lines: Mapping[str, Array], name: str, best: int | None
) -> None:
    for part, values in lines.items():
        color = ORANGE if part == "validation" else BLUE
        axes.plot(epochs, values, color=color, label=part, marker="." if len(epochs) < 30 else "")
    if best:
        axes.axvline(best, color=GREY, linestyle=":", label="best epoch")
    axes.set(xlabel="Epoch", ylabel=name)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if name == "Accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif _spans_magnitudes(np.concatenate(list(lines.values()))) and name == "Loss":
        _logarithmic(axes, "y")
    if any(lines):
        axes.legend()


@plot
def predicted_against_true(axes: Axes, truth: Array, predicted: Array, target: str) -> None:
    _points(axes, truth, predicted)
    ends = [min(truth.min(), predicted.min()), max(truth.max(), predicted.max())]
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.set(xlabel=f"True {_short(target)}", ylabel=f"Predicted {_short(target)}")


@plot
def residuals(axes: Axes, truth: Array, predicted: Array, target: str) -> None:
    _points(axes, predicted, truth - predicted)
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set(xlabel=f"Predicted {_short(target)}", ylabel="Residual (true − predicted)")


@plot
def roc(axes: Axes, counts: Counts) -> None:
    lines = {
        name: (np.append(0, alarms / alarms[-1]), np.append(0, hits / hits[-1]))
        for name, (hits, alarms) in counts.items()
    }
    axes.plot([0, 1], [0, 1], **CHANCE)
    _class_curves(axes, lines, "default")
    axes.set(xlabel="False positive rate", ylabel="True positive rate (recall)")


@plot
def precision_recall(axes: Axes, counts: Counts) -> None:
    lines = {}
    for name, (hits, alarms) in counts.items():
        precision = hits / (hits + alarms)
        lines[name] = np.append(0, hits / hits[-1]), np.append(precision[0], precision)
    if len(counts) == 1:
        axes.axhline(precision[-1], **CHANCE)
    _class_curves(axes, lines, "steps-pre")
    axes.set(xlabel="Recall", ylabel="Precision")


@plot
def reliability(axes: Axes, came_true: Array, probability: Array, name: str | None) -> None:
    """Rows in bins of equal size, for the probability of one class or else of the likeliest."""
    bins = np.array_split(np.argsort(probability), min(max(len(probability) // 25, 1), 10))
    said, seen = (
        np.array([each[rows].mean() for rows in bins]) for each in (probability, came_true)
    )
    ends = [min(said.min(), seen.min()), max(said.max(), seen.max())]
    axes.plot(ends, ends, **CHANCE)
    axes.plot(said, seen, color=BLUE, marker="o", markersize=4)
    about = "the likeliest class" if name is None else _short(name)
    axes.set(xlabel=f"Probability of {about}", ylabel="Share that came true")


@plot
def score_against(
    axes: Axes, key: str, values: list[Any], scores: list[float], name: str, share: bool
) -> None:
    """Each trial's score against its value of one key. The trials come best first."""
    if all(type(value) in (int, float) for value in values):
        x = np.array(values, float)
        ticks = sorted(set(values))
        if _spans_magnitudes(x) and np.median(ticks) < 0.4 * ticks[-1]:  # not evenly spread
            _logarithmic(axes, "x")
        if len(ticks) <= 6:
            axes.set_xticks(ticks, [cell_text(tick) for tick in ticks])
    else:
        labels = [setting_text(value) for value in in_order(values)]
        x = np.array([labels.index(setting_text(value)) for value in values])
        crowded = len(labels) * max(map(len, labels)) > 40
        slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(labels)), list(map(_short, labels)), **slant)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.scatter(x, scores, s=18, color=BLUE, alpha=0.5, linewidths=0)
    axes.scatter(x[0], scores[0], s=110, color=ORANGE, marker="*", linewidths=0)
    axes.set(xlabel=cell_text(key), ylabel=name)
    if share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def in_order(values: list[Any]) -> list[Any]:
    """The distinct values of a setting: numbers ascending, then the rest from the shortest."""
    distinct = {setting_text(value): value for value in values}
    numbers = sorted(value for value in distinct.values() if type(value) in (int, float))
    others = [text for text, value in distinct.items() if type(value) not in (int, float)]
    return numbers + [distinct[text] for text in sorted(others, key=lambda text: (len(text), text))]


def image(pixels: Array, *, signed: bool = False) -> str:
    """A (channels, height, width) array as a PNG. With `signed`, zero is the middle grey."""
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(float))
        low, high = (
            (-abs(values).max(), abs(values).max()) if signed else (values.min(), values.max())
        )
        pixels = np.rint((values - low) / ((high - low) or 1) * 255).astype(np.uint8)
    png = io.BytesIO()
    Image.fromarray(np.moveaxis(pixels, 0, -1) if len(pixels) == 3 else pixels[0]).save(png, "png")
    return _address("image/png", png)


def _class_curves(axes: Axes, lines: Mapping[str, tuple[Array, Array]], drawn: str) -> None:
    handles = []
    for x, y in lines.values():
        kept = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS_AS_SHAPES)).round().astype(int)
        color = BLUE if len(lines) == 1 else None
        handles += axes.plot(x[kept], y[kept], color=color, drawstyle=drawn, linewidth=1.3)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    names = list(map(_short, lines))  # given apart, or a name that starts with _ would be hidden
    axes.legend(handles, names, fontsize="small", ncols=1 + (len(lines) > 5), handlelength=1)


def _points(axes: Axes, x: Array, y: Array) -> None:
    many = len(x) > MOST_POINTS_AS_SHAPES
    size, alpha = (4, 0.25) if many else (16, 0.6)
    axes.scatter(x, y, s=size, color=BLUE, alpha=alpha, linewidths=0, rasterized=many)
    axes.xaxis.set_major_locator(MaxNLocator(5))


def _spans_magnitudes(values: Array) -> bool:
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() >= 10 * values.min())


def _logarithmic(axes: Axes, which: str) -> None:
    """Matplotlib's own labels for a logarithmic axis are TeX, which is switched off."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _short(text: str) -> str:
    text = cell_text(text)
    return text if len(text) <= 26 else text[:25] + "…"


def _address(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
