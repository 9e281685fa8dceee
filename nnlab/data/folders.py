"""Folders of pictures: a subfolder for each class, perhaps inside `train` and `test`."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median_low

import numpy as np

from nnlab.core.dataset import Layout, Look
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress
from nnlab.data.cells import folded, listing
from nnlab.data.images import Shape
from nnlab.data.parts import Part, Parts
from nnlab.data.readers import pictures
from nnlab.data.table import Table, text_column

LONGEST_SIDE = 64  # by default, larger pictures are shrunk to this
_SETS = re.compile(
    r"(?:.*?[\W_])??(train|test|val)(?:ing|id|idation)?"
    r"(?:(?:data|set|image|img|pic|picture|photo|file)s?)*(?:[\W_\d].*)?"
)
Steps = dict[str, list[str]]  # for each file, the folders that lead to it


def read_training_folder(root: Path, shape: Shape | None, progress: Progress) -> Parts:
    files, others = _walk(root)
    sets = _sets(root, files)
    notes = []
    train = _labelled(sets.get("train") or sets.get("", {}))
    if not train:
        raise InputError(
            f"{root} has no subfolders of pictures that are clearly classes. Put each class's "
            "pictures in one subfolder of its own, perhaps inside train and test, or name a data "
            "file."
        )
    test, val = (_labelled(sets.get(which, {}), train.values()) for which in ("test", "val"))
    if val:
        notes.append(f"Its validation folder gives {'training' if test else 'test'} rows.")
        (train if test else test).update(val)
    if unused := [file for file in files if file not in train and file not in test]:
        notes.append(
            f"In no class's own folder, and so left out: {_listed(unused, root)}. "
            "For pictures without labels, use nnlab predict after training."
        )
    notes += _passed_over(others, root)
    if shape is None:
        shape = _usual_shape(list(train))
        notes.append(
            f"Pictures are read as {list(shape)} (channels, height, width); see data.image."
        )
    if shape[0] not in pictures.MODES:
        raise InputError(f"data.image has {shape[0]} channels, but pictures have 1 to 4.")
    depth = pictures.bit_depth(list(train))
    x, y = _part([*train.items()], str(root), shape, progress, depth)
    return Parts(
        Part(replace(x, notes=tuple(notes)), y),
        _part([*test.items()], str(root), shape, progress, depth) if test else None,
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
        labels = _labelled(chosen, map(str, layout.classes + layout.class_names))
        labelled += ((file, labels.get(file, "")) for file in chosen)
        if unused := [file for file in files if file not in chosen]:
            notes.append(f"In another set or a copy, and so left out: {_listed(unused, path)}.")
        notes += _passed_over(others, path)
    files, look = [file for file, _ in labelled], layout.look or Look()
    if look.background and look.aspect:
        _check_proportions(files, look.aspect)
    # Where the ink is always as strong, each file shows its own depth.
    depth = 0 if look.ink else look.bit_depth or pictures.bit_depth(files)
    x, y = _part(labelled, str(paths[0]), layout.image, progress, depth, exact=not layout.look)
    return Part(replace(x, notes=tuple(notes)), y)


def _check_proportions(files: list[str], aspect: float) -> None:
    for file in files:
        _, height, width = pictures.form(file)
        if not 2 / 3 <= width / height / aspect <= 3 / 2:
            raise InputError(
                f"{file} is {width} wide and {height} high, and would be stretched out of shape. "
                f"Crop or pad it to the training images' proportions, {aspect:.3g} to 1."
            )


def _walk(root: Path) -> tuple[list[str], list[str]]:
    """The pictures at any depth, in order, and everything else."""
    files, others, seen = list[str](), list[str](), set[str]()
    for folder, inner, names in os.walk(root, followlinks=True, onerror=_refuse):
        seen.add(os.path.realpath(folder))
        start = os.path.join(folder, "")  # noqa: PTH118 - a Path for each file would be slow
        passed = [
            name
            for name in inner
            if name.startswith((".", "__MACOSX")) or os.path.realpath(start + name) in seen
        ]
        others += sorted(start + name for name in passed)
        inner[:] = sorted(set(inner) - set(passed))
        for name in sorted(names):
            path = start + name
            is_picture = not name.startswith(".") and pictures.is_picture(path)
            (files if is_picture else others).append(path)
    return files, others


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _sets(root: Path, files: list[str]) -> dict[str, dict[str, str]]:
    """For each of train, val and test (or "" for all), its files and their classes, if any."""
    steps = {file: _inside(file, root).split(os.sep)[:-1] for file in files}  # noqa: PTH206
    steps = _unwrapped(steps)
    tops = _folders(steps)
    named = {top: match[1] for top in tops if (match := _SETS.fullmatch(folded(top)))}
    # Among classes, "train" is a vehicle.
    plain = [top for top in tops if top not in named and "" in tops[top]]
    has_classes = len(plain) < 3 and any(tops[top] - {""} for top in named)
    if not (has_classes or (len(named) == len(tops) and len(set(named.values())) > 1)):
        return {"": _classes(steps)}
    sets: dict[str, dict[str, str]] = {}
    for top in sorted(named):
        inside = {file: own[1:] for file, own in steps.items() if own[:1] == [top]}
        sets.setdefault(named[top], {}).update(_classes(_unwrapped(inside)))
    return sets


def _folders(steps: Steps) -> dict[str, set[str]]:
    """The top folders, each with its subfolders, and "" if it has pictures of its own."""
    tops: dict[str, set[str]] = {}
    for own in filter(None, steps.values()):
        tops.setdefault(own[0], set()).add(own[1] if len(own) > 1 else "")
    return tops


def _unwrapped(steps: Steps) -> Steps:
    """Without what archives add: a folder around everything, or a second copy inside the first."""
    tops = _folders(steps)
    copies = {top for top, inner in tops.items() if len(inner) > 1 and inner <= tops.keys() - {top}}
    if 0 < len(copies) < len(tops):
        return _unwrapped({file: own for file, own in steps.items() if not copies & {*own[:1]}})
    if len(tops) == 1 and all(len(inner) > 2 or "" not in inner for inner in tops.values()):
        return _unwrapped({file: own[1:] for file, own in steps.items()})
    return steps


def _classes(steps: Steps) -> dict[str, str]:
    """Each file's top folder. In a/cat, a/dog, b/cat and b/dog, either level may be the classes."""
    inner = [names - {""} for names in _folders(steps).values()]
    unclear = (
        len(inner) > 1
        and all(names == inner[0] for names in inner)
        and sum(not _SETS.fullmatch(folded(name)) for name in inner[0]) > 1
    )
    return {file: own[0] if own and not unclear else "" for file, own in steps.items()}


