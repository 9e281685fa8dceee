"""Data sets for training, and rows for a trained model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.config.data import Data
from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset, Label, Layout, Rows, Task
from nnlab.core.errors import InputError
from nnlab.data import targets
from nnlab.data.catalogue import SETS, Known
from nnlab.data.cells import listing
from nnlab.data.columns import encode_inputs, learn_columns
from nnlab.data.hashing import digest
from nnlab.data.images import flattened, image_shape, pixel_range
from nnlab.data.matching import inputs_like, rows_like, warn_of_blank_rows
from nnlab.data.parts import Part
from nnlab.data.readers.arrays import from_python
from nnlab.data.readers.pictures import picture_files, read_pictures
from nnlab.data.sources import open_data, open_test_part
from nnlab.data.splits import hold_out
from nnlab.data.summary import encoding_notes
from nnlab.data.table import Table


def load_dataset(settings: Data, seed: int) -> Dataset:
    """The layout is learnt from the training rows alone; test rows are then read to match it."""
    name, (whole, test) = open_data(settings)
    known = SETS.get(name, Known(name))
    if whole is None:
        raise InputError(f"{settings.path} has no training rows. Name them with data.x_train.")
    if not (len(whole.x) and whole.x.width):
        raise InputError(f"{whole.x.source} has no rows of data.")
    notes: list[str] = []
    x, stacked = flattened(whole.x, settings.image)
    x, y = _inputs_and_target(Part(x, whole.y), settings, known, notes)
    task = _task(y, settings, notes)
    target_names = targets.target_names(y, task)
    y = targets.from_one_hot(y) if task == "classification" else y

    share = 0.2 if settings.test == "auto" and test is None else settings.test
    if isinstance(share, float):
        strata = y.distinct(0)[1] if task == "classification" else np.zeros(len(y), int)
        kept, held = hold_out(strata, share, np.random.default_rng([seed, 0]), "data.test")
        notes.append(f"The test set is {len(held):,} of the {len(x):,} rows, drawn at random.")
        test, x, y = Part(x.rows(held), y.rows(held)), x.rows(kept), y.rows(kept)
    elif share != "auto":
        test = open_test_part(share) if share else None

    x, categories, left_out = learn_columns(x, _names(settings.categorical))
    image = image_shape(x, settings.image, stacked)
    if image and categories:
        raise InputError(
            f"{x.source}: column {x.name(min(categories))} holds categories, but images need "
            "numbers. List it under data.drop, or set data.image: none."
        )
    layout = Layout(task, x.width, x.names, categories, image, target_names)
    if task == "classification":
        classes = targets.learn_classes(y, declared=settings.task != "auto")
        names = targets.class_names(classes, known.class_names)
        layout = replace(layout, classes=classes, class_names=names)
    train = Rows(encode_inputs(x, layout), *targets.encode_targets(y, layout))
    if image:
        layout = replace(layout, pixel_range=pixel_range(train.x))
    dataset = _dataset(name, layout, train, test and rows_like(test, layout))
    notes += [*left_out, *encoding_notes(dataset), *_test_notes(dataset)]
    return replace(dataset, notes=tuple(notes))


def read_inputs(source: Any, layout: Layout) -> Array:
    """Like `Rows.x`, from a file, a named set, pictures or an array. Labels are not needed."""
    if pictures := picture_files(source):
        return read_pictures(pictures, layout)
    if isinstance(source, str | Path):
        table = open_test_part(source).x
        warn_of_blank_rows(table)
        return inputs_like(table, layout)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Path):
        return np.concatenate([read_inputs(path, layout) for path in source])
    return inputs_like(from_python(_as_rows(source, layout), "The input"), layout)


def read_labelled(source: Path | str, layout: Layout) -> Rows:
    return rows_like(open_test_part(source), layout)


def _as_rows(given: Any, layout: Layout) -> Any:
    """A single row or image as a batch of one."""
    if hasattr(given, "iloc"):
        is_row = given.ndim == 1 and layout.width > 1
        return given.to_frame().T.infer_objects() if is_row else given
    shape = given.shape if hasattr(given, "shape") else np.array(given, object).shape
    single: list[tuple[int, ...]] = [(layout.width,)]
    if layout.image:
        channels, *sides = layout.image
        single += [(*sides, channels), tuple(sides) if channels == 1 else layout.image]
    return [given] if shape in single and shape != (1, layout.width) else given


def _names(setting: str | Sequence[str] | None) -> Sequence[str]:
    return [setting] if isinstance(setting, str) else setting or []


def _inputs_and_target(
    part: Part, settings: Data, known: Known, notes: list[str]
) -> tuple[Table, Table]:
    x, y = part
    dropped = x.find(_names(settings.drop))
    if dropped:
        notes.append(f"Left out as asked: {listing(map(x.name, dropped))}.")
    if len(set(dropped)) == x.width:
        raise InputError(f"data.drop leaves {x.source} no columns. Keep the inputs and the target.")
    wanted = list(dict.fromkeys(_names(settings.target)))
    if y is not None:
        x, y = x.without(dropped), flattened(y)[0]
        y = y.columns(y.find(wanted)) if wanted else y
        if copies := _target_copies(x, y):
            notes.append(f"Left out of the inputs, as the target: {listing(map(x.name, copies))}.")
        return x.without(copies), y
    if not wanted:
        rest = x.without(dropped)
        usual = known.target if known.target in rest.names else None
        wanted = [usual or rest.name(targets.infer_target(rest))]
        notes.append(f"The target is taken to be {wanted[0]}; data.target chooses another.")
    columns = x.find(wanted)
    if both := set(columns) & set(x.find(_names(settings.categorical))):
        raise InputError(
            f"data.categorical is for inputs, but {x.name(min(both))} is the target. "
            "Take it off that list, and set data.task: classification."
        )
    return x.without(dropped + columns), x.named().columns(columns)


def _target_copies(x: Table, y: Table) -> list[int]:
    """Inputs with a target's name and values, as when x is a whole frame and y one column of it."""
    pairs = ((x.names.index(name), own) for own, name in enumerate(y.names) if name in x.names)
    return [column for column, own in pairs if _cells(x, column) == _cells(y, own)]


def _cells(table: Table, column: int) -> list[Label]:
    values, index = table.distinct(column)
    return [values[place] for place in index[index >= 0].tolist()]


def _task(y: Table, settings: Data, notes: list[str]) -> Task:
    targets.check_complete(y)
    if settings.task != "auto":
        return settings.task
    task, reason = targets.infer_task(y)
    notes.append(f"The task is {task}, as {reason}; data.task overrides this.")
    return task


def _test_notes(dataset: Dataset) -> list[str]:
    test, notes = dataset.test, []
    if test and test.unseen:
        notes.append(
            f"No training row has the test class {listing(test.unseen)}, "
            "so its rows count as errors."
        )
    if test and np.array_equal(test.x, dataset.train.x, equal_nan=True):
        notes.append(
            "The test rows are the training rows, so the test score says nothing about new data; "
            "data.test chooses others."
        )
    return notes


def _dataset(name: str, layout: Layout, train: Rows, test: Rows | None) -> Dataset:
    test_fingerprint = None
    if test is not None:
        # By spelling, as the numbering of the classes depends on the training rows.
        labels = np.array([str(label) for label in layout.classes + test.unseen])
        test_fingerprint = digest(test.x, labels[test.y] if len(labels) else test.y)
    fingerprint = digest(train.x, train.y, repr(layout), test_fingerprint or "")
    return Dataset(name, layout, train, test, fingerprint, test_fingerprint)
