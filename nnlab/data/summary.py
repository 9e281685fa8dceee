"""What nnlab understood of a data set, for a person to check."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset, Layout
from nnlab.core.errors import InputError
from nnlab.core.files import replacing
from nnlab.data.cells import listing
from nnlab.data.columns import inputs_of
from nnlab.data.dates import spelt
from nnlab.data.table import BLANK, EMPTY_LINE, Table

Line = list[object]
_SAMPLES_MARK = "Samples drawn by nnlab"


def missing_by_column(dataset: Dataset) -> Array:
    parts = [rows.x for rows in (dataset.train, dataset.test) if rows is not None]
    gaps = (np.isnan(x).sum(axis=0) for x in parts if x.dtype.kind == "f" and np.isnan(x.min()))
    return sum(gaps, np.zeros(dataset.layout.width, int))


def reading_notes(table: Table) -> list[str]:
    """What the reader left out, but for blank rows."""
    by_reason = defaultdict[str, list[int]](list)
    for place, reason in sorted(table.skipped.items()):
        by_reason[reason] += [] if reason in {BLANK, EMPTY_LINE} else [place]
    return [*table.notes] + [
        f"{table.unit.capitalize()} {listing(places, 5)} of {table.source} is left out: {reason}."
        for reason, places in by_reason.items()
        if places
    ]


def split_notes(dataset: Dataset, drawn_from: int | None) -> list[str]:
    """One line on how the rows are split. `drawn_from` counts them, if the test set was drawn."""
    layout, train, held = dataset.layout, dataset.train, len(dataset.test or ())
    rules = [f"run forward in {layout.time}"] if layout.time else []
    if train.groups is not None:
        together = f"the rows of each {layout.group}" if layout.group else "copies of a row"
        rules.append(f"keep {together} together")
    parts = []
    if drawn_from:
        drawn = "the latest" if layout.time else "drawn at random"
        parts.append(f"the test set is {held:,} of the {drawn_from:,} rows, {drawn}")
    elif held:
        parts.append(f"the test set is the {held:,} rows that were given as such")
    if rules:
        unused = drawn_from and drawn_from - len(train) - held
        cost = f", which leaves {unused:,} rows unused" if unused else ""
        parts.append(f"splits {' and '.join(rules)}{cost}")
    has_columns = layout.columns or not layout.image
    keys = "data.test, data.group or data.time" if has_columns else "data.test"
    line = "; ".join([*parts, f"{keys} chooses otherwise."])
    return [line[0].upper() + line[1:]] if parts else []


def encoding_notes(dataset: Dataset) -> list[str]:
    """What becomes of dates, units, categories and missing values, as sentences for the report."""
    layout, missing = dataset.layout, missing_by_column(dataset)
    levels = {column: len(own) for column, own in layout.categories.items()}
    gaps = {column: int(missing[column]) for column in np.flatnonzero(missing).tolist()}
    filling = "0" if dataset.train.x.dtype == np.uint8 else "their column's training mean"
    counts = {
        "Categories are encoded as one 0/1 column for each level": levels,
        f"Missing values are filled with {filling}": {
            column: count for column, count in gaps.items() if column not in levels
        },
        "Missing or unknown categories are 0 in all their columns": {
            column: count for column, count in gaps.items() if column in levels
        },
    }
    dated = [column.name for column in layout.described if column.role == "date"]
    units = [f"{column.name} ({column.unit})" for column in layout.described if column.unit]
    unseen = listing(dataset.test.unseen) if dataset.test else ""
    notes = [f"Dates count as days since 1970: {listing(dated)}."] if dated else []
    notes += [f"Numbers are read without their units: {listing(units)}."] if units else []
    if unseen:
        notes.append(f"No training row has the test class {unseen}, so its rows count as errors.")
    return notes + [
        f"{rule}: {listing(f'{_name(layout, c)} ({n:,})' for c, n in columns.items())}."
        for rule, columns in counts.items()
        if columns
    ]


def _name(layout: Layout, column: int) -> str:
    return layout.columns[column] if layout.columns else f"V{column + 1}"


def column_lines(dataset: Dataset, most: int) -> list[Line]:
    """Each column's name, its training values and its missing cells."""
    layout, missing = dataset.layout, missing_by_column(dataset)
    inputs, lines = dict(enumerate(inputs_of(layout))), list[Line]()
    for column in range(min(layout.width, most)):
        levels = layout.categories.get(column)
        own, values = inputs.get(column), dataset.train.x[:, column]
        if own and own.role == "date":
            text = f"{spelt(np.nanmin(values))} to {spelt(np.nanmax(values))}"
        else:
            text = listing(levels, 4) if levels else f"{_span(values)} {own.unit if own else ''}"
        lines.append([_name(layout, column), text.strip(), int(missing[column])])
    return lines


def class_lines(dataset: Dataset) -> list[Line]:
    """Each class with its number of training and test rows."""
    layout, test = dataset.layout, dataset.test
    names = [*(layout.class_names or layout.classes), *(test.unseen if test else ())]
    train_counts = np.bincount(dataset.train.y, minlength=len(names)).tolist()
    test_counts = np.bincount(test.y if test else np.zeros(0, int), minlength=len(names)).tolist()
    return [list(line) for line in zip(map(str, names), train_counts, test_counts, strict=True)]


def target_lines(dataset: Dataset) -> list[Line]:
    return [
        [name, _span(y)] for name, y in zip(dataset.layout.targets, dataset.train.y.T, strict=True)
    ]


def _span(values: Array) -> str:
    return f"{np.nanmin(values):g} to {np.nanmax(values):g}"


def save_samples(dataset: Dataset, path: Path, across: int = 12, most_lines: int = 30) -> None:
    """A PNG of training images: a line for each class, in the order of `class_lines`."""
    from PIL import Image, PngImagePlugin

    layout, train = dataset.layout, dataset.train
    if layout.image is None:
        raise InputError(f"{dataset.name} holds no images. If it does, set data.image.")
    if (
        path.is_file()
        and _SAMPLES_MARK.encode() not in path.read_bytes()[:1000]
        and path.stat().st_size
    ):
        raise InputError(
            f"--images would overwrite {path}, which is not a sheet of samples. "
            "Choose another file, or delete it."
        )
    channels, height, width = layout.image
    line_of_row = train.y if layout.classes else np.arange(len(train)) // across
    lines = min(line_of_row.max() + 1, most_lines)
    low, high = float(np.nanmin(train.x)), float(np.nanmax(train.x))
    sheet = Image.new("RGB", (across * (width + 1) + 1, lines * (height + 1) + 1), "white")
    for line in range(lines):
        for place, row in enumerate(np.flatnonzero(line_of_row == line)[:across]):
            shades = np.nan_to_num((train.x[row] - low) / (high - low or 1)) * 255
            planes = shades.round().astype(np.uint8).reshape(layout.image)
            tile = Image.fromarray(planes[:3].transpose(1, 2, 0) if channels >= 3 else planes[0])
            sheet.paste(tile, (place * (width + 1) + 1, line * (height + 1) + 1))
    zoom = max(1, 64 // width)
    sheet = sheet.resize((sheet.width * zoom, sheet.height * zoom), Image.Resampling.NEAREST)
    path.parent.mkdir(parents=True, exist_ok=True)
    about = PngImagePlugin.PngInfo()
    about.add_text("Title", _SAMPLES_MARK)
    with replacing(path) as draft:
        sheet.save(draft, "PNG", pnginfo=about)
