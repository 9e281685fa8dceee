"""The column to predict, the task that it implies, and its values as the models take them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Label, Layout, Task
from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare, is_gap, listing, spaced
from nnlab.data.columns import check_finite
from nnlab.data.levels import check_spelling, matching, ordered, typed
from nnlab.data.quantities import describe_numbers, read_numbers
from nnlab.data.roles import role_of
from nnlab.data.table import Table

_PLAIN_NAMES = {"label", "labels", "class", "target"}
_LIKELY_NAMES = {"y", "outcome", "response", "species", "diagnosis"}
USUAL_NAMES = tuple(sorted(_PLAIN_NAMES | _LIKELY_NAMES))
# What people predict, and what they predict it from.
_AMOUNTS = re.compile(
    r"price|cost|rent|sales|revenue|profit|salary|wage|income|earnings|charges|fare|tip|value|"
    r"amount|score|marks?|grade|rating|quality|yield|demand|consumption|strength|mpg|survived|churn"
)
_TRAITS = re.compile(
    r"sex|gender|colou?r|side|city|town|region|state|country|district|location|zone|origin|"
    r"neighbou?rhood|brand|make|season|weekday|day|month|department|occupation|education|embarked"
)


def infer_target(table: Table) -> int:
    """The one plain candidate: by its name, or as the only column of categories."""
    names = [bare(name) for name in table.named().names]
    candidates = {column for column, name in enumerate(names) if name in _PLAIN_NAMES}
    amounts = [column for column, name in enumerate(table.names) if _is_named(name, _AMOUNTS)]
    if not candidates:
        likely = _LIKELY_NAMES - {"y"} if "z" in names else _LIKELY_NAMES
        candidates = {column for column, name in enumerate(names) if name in likely}
        text = [column for column in table.levels if _holds_classes(table, column)]
        numbered = len({name.rstrip("0123456789") for name in names[1:]}) == 1 < len(names) - 1
        if (text == [table.width - 1] or (text == [0] and numbered)) and text[0] not in candidates:
            rivalled = amounts and text[0] not in amounts
            if not (rivalled or _is_named(table.name(text[0]), _TRAITS)):
                candidates.add(text[0])
    if len(candidates) == 1:
        return candidates.pop()
    example = table.name(max(candidates or amounts, default=table.width - 1))
    raise InputError(
        f"Which column of {table.source} is to be predicted? {table.columns_told(30)} "
        "Name it with --target, or in a config:\n"
        f"  data:\n    path: ...\n    target: {example}"
    )


def _is_named(name: str, words: re.Pattern[str]) -> bool:
    return any(map(words.fullmatch, spaced(name).split()))


def _holds_classes(table: Table, column: int) -> bool:
    logical = all(str(word).lower() in {"true", "false"} for word in table.levels[column])
    return logical or role_of(table, column) == "category"


def unlabelled(y: Table) -> Array:
    """For each row, whether a target is missing. Among numbers, a dash is a gap too."""
    gaps = np.asarray((y.values != y.values).any(axis=1))
    for column, words in y.levels.items():
        dashes = [code for code, word in enumerate(words) if is_gap(word)]
        if dashes and len(words) > len(dashes) + 1 and role_of(y, column) == "number":
            gaps |= np.isin(y.values[:, column], dashes)
    return gaps


def is_one_hot(y: Table) -> bool:
    if y.width == 1 or any(role_of(y, column) != "number" for column in y.levels):
        return False
    values = _numbers(y, "Correct it, or check data.target.")
    return bool(np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())


def _numbers(y: Table, remedy: str, described: Sequence[Column] = ()) -> Array:
    known = {column.name: column for column in described if column.role == "target"}
    columns = (known.get(y.name(c)) or describe_numbers(y, c, "target") for c in range(y.width))
    values = np.column_stack([read_numbers(y, c, each, remedy) for c, each in enumerate(columns)])
    check_finite(replace(y, values=values))
    return values


def as_labels(y: Table) -> Table:
    """One column of labels. One-hot columns give their names, or else their numbers from 0."""
    if y.width > 1:
        if not is_one_hot(y):
            raise InputError(
                f"{y.source}: classes need one column of labels, or one-hot columns. "
                "For several numeric targets, set data.task: regression."
            )
        codes = _numbers(y, "").argmax(axis=1)[:, None]
        levels: dict[int, tuple[Label, ...]] = {0: y.names} if y.names else {}
        return replace(y, values=codes, names=(), levels=levels, factors=(0,))
    check_finite(y)
    if not (y.levels and y.all_text):
        return y
    # In a file, where all is text, labels that spell numbers are numbers.
    words, index = y.distinct(0)
    labels = typed(words)
    codes_of = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    codes = np.array([codes_of[label] for label in labels])[index]
    return replace(y, values=codes[:, None], levels={0: tuple(codes_of)})


def infer_task(y: Table) -> tuple[Task, str]:
    """The task, and the reason for it."""
    if y.width > 1:
        if is_one_hot(y):
            return "classification", "the target is one-hot"
        return "regression", f"the target has {y.width} columns"
    if y.factors or role_of(y, 0) != "number":
        return "classification", "the target holds categories"
    numbers = _numbers(y, "Correct it, or set data.task: classification.")
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    name = y.names[0] if y.names else y.source  # such as "work.rdata (train.labels)"
    called_labels = bool(re.search(r"(?i)(labels?|class)\)?$", name))
    if (values % 1).any():
        if called_labels and len(values) <= 12 and counts.min() >= 3:
            return "classification", f"the target is called a label, and takes {len(values)} values"
        return "regression", "the target has fractions"
    task: Task = "classification" if _are_codes(values, counts, called_labels) else "regression"
    return task, f"the target takes {len(values):,} whole values in {len(y):,} rows"


def _are_codes(values: Array, counts: Array, called_labels: bool) -> bool:
    """Whether whole numbers stand for classes. Prices, ages, marks and counts do not."""
    if len(values) <= 2:
        return True
    repeats = counts.mean()
    numbered = values[0] in {0, 1} and values[-1] < 1.2 * len(values) + 1
    if called_labels:
        return bool(numbered or (len(values) <= 100 and repeats >= 2))
    even = repeats >= 2 and counts.max() <= 3 * counts.min()
    few = len(values) <= (26 if numbered else 12) and np.abs(values).max() < 100 and repeats >= 3
    return bool((numbered and even) or (few and not _is_a_curve(counts)))


def _is_a_curve(counts: Array) -> bool:
    """Whether neighbouring values are about as common as each other, though far ones are not."""
    roots = np.sqrt(counts)  # whose variance by chance is a quarter
    return bool(len(counts) > 8 and np.mean(np.diff(roots) ** 2) < roots.var() > 0.5)


def learn_classes(y: Table, declared: bool) -> tuple[Label, ...]:
    """The labels of the training rows. Unless the task is `declared`, doubtful ones are refused."""
    labels = ordered(y.distinct(0)[0])
    if len(labels) < 2:
        raise InputError(
            f"{y.source}: every training row has the class {labels[0]!r}. "
            "Classification needs two or more: check data.target, and any data.time."
        )
    if not declared and y.levels and not y.factors:
        remedy = "If these are the classes, set data.task: classification."
        check_spelling(y, 0, remedy)
        if role_of(y, 0) in {"identifier", "date"}:
            raise InputError(
                f"{y.source}: the target has {len(labels):,} different texts in {len(y):,} rows, "
                f"such as {labels[0]!r}. Check data.target. {remedy}"
            )
    return labels


def encode_targets(y: Table, layout: Layout) -> tuple[Array, tuple[Label, ...]]:
    """The `y` and `unseen` of `Rows`, from rows that all have their targets."""
    if layout.task == "regression":
        if y.width != len(layout.targets):
            raise InputError(f"{y.source} has {y.width} targets, not {len(layout.targets)}.")
        remedy = "Regression needs numbers: correct it, or check data.target."
        values = _numbers(y, remedy, layout.described)
        if np.isnan(values).any():
            row, column = np.argwhere(np.isnan(values))[0]
            raise InputError(f"{y.place(row, column)}: the target is no number. {remedy}")
        return values, ()
    y = as_labels(y) if y.width > 1 else y
    check_finite(y)
    labels, index = y.distinct(0)
    codes = matching(labels, layout.classes)
    if all(code is None for code in codes) and layout.class_names:
        codes = matching(labels, layout.class_names)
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
