"""A data set as the rest of nnlab sees it, whatever file it came from."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

Task = Literal["classification", "regression"]
Label = bool | int | float | str


@dataclass(frozen=True)
class Layout(Saved, tag="layout"):
    """What the columns and labels mean. It is saved with the model, to read new rows alike."""

    task: Task
    width: int  # the number of input columns
    columns: tuple[str, ...] = ()  # their names, if they have any
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # column -> its levels
    image: tuple[int, int, int] | None = None  # channels, height, width
    targets: tuple[str, ...] = ()  # the target columns' names; in regression, one for each output
    classes: tuple[Label, ...] = ()  # the training rows' labels, as the data spells them
    class_names: tuple[str, ...] = ()  # for reports, where a known set names its numbered classes
    pixel_range: tuple[float, float] = (0, 255)  # black and white in the training images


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

    def take(self, index: Array) -> Self:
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
