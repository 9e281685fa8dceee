"""What a page is made of. The same blocks become HTML, or files of figures and tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from nnlab.core.arrays import Array
from nnlab.reports.charts import BLUE, ORANGE, WIDTH, Chart, resize, short
from nnlab.reports.tables import TextTable

MOST_LABELLED = 30  # rows of a heat map whose figure has names and numbers
IMAGES_IN_A_LINE = 8


class Block:
    def tables(self) -> Sequence[TextTable]:
        return ()

    def charts(self) -> Sequence[Chart]:
        return ()


@dataclass(frozen=True)
class Tabled(Block):
    table: TextTable
    width: str = ""  # slim, half or wide; by default, what it needs
    in_sight: int = 20  # rows; a table with many more unfolds on a click

    def tables(self) -> Sequence[TextTable]:
        return [self.table]


@dataclass(frozen=True)
class Charted(Block):
    title: str
    shown: Sequence[Chart]
    note: str = ""
    table: TextTable | None = None  # their numbers, for files alone

    def tables(self) -> Sequence[TextTable]:
        return [self.table] if self.table else []

    def charts(self) -> Sequence[Chart]:
        return self.shown


@dataclass(frozen=True)
class Bullets(Block):
    title: str
    sentences: Sequence[str]


@dataclass(frozen=True)
class Verbatim(Block):
    title: str
    text: str


@dataclass(frozen=True)
class Heading(Block):
    """It begins a part of a long page or, without a title, just a new line of blocks."""

    title: str = ""


@dataclass(frozen=True)
class HeatMap(Block):
    table: TextTable
    shades: Array  # for each cell after the first column, 0 to 1
    labels: tuple[str, str]  # of the rows, and of the columns
    confusion: bool = False  # whether cells off the diagonal are mistakes

    def tables(self) -> Sequence[TextTable]:
        return [self.table]

    def charts(self) -> Sequence[Chart]:
        return [Chart(self.table.title, self._draw)]

    def _draw(self, axes: Axes) -> None:
        (_, *across), *rows = self.table.cells()
        wrong = (np.eye(len(rows), len(across)) == 0) & self.confusion
        ink = np.where(wrong[..., None], to_rgb(ORANGE), to_rgb(BLUE))
        axes.imshow(1 - self.shades[..., None] * (1 - ink), aspect="auto", interpolation="none")
        axes.set(ylabel=short(self.labels[0]), xlabel=short(self.labels[1]), frame_on=False)
        axes.grid(False)
        if len(rows) > MOST_LABELLED:
            resize(axes, WIDTH)
            return
        down, across = [short(row[0]) for row in rows], list(map(short, across))
        cell = max(0.075 * max(len(text) for row in rows for text in row[1:]) + 0.12, 0.3)
        width = max(len(across) * cell, 2.4)
        names = 0.08 * max(map(len, across))
        slanted = names > width / len(across)
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(across)), across, **(slant if slanted else {}))
        axes.set_yticks(range(len(down)), down)
        axes.tick_params(length=0)
        height = max(0.28 * len(rows), 1.5) + 0.6 + 0.65 * names * slanted
        resize(axes, height, width + 0.5 + 0.08 * max(map(len, down)))
        for (i, j), shade in np.ndenumerate(self.shades):
            colour = "white" if shade > 0.7 else "black" if shade else "#9ca3af"
            axes.text(j, i, rows[i][j + 1], ha="center", va="center", size=9, color=colour)


@dataclass(frozen=True)
class Gallery(Block):
    title: str
    note: str
    images: Sequence[Array]  # as `eight_bit` gives them
    names: Sequence[str]
    captions: Sequence[tuple[str, str]] = ()  # each one's true and predicted class

    def charts(self) -> Sequence[Chart]:
        return [Chart(self.title, self._draw)]

    def _draw(self, axes: Axes) -> None:
        across = min(len(self.images), IMAGES_IN_A_LINE)
        tall = self.images[0].shape[0] / self.images[0].shape[1]
        step = tall + (0.55 if self.captions else 0.1)
        for number, image in enumerate(self.images):
            x, y = 1.1 * (number % across), step * (number // across)
            axes.imshow(
                image,
                "gray",
                vmin=0,
                vmax=255,
                interpolation="none",
                extent=(x, x + 1, y + tall, y),
            )
            if self.captions:
                truth, prediction = self.captions[number]
                where: dict[str, Any] = {"ha": "center", "va": "top", "size": 8}
                axes.text(x + 0.5, y + tall + 0.04, short(truth, 11), **where)
                axes.text(x + 0.5, y + tall + 0.24, f"→ {short(prediction, 10)}", c=ORANGE, **where)
        axes.set(xlim=(0, 1.1 * across - 0.1), ylim=(y + step, 0))
        axes.set_axis_off()
        resize(axes, 0.72 * (y + step) + 0.1, 0.72 * 1.1 * across + 0.1)


def eight_bit(pixels: Array, *, signed: bool = False) -> Array:
    """(channels, height, width) as an image file has it. With `signed`, zero is the middle grey."""
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(float))
        low, high = (
            (-abs(values).max(), abs(values).max()) if signed else (values.min(), values.max())
        )
        pixels = np.rint((values - low) / ((high - low) or 1) * 255).astype(np.uint8)
    return np.moveaxis(pixels, 0, -1) if len(pixels) == 3 else pixels[0]


class Card(NamedTuple):
    name: str
    figure: str
    detail: str
    main: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    blocks: Sequence[Block]
    cards: Sequence[Card] = ()
    verdict: str = ""
    doubtful: bool = False  # whether the verdict is a warning
    footer: str = ""


def tabled(table: TextTable | None, width: str = "", in_sight: int = 20) -> Iterator[Block]:
    if table:
        yield Tabled(table, width, in_sight)


def charted(title: str, charts: Iterable[Chart], note: str = "") -> Iterator[Block]:
    if shown := list(charts):
        yield Charted(title, shown, note)


def bullets(title: str, sentences: Sequence[str]) -> Iterator[Block]:
    if sentences:
        yield Bullets(title, sentences)
