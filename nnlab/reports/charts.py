"""How every figure is styled and made, on a page, in a file or in a notebook."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, Concatenate, NamedTuple

import numpy as np
from matplotlib import font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from nnlab.core.arrays import Array
from nnlab.reports.tables import cell_text
from nnlab.scores.registry import METRICS

Drawing = Callable[[Axes], None]
Entries = list[tuple[str, Artist]]  # of a legend

BLUE, ORANGE, GREY = "#2563eb", "#ea580c", "#6b7280"
COLOURS = [BLUE, ORANGE, "#059669", "#9333ea", "#ca8a04", "#db2777", "#0891b2", "#78350f"]
COLOURS += ["#84cc16", "#475569"]
# So that series stay apart in black and white
DASHES: list[Any] = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (7, 2)), (0, (2, 1))]
MARKERS = "os^Dv<>Pph"
CHANCE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": ":"}
WIDTH, HEIGHT = 4.4, 3.1  # inches: the type is still 7 points at half a page's width
MOST_POINTS_AS_SHAPES = 1000  # more are drawn as a bitmap, to keep the file small
STYLE: dict[str, Any] = {
    "figure.figsize": (WIDTH, HEIGHT),
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # the browser draws the text, so every script has its glyphs
    "svg.hashsalt": "nnlab",  # the same run gives the same file
    "text.parse_math": False,  # a name such as $x^$ is text, not TeX
}
# For the scripts that Matplotlib's own font lacks, on Windows, macOS and Linux
SPARE_FONTS = ["Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"]
SPARE_FONTS += ["Arial Unicode MS", "Noto Sans CJK JP", "Droid Sans Fallback"]
UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


class StyledFigure(Figure):
    """Matplotlib makes ticks as it saves, so the style must hold then too."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _styled():
            super().savefig(*args, **kwargs)

    def content(self, kind: str, dpi: int = 300) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format=kind, dpi=dpi, metadata=UNDATED.get(kind))
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.content("png", dpi=130)


class Chart(NamedTuple):
    title: str
    draw: Drawing

    def figure(self) -> StyledFigure:
        with _styled():
            figure = StyledFigure()
            self.draw(figure.add_subplot())
        return figure


def drawing[**Given](draw: Callable[Concatenate[Axes, Given], None]) -> Callable[Given, Drawing]:
    """Let a function that draws on axes be given its data first, and its axes later."""

    @wraps(draw)
    def later(*args: Given.args, **kwargs: Given.kwargs) -> Drawing:
        return lambda axes: draw(axes, *args, **kwargs)

    return later


@contextmanager
def _styled() -> Iterator[None]:
    with style.context(["default", STYLE, {"font.family": _fonts()}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["sans-serif", *(name for name in SPARE_FONTS if name in installed)]


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[(number + number // len(COLOURS)) % len(MARKERS)]


def line_style(number: int, **more: Any) -> dict[str, Any]:
    dashes = DASHES[number % len(DASHES)]
    return {"color": colour(number), "linestyle": dashes, "linewidth": 1.4, **more}


def resize(axes: Axes, height: float, width: float = WIDTH) -> None:
    assert isinstance(axes.figure, Figure)
    axes.figure.set_size_inches(width, height)


def legend(axes: Axes, entries: Entries, title: str | None = None) -> None:
    """Below the axes, where it hides nothing. Names are given, as Matplotlib skips `_name`."""
    assert isinstance(axes.figure, Figure)
    names = [short(name, 44) for name, _ in entries]
    columns = max(min(56 // (max(map(len, names)) + 7), len(names)), 1)
    lines = -(-len(names) // columns) + bool(title)
    resize(axes, axes.figure.get_figheight() + 0.2 * lines)
    axes.figure.legend(
        [handle for _, handle in entries],
        names,
        title=title and short(title),
        title_fontsize=9,
        loc="outside lower center",
        ncols=columns,
        columnspacing=1.2,
        handletextpad=0.5,
    )


def score_axis(axis: Axis, metric: str, label: str = "") -> None:
    axis.set_label_text(label or METRICS[metric].title)
    if METRICS[metric].style.endswith("%"):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.6g}%" if share < 1 + 1e-9 else "")


def spans_magnitudes(values: Array) -> bool:
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() >= 10 * values.min())


def logarithmic(axes: Axes, which: str) -> None:
    """Matplotlib's own labels for a logarithmic axis are TeX, which is switched off."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_data_interval()
    if 0 < low < high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def short(text: str, most: int = 26) -> str:
    """Cut in the middle, as long names often differ only at their ends."""
    text = cell_text(text)
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def dots(count: int, **more: Any) -> dict[str, Any]:
    """How to scatter so many rows."""
    many = count > MOST_POINTS_AS_SHAPES
    size, alpha = (5, 0.45) if many else (16, 0.75)
    return {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": many, **more}
