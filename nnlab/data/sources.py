"""From the `data` section, or from what is given to a trained model, to tables."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.config.data import PARTS, Data, InMemory, names_in
from nnlab.core.dataset import Layout
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress
from nnlab.data.catalogue import SUFFIXES, locate, refuse_streams, set_name
from nnlab.data.cells import bare
from nnlab.data.keys import lined_up
from nnlab.data.parts import Part, Parts, find_parts, paired
from nnlab.data.readers import read_file
from nnlab.data.readers.arrays import from_python
from nnlab.data.readers.hints import Hints
from nnlab.data.table import Table
from nnlab.data.targets import USUAL_NAMES

_ROLES = {"path": "x_train", "x": "x_train", "y": "y_train"}


def open_data(settings: Data, progress: Progress) -> tuple[str, Parts]:
    """The data's name and its parts."""
    given = {key: getattr(settings, key) for key in ("path", *PARTS) if getattr(settings, key)}
    if any(
        InMemory.MARK in each for each in (*given.values(), settings.test) if isinstance(each, str)
    ):
        raise InputError(
            "This config's data was given from Python, and is not saved with the run. "
            "Pass the arrays again, or set data.path to a file."
        )
    hints = Hints(
        spelt=tuple(names_in(settings.categorical)),
        labels=(*names_in(settings.target), *USUAL_NAMES),
        missing=None if settings.missing == "auto" else settings.missing,
        decimal={"auto": "", "point": ".", "comma": ","}[settings.decimal],
    )
    first = settings.path or settings.x or settings.x_train
    name = set_name(Path(first)) if isinstance(first, str) else "arrays"
    if isinstance(settings.path, str):
        path = locate(given.pop("path"))
        if not all(isinstance(value, str) for value in given.values()):
            raise InputError("data has both a path and arrays. Give one or the other.")
        if path.is_dir():
            from nnlab.data.folders import read_training_folder

            shape = settings.image if isinstance(settings.image, tuple) else None
            return path.resolve().name, read_training_folder(path, shape, progress)
        name, objects = set_name(path), read_file(path, hints)
        if len(objects) > 1 or not given or given.keys() & {"x", "x_train"}:
            chosen = {_ROLES.get(key, key): value for key, value in given.items()}
            return name, Parts(*(_ready(part, hints) for part in find_parts(objects, path, chosen)))
        given["path"] = str(path)  # its one table is the inputs, and the others are files
    tables = {_ROLES.get(key, key): _table(key, value, hints) for key, value in given.items()}
    return name, Parts(*(_ready(part, hints) for part in paired(tables)))


def _table(key: str, given: str | InMemory, hints: Hints) -> Table:
    if isinstance(given, InMemory):
        value = _with_index_for(given.value, ()) if key.startswith("y") else given.value
        return from_python(value, "data" if key == "path" else f"data.{key}")
    refuse_streams(Path(given))
    if not os.path.isfile(given):  # noqa: PTH113 - unlike Path's, it never raises
        raise InputError(
            f"data.{key}: there is no file {given}. If it names an object in a file, give that "
            "file as data.path."
        )
    objects = list(read_file(Path(given), hints).values())
    if len(objects) != 1 or isinstance(objects[0], str):
        raise InputError(f"data.{key}: {given} is not one table. Give it as data.path.")
    return objects[0]


def _ready(part: Part | None, hints: Hints) -> Part | None:
    """Spelt as the config says, and with labels from another file lined up."""
    if part is None:
        return None
    x, y = _as_told(part.x, hints), None if part.y is None else _as_told(part.y, hints)
    return Part(x, y) if y is None or y.width == 1 else lined_up(x, y, hints.labels)


def _as_told(table: Table, hints: Hints) -> Table:
    """With the config's spellings of a gap, and its decimal mark."""
    if hints.missing is not None:
        table = table.with_gaps(hints.missing)
    return replace(table, decimal=hints.decimal, decimal_is_sure=True) if hints.decimal else table


def _with_index_for(given: Any, wanted: Collection[str]) -> Any:
    """A data frame whose index keeps only the wanted names, and so gives no other columns."""
    if not hasattr(given, "iloc") or not any(given.index.names):
        return given
    known = set(map(bare, wanted))
    return given.rename_axis([n if bare(str(n)) in known else None for n in given.index.names])


def open_new(source: Any, layout: Layout, progress: Progress, keep: tuple[str, ...] = ()) -> Part:
    """Rows for a trained model. A file or folder gives its test set if it has one.

    With columns to `keep`, it is read for their spelling alone: NA is no gap, and a total a row.
    """
    categories = [column for column in layout.described if column.role == "category"]
    grouped = [column for column in layout.described if column.thousands]
    hints = Hints(
        names=tuple(column.name for column in layout.described if column.is_input),
        levels=tuple(level for column in categories for level in column.levels),
        spelt=(*keep, *(column.name for column in categories + grouped)),
        labels=(*layout.targets, *USUAL_NAMES),
        percent=tuple(column.name for column in layout.described if column.unit == "%"),
        missing=() if keep else layout.missing,
        every_row=bool(keep),
    )
    if paths := picture_paths(source):
        from nnlab.data.folders import read_new_pictures

        return read_new_pictures(paths, layout, progress)
    if isinstance(source, str | Path):
        parts = find_parts(read_file(path := locate(source), hints), path, {})
        part = _ready(parts.test or parts.train, hints)
    else:
        wanted = [*keep, *(column.name for column in layout.described)]
        rows = _as_rows(_with_index_for(source, wanted), layout)
        part = _ready(Part(from_python(rows, "The input"), None), hints)
    assert part is not None
    return part


def picture_paths(source: Any) -> list[Path]:
    """The files and folders of pictures that are given; none if it is other data."""
    given = source if isinstance(source, list | tuple) else [source]
    if not (given and all(isinstance(each, str | Path) for each in given)):
        return []
    first = Path(given[0])
    if first.name.lower().endswith((*SUFFIXES, ".txt", ".data", ".gz", ".npy")):
        return []
    if not os.path.exists(first) or locate(given[0]) != first:  # noqa: PTH110
        return []
    from nnlab.data.readers.pictures import formats

    return list(map(Path, given)) if first.is_dir() or first.suffix.lower() in formats() else []


def _as_rows(given: Any, layout: Layout) -> Any:
    """A single row or image as a batch of one."""
    width = sum(column.is_input for column in layout.described) or layout.width
    if hasattr(given, "iloc"):
        return given.to_frame().T.infer_objects() if given.ndim == 1 and width > 1 else given
    shape = given.shape if hasattr(given, "shape") else np.array(given, object).shape
    single: list[tuple[int, ...]] = [(width,)]
    if layout.image:
        channels, *sides = layout.image
        single += [(*sides, channels), tuple(sides) if channels == 1 else layout.image]
    return [given] if shape in single and shape != (1, width) else given
