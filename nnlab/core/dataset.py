"""A data set as the rest of nnlab sees it, whatever file it came from."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

Task = Literal["classification", "regression"]
Label = bool | int | float | str
Role = Literal["number", "category", "date", "identifier", "target", "unused"]


@dataclass(frozen=True)
class Column(Saved, tag="column"):
    """One column of the training file. New rows are read by it, from any format."""

    omits_defaults = True

    name: str
    role: Role = "number"
    unit: str = ""  # or currency, as written beside its numbers
    decimal: str = ""  # its decimal mark, if it showed one
    day_first: bool | None = None  # for dates such as 01/02/2024, if it had any
    levels: tuple[str, ...] = ()  # of a category
    calendar: tuple[str, ...] = ()  # of a date: which of month, weekday and hour are inputs too
    gaps: float = 0.0  # the share of the training rows that have no value; 1 if unknown
    takes_dates: bool = False  # whether a date counts as its number in R, as it did in format 1
    thousands: str = ""  # the mark that parted its thousands, if it had one
    clock: bool = False  # whether its numbers are hours, written as times of day
    year_first: bool = False  # whether 21-01-06 is in 2021
    first_year: int | None = None  # of the hundred that two-digit years stand for, if it had any
    fraction_limit: float = 0.0  # if a sheet showed its 0.5 as 50%: larger numbers are in doubt

    @property
    def is_input(self) -> bool:
        return self.role in {"number", "category", "date"}


@dataclass(frozen=True)
class Look(Saved, tag="look"):
    """The form of the training images, which new ones are brought into."""

    background: Literal["dark", "light"] | None = None  # if they all have a plain one
    channels_last: bool = False  # whether flat rows came in height, width, channel order
    always_signed: bool = False  # whether nearly every image has a negative pixel
    bit_depth: int = 0  # the bits in use, if picture files have room for more than 8
    height: float = 0  # in pixels before any resizing, if they agree on it
    aspect: float = 0  # width over height, likewise
    dimmest: float = 0  # the lowest shade, from 0 to 1, of any image's brightest pixel
    # On a plain background, each as a share of the whole, and only if the images agree on it:
    paper: float = 0  # how far the background is from pure black or white
    ink: float = 0  # and how far the strongest ink is
    extent: float = 0  # the ink's height or width, whichever is greater, inside a margin
    # To tell transposed images by:
    class_means: Array | None = field(default=None, compare=False)  # (classes, side, side), shrunk
    usual_distance: float = 0  # squared, from a shrunk training image to the nearest of them


@dataclass(frozen=True)
class Layout(Saved, tag="layout"):
    """What the columns and labels mean. It is saved with the model, to read new rows alike.

    `width`, `columns` and `categories` are those of `Rows.x`, where a date has become its number of
    days and its calendar categories. `described` has the file's own columns.
    """

    task: Task
    width: int  # the number of input columns
    columns: tuple[str, ...] = ()  # their names, if they have any
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # column -> its levels
    image: tuple[int, int, int] | None = None  # channels, height, width
    targets: tuple[str, ...] = ()  # the target columns' names; in regression, one for each output
    classes: tuple[Label, ...] = ()  # the training rows' labels, as the data spells them
    class_names: tuple[str, ...] = ()  # for reports, where a known set names its numbered classes
    pixel_range: tuple[float, float] = (0, 255)  # black and white in the training images
    look: Look | None = None  # for images
    described: tuple[Column, ...] = ()  # none for `width` numbers without names
    described_in_full: bool = True  # or else the file may have had more columns
    group: str = ""  # the column that `Rows.groups` come from
    time: str = ""  # the column that `Rows.times` come from
    missing: tuple[str, ...] | None = None  # the spellings of a gap, in place of the usual ones


@dataclass(frozen=True)
class Rows:
    """Examples, one a row.

    `x` is (rows, width), C-ordered. Images run channel by channel, then line by line, and stay
    uint8 if their values allow. Tables are float64 (float32 if given so), with NaN for a missing
    cell and, in a categorical column, the index of the level.

    `y` is (rows,) indices into `layout.classes + unseen`, or (rows, outputs) float64 targets.
    """

    x: Array
    y: Array
    unseen: tuple[Label, ...] = ()  # labels here that no training row has
    sources: Array | None = None  # each row's line in its file, or its picture's file name
    groups: Array | None = None  # whole numbers: rows that share one are never split apart
    times: Array | None = None  # with these, splits train on earlier rows and score later ones

    def __len__(self) -> int:
        return len(self.x)

    def take(self, index: Array | slice) -> Self:
        by_row = {name: part for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **{name: part[index] for name, part in by_row.items()})  # type: ignore[arg-type]


class Split(NamedTuple):
    """Row numbers to train on, and row numbers held out to score (none, without validation)."""

    train: Array
    held_out: Array


@dataclass(frozen=True)
class Dataset:
    name: str
    layout: Layout
    train: Rows
    test: Rows | None
    fingerprint: str  # of all the rows and labels
    test_fingerprint: str | None  # equal for two runs exactly when their test rows are the same
    notes: tuple[str, ...] = ()  # what was inferred or left out, as sentences for the report
    source_unit: str = "row"  # what the test rows' sources are: line, row or file
    familiar: Array | None = None  # for each test row, whether training has its copy or its group

    @property
    def new_test_rows(self) -> Array:
        return np.ones(len(self.test or ()), bool) if self.familiar is None else ~self.familiar
