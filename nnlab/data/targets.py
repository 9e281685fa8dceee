"""The column to predict, the task that it implies, and its values as the models take them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout, Task
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, listing
from nnlab.data.columns import Contents, check_finite, check_spelling, matching, ordered
from nnlab.data.table import Table, bare

_PLAIN_NAMES = {"label", "labels", "class", "target"}
_LIKELY_NAMES = {"y", "outcome", "response", "species", "diagnosis"}


def infer_target(table: Table) -> int:
    """The one plain candidate: by its name, or as the only column of categories."""
    names = [bare(name) for name in table.named().names]
    candidates = {column for column, name in enumerate(names) if name in _PLAIN_NAMES}
    if not candidates:
        likely = _LIKELY_NAMES - {"y"} if "z" in names else _LIKELY_NAMES
        candidates = {column for column, name in enumerate(names) if name in likely}
        text = [c for c in table.levels if Contents(table, c).are_categories]
        numbered = len({name.rstrip("0123456789") for name in names[1:]}) == 1 < len(names) - 1
        if text == [table.width - 1] or (text == [0] and numbered):
            candidates.add(text[0])
    if len(candidates) == 1:
        return candidates.pop()
    header = "Its columns are" if table.names else "It has no header, so its columns are"
    example = table.name(max(candidates, default=table.width - 1))
    raise InputError(
        f"Which column of {table.source} is to be predicted? {header} "
        f"{listing(table.named().names, 30)}. Name it in the config, like this:\n"
        f"  data:\n    path: ...\n    target: {example}"
    )


def is_one_hot(y: Table) -> bool:
    values = y.values
    return y.width > 1 and bool(np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())


def from_one_hot(y: Table) -> Table:
    """One column of labels: the names of the columns, or else their numbers from 0."""
    if y.width == 1:
        return y
    if not is_one_hot(y):
        raise InputError(
            f"{y.source}: classes need one column of labels, or one-hot columns. "
            "For several numeric targets, set data.task: regression."
        )
    codes = y.values.argmax(axis=1)[:, None]
    return replace(y, values=codes, names=(), levels={0: y.names} if y.names else {}, factors=(0,))


def infer_task(y: Table) -> tuple[Task, str]:
    """The task, and the reason for it."""
    if y.width > 1:
        if is_one_hot(y):
            return "classification", "the target is one-hot"
        return "regression", f"the target has {y.width} columns"
    contents = Contents(y, 0)
    if y.factors or (y.levels and not contents.are_numbers):
        return "classification", "the target holds categories"
    numbers = y.numbers(0, "Correct it, or set data.task: classification.")
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if (values % 1).any():
        return "regression", "the target has fractions"
    called_labels = re.search(r"(?i)(labels?|class)\)?$", y.names[0] if y.names else y.source)
    task: Task = "classification" if _are_codes(values, counts, called_labels) else "regression"
    return task, f"the target takes {len(values):,} whole values in {len(y):,} rows"


def _are_codes(values: Array, counts: Array, called_labels: object) -> bool:
    """Whether whole numbers stand for classes. Prices, ages and counts do not."""
    if len(values) <= 2:
        return True
    repeats = counts.mean()
    numbered = values[0] in {0, 1} and values[-1] < 1.2 * len(values) + 1
    if called_labels:
        return bool(numbered or (len(values) <= 100 and repeats >= 2))
    even = repeats >= 2 and counts.max() <= 3 * counts.min()
    few = len(values) <= (26 if numbered else 12) and np.abs(values).max() < 100 and repeats >= 3
    return bool(few or (numbered and even))


def check_complete(y: Table) -> None:
    gaps = y.values != y.values
    if gaps.any():
        row, column = np.argwhere(gaps)[0]
        count = int(gaps.any(axis=1).sum())
        others = f", as in {count - 1:,} more rows" if count > 1 else ""
        raise InputError(
            f"{y.place(row, column)}: the target is missing{others}. Fill it in, or delete the row."
        )
    check_finite(y)


def learn_classes(y: Table, declared: bool) -> tuple[Label, ...]:
    """The labels of the training rows. Unless the task is `declared`, doubtful ones are refused."""
    labels = ordered(y.distinct(0)[0])
    if len(labels) < 2:
        raise InputError(
            f"{y.source}: every training row has the class {labels[0]!r}. "
            "Classification needs two or more: check data.target."
        )
    if not declared and y.levels and not y.factors:
        remedy = "If these are the classes, set data.task: classification."
        check_spelling(y, 0, remedy)
        if Contents(y, 0).are_identifiers:
            raise InputError(
                f"{y.source}: the target has {len(labels):,} different texts in {len(y):,} rows, "
                f"such as {labels[0]!r}. Check data.target. {remedy}"
            )
    return labels


def encode_targets(y: Table, layout: Layout) -> tuple[Array, tuple[Label, ...]]:
    """The `y` and `unseen` of `Rows`."""
    if layout.task == "regression":
        if y.width != len(layout.targets):
            raise InputError(f"{y.source} has {y.width} targets, not {len(layout.targets)}.")
        remedy = "Regression needs numbers: correct it, or check data.target."
        values = np.column_stack([y.numbers(column, remedy) for column in range(y.width)])
        check_complete(replace(y, values=values))
        return values, ()
    check_complete(y := from_one_hot(y))
    labels, index = y.distinct(0)
    codes = matching(labels, layout.classes)
    if all(code is None for code in codes):
        raise InputError(
            f"{y.source} has the labels {listing(labels)}, but the training rows have "
            f"{listing(layout.classes)}. Spell them alike."
        )
    unseen = ordered([label for label, code in zip(labels, codes, strict=True) if code is None])
    extra = {label: len(layout.classes) + place for place, label in enumerate(unseen)}
    every = [extra[label] if c is None else c for label, c in zip(labels, codes, strict=True)]
    return np.array(every)[index], unseen


def target_names(y: Table, task: Task) -> tuple[str, ...]:
    if y.names or task == "classification":
        return y.names
    return ("y",) if y.width == 1 else tuple(f"y{column + 1}" for column in range(y.width))


def class_names(classes: Sequence[Label], known: Sequence[str]) -> tuple[str, ...]:
    numbers = [as_number(label) for label in classes]
    fits = all(number in range(len(known)) for number in numbers)
    return tuple(known[int(number or 0)] for number in numbers) if fits else ()
