"""Some of a table's rows, kept with a run for the figures that are made only if a report is."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.experiment.record import RunRecord
from nnlab.storage.archives import read_arrays, write_arrays
from nnlab.storage.folder import Report

SAMPLE_FILE = "sample.npz"
MOST_ROWS = 5000
MOST_CELLS = 250_000
MOST_COLUMNS = 500
PARTS = ("x", "y", "groups", "times")


@dataclass(frozen=True)
class Sample:
    train: Rows
    held_out: Array  # which of those were validation rows
    test: Rows | None


def can_be_drawn(layout: Layout) -> bool:
    return layout.width <= 2 and not layout.categories and not layout.image


def is_ranked(report: Report) -> bool:
    """A blend and `auto` measure which columns matter as they finish, if they have the time."""
    return "blend" in report or "importance" in report


def write_sample(folder: Path, record: RunRecord) -> None:
    layout, train, test = record.dataset.layout, record.dataset.train, record.dataset.test
    to_rank = record.validation and 1 < layout.width <= MOST_COLUMNS and not layout.image
    if not (can_be_drawn(layout) or (to_rank and not is_ranked(record.extra))):
        return
    kept, held_out = _some(train), np.zeros(len(train), bool)
    if record.validation:
        held_out[record.validation.pool.rows] = True
    arrays = {key: part[kept] for key in PARTS if (part := getattr(train, key)) is not None}
    if test and layout.width == 1:
        arrays |= {"test.x": test.x[(some := _some(test))], "test.y": test.y[some]}
    write_arrays(folder / SAMPLE_FILE, arrays | {"held_out": held_out[kept]})


def _some(rows: Rows) -> Array:
    most = min(MOST_ROWS, MOST_CELLS // rows.x.shape[1])
    if len(rows) <= most:
        return np.arange(len(rows))
    return np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))


def read_sample(folder: Path) -> Sample | None:
    if not (folder / SAMPLE_FILE).exists():
        return None
    arrays = read_arrays(folder / SAMPLE_FILE)
    train = Rows(arrays["x"], arrays["y"], groups=arrays.get("groups"), times=arrays.get("times"))
    test = Rows(arrays["test.x"], arrays["test.y"]) if "test.x" in arrays else None
    return Sample(train, arrays["held_out"], test)