def _labelled(files: dict[str, str], classes: Iterable[str] = ()) -> dict[str, str]:
    """Those with a class. A lone folder that is none of the `classes`, as test/unknown, is none."""
    labelled = {file: label for file, label in files.items() if label}
    given, known = ({folded(name) for name in set(names)} for names in (labelled.values(), classes))
    return {} if known and len(given) == 1 and not given <= known else labelled


def _inside(file: str, root: Path) -> str:
    """Its path from the root, which ends in a separator only if it is a whole drive."""
    return file[len(str(root)) :].lstrip(os.sep)


def _listed(files: list[str], root: Path) -> str:
    return listing((_inside(file, root) for file in files), 8)


def _passed_over(others: list[str], root: Path) -> list[str]:
    return [f"Passed over, as hidden or not pictures: {_listed(others, root)}."] if others else []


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
    depth: int,
    *,
    exact: bool = False,
) -> Part:
    files, labels = zip(*labelled, strict=True)
    values = pictures.read_pictures(files, shape, progress, exact=exact, depth=depth)
    x = Table(values, places=np.array(files), unit="file", source=source)
    if not any(labels):
        return Part(x, None)
    y = text_column(unicodedata.normalize("NFC", label) or None for label in labels)
    return Part(
        x, replace(y, places=x.places, unit="file", source=source, all_text=True, factors=(0,))
    )
