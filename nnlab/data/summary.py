"""What nnlab understood of a data set, for a person to check."""

from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset, Layout
from nnlab.core.errors import InputError
from nnlab.core.files import replacing
from nnlab.data.cells import listing

Line = list[object]


def missing_by_column(dataset: Dataset) -> Array:
    parts = [rows.x for rows in (dataset.train, dataset.test) if rows is not None]
    gaps = (np.isnan(x).sum(axis=0) for x in parts if x.dtype.kind == "f" and np.isnan(x.min()))
    return sum(gaps, np.zeros(dataset.layout.width, int))


def encoding_notes(dataset: Dataset) -> list[str]:
    """What becomes of categories and of missing values, as sentences for the report."""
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
    return [
        f"{rule}: {listing(f'{_name(layout, c)} ({n:,})' for c, n in columns.items())}."
        for rule, columns in counts.items()
        if columns
    ]


def _name(layout: Layout, column: int) -> str:
    return layout.columns[column] if layout.columns else f"V{column + 1}"


def column_lines(dataset: Dataset, most: int) -> list[Line]:
    """Each column's name, its training values and its missing cells."""
    layout, missing = dataset.layout, missing_by_column(dataset)
    lines: list[Line] = []
    for column in range(min(layout.width, most)):
        levels = layout.categories.get(column)
        values = listing(levels, 4) if levels else _span(dataset.train.x[:, column])
        lines.append([_name(layout, column), values, int(missing[column])])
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
    from PIL import Image

    layout, train = dataset.layout, dataset.train
    if layout.image is None:
        raise InputError(f"{dataset.name} holds no images. If it does, set data.image.")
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
    with replacing(path) as draft:
        sheet.save(draft, "PNG")
