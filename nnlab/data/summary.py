"""What nnlab understood of a data set, as `nnlab data show` gives it."""

from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset
from nnlab.core.errors import InputError
from nnlab.core.files import replacing
from nnlab.data.cells import listing
from nnlab.data.columns import inputs_of
from nnlab.data.dates import spelt
from nnlab.data.notes import input_name, missing_by_column

Line = list[object]
_SAMPLES_MARK = "Samples drawn by nnlab"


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
        lines.append([input_name(layout, column), text.strip(), int(missing[column])])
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
    lines = min(int(line_of_row.max()) + 1, most_lines)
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
