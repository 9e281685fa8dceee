"""Folders of pictures: a subfolder for each class, perhaps inside `train` and `test`."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low

import numpy as np

from nnlab.core.dataset import Layout
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress
from nnlab.data.cells import folded, listing
from nnlab.data.images import Shape
from nnlab.data.parts import Part, Parts
from nnlab.data.readers import pictures
from nnlab.data.table import Table, text_column

LONGEST_SIDE = 64  # by default, larger pictures are shrunk to this
_SETS = re.compile(r"(?:\w+[_ -])?(train|test|val)(?:ing|id|idation)?(?:[_ -]?(?:set|data))?")


def read_training_folder(root: Path, shape: Shape | None, progress: Progress) -> Parts:
    files, others = _walk(root)
    sets = _sets(root, files)
    notes = []
    if "train" not in sets:
        sets = {"train": sets[""]} if "" in sets else sets
    if "train" not in sets or not any(sets["train"].values()):
        raise InputError(
            f"{root} has no subfolders of pictures. Put each class's pictures in a subfolder of "
            "its own, or name a data file."
        )
    if "val" in sets:
        notes.append(
            f"Its validation folder gives {'training' if 'test' in sets else 'test'} rows."
        )
        sets.setdefault("train" if "test" in sets else "test", {}).update(sets.pop("val"))
    train, test = (
        {file: label for file, label in sets.get(which, {}).items() if label}
        for which in ("train", "test")
    )
    if unused := [file for file in files if file not in train and file not in test]:
        notes.append(f"In no class's folder, and so left out: {_listed(unused, root)}.")
    if others:
        notes.append(f"Passed over, as hidden or no pictures: {_listed(others, root)}.")
    if shape is None:
        shape = _usual_shape(list(train))
        notes.append(
            f"Pictures are read as {list(shape)} (channels, height, width); see data.image."
        )
    if shape[0] not in pictures.MODES:
        raise InputError(f"data.image has {shape[0]} channels, but pictures have 1 to 4.")
    x, y = _part([*train.items()], str(root), shape, progress)
    return Parts(
        Part(replace(x, notes=tuple(notes)), y),
        _part([*test.items()], str(root), shape, progress) if test else None,
    )


def read_new_pictures(paths: Sequence[Path], layout: Layout, progress: Progress) -> Part:
    """Files and folders, in the model's shape. A folder with a test set gives that set."""
    if layout.image is None or layout.image[0] not in pictures.MODES:
        kind = "a folder" if paths[0].is_dir() else "a picture"
        raise InputError(f"{paths[0]} is {kind}, but this model was trained on a table.")
    labelled: list[tuple[str, str]] = []
    notes = []
    for path in paths:
        if not path.is_dir():
            labelled.append((str(path), ""))
            continue
        files, others = _walk(path)
        if not files:
            raise InputError(f"{path} holds no pictures.")
        sets = _sets(path, files)
        chosen = next(sets[which] for which in ("test", "val", "train", "") if which in sets)
        labelled += chosen.items()
        if len(chosen) < len(files):
            notes.append(f"Only the pictures in {os.path.commonpath(list(chosen))} are taken.")
        if others:
            notes.append(f"Passed over, as hidden or no pictures: {_listed(others, path)}.")
    x, y = _part(labelled, str(paths[0]), layout.image, progress, exact=layout.look is None)
    return Part(replace(x, notes=tuple(notes)), y)


def _walk(root: Path) -> tuple[list[str], list[str]]:
    """The pictures at any depth, in order, and everything else."""
    files, others, seen = list[str](), list[str](), set[str]()
    for folder, inner, names in os.walk(root, followlinks=True, onerror=_refuse):
        seen.add(os.path.realpath(folder))
        for name in sorted(inner):
            path = os.path.join(folder, name)  # noqa: PTH118 - a Path for each file would be slow
            inner.remove(name)
            if name.startswith((".", "__MACOSX")) or os.path.realpath(path) in seen:
                others.append(path)
            else:
                inner.append(name)
        for name in sorted(names):
            path = f"{folder}{os.sep}{name}"
            is_picture = not name.startswith(".") and pictures.is_picture(path)
            (files if is_picture else others).append(path)
    return files, others


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _sets(root: Path, files: list[str]) -> dict[str, dict[str, str]]:
    """For each of train, val and test (or "" for all), its files and their classes, if any."""
    steps = {file: file[len(str(root)) + 1 :].split(os.sep)[:-1] for file in files}  # noqa: PTH206
    tops = {own[0] for own in steps.values() if own}
    named = {top: match[1] for top in tops if (match := _SETS.fullmatch(folded(top)))}
    # Among classes, "train" is a vehicle.
    has_classes = any(len(own) > 1 and own[0] in named for own in steps.values())
    if not (has_classes or (len(named) == len(tops) > 1)):
        return {"": {file: own[0] if own else "" for file, own in steps.items()}}
    sets: dict[str, dict[str, str]] = {}
    for file, own in steps.items():
        if own and own[0] in named:
            sets.setdefault(named[own[0]], {})[file] = own[1] if len(own) > 1 else ""
    return sets


def _listed(files: list[str], root: Path) -> str:
    return listing((file[len(str(root)) + 1 :] for file in files), 8)


def _usual_shape(files: list[str]) -> Shape:
    channels, heights, widths = zip(
        *map(pictures.form, files[:: len(files) // 100 + 1]), strict=True
    )
    height, width = median_low(heights), median_low(widths)
    scale = min(1, LONGEST_SIDE / max(height, width))
    return max(channels), max(1, round(height * scale)), max(1, round(width * scale))


def _part(
    labelled: Sequence[tuple[str, str]],
    source: str,
    shape: Shape,
    progress: Progress,
    *,
    exact: bool = False,
) -> Part:
    files, labels = zip(*labelled, strict=True)
    values = pictures.read_pictures(files, shape, progress, exact=exact)
    x = Table(values, places=np.array(files), unit="file", source=source)
    if not any(labels):
        return Part(x, None)
    y = text_column(unicodedata.normalize("NFC", label) or None for label in labels)
    return Part(
        x, replace(y, places=x.places, unit="file", source=source, all_text=True, factors=(0,))
    )
