"""From the `data` section to a data set: open, describe the columns, split, learn, encode."""

from dataclasses import replace

import numpy as np

from nnlab.config.data import Data, InMemory, names_in
from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Dataset, Layout, Rows, Split, Task
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress, silent
from nnlab.data import columns, roles, summary, targets
from nnlab.data.catalogue import SETS, Known
from nnlab.data.cells import listing
from nnlab.data.copies import with_copies
from nnlab.data.hashing import digest
from nnlab.data.identifiers import group_numbers
from nnlab.data.images import Shape, flattened, image_shape
from nnlab.data.looks import in_training_order, with_look
from nnlab.data.matching import rows_like, with_labels
from nnlab.data.sources import open_data, open_new
from nnlab.data.splits import hold_out
from nnlab.data.table import Table


def load_dataset(settings: Data, seed: int, progress: Progress = silent) -> Dataset:
    """Columns get their roles from the whole file. All else is learnt from the training rows."""
    name, (part, test_part) = open_data(settings, progress)
    if part is None:
        raise InputError(f"{settings.path} has no training rows. Name them with data.x_train.")
    if not (len(part.x) and part.x.width):
        raise InputError(f"{part.x.source} has no rows of data.")
    known, notes = SETS.get(name, Known(name)), summary.reading_notes(part.x)
    table, stacked = flattened(part.x, settings.image)
    y, target_columns = _target(table, part.y, settings, known, notes)
    table, y = with_labels(table, y, notes)
    task = _task(y, settings, notes)
    layout = Layout(task, table.width, targets=targets.target_names(y, task))
    y = targets.as_labels(y) if task == "classification" else y

    described, group, time, left_out = (
        roles.Description([], None, None, [])
        if not target_columns and _are_bare_images(table, stacked, settings)
        else roles.describe(table, target_columns, settings, regression=task == "regression")
    )
    places = [place for place, column in enumerate(described) if column.is_input]
    x = table.columns(places) if described else table
    x = columns.converted(x, [described[place] for place in places], roles.remedy_for)
    image = _image(x, described, settings, stacked)
    groups = None if group is None else group_numbers(table, group)
    groups = with_copies(x.values, groups)
    times = None if time is None else roles.read_times(table, time, described[time])
    layout = replace(
        layout,
        image=image,
        group="" if group is None else table.name(group),
        time="" if time is None else table.name(time),
        missing=None if settings.missing == "auto" else settings.missing,
    )

    share = 0.2 if settings.test == "auto" and test_part is None else settings.test
    split = Split(np.arange(len(x)), np.arange(0))
    if isinstance(share, float):
        strata = y.distinct(0)[1] if task == "classification" else np.zeros(len(y), int)
        split = hold_out(
            strata, share, np.random.default_rng([seed, 0]), "data.test", groups, times
        )
    x_train, y_train = (each.rows(split.train) if len(split.held_out) else each for each in (x, y))

    layout, used = columns.learnt(x_train, described, layout, left_out)
    if task == "classification":
        classes = targets.learn_classes(y_train, declared=settings.task != "auto")
        names = targets.class_names(classes, known.class_names)
        layout = replace(layout, classes=classes, class_names=names)
    if image:
        layout = with_look(x_train.values, layout, flat=not stacked)

    def rows(x: Table, y: Table, index: Array) -> Rows:
        values = in_training_order(columns.encoded(x.columns(used), layout), layout)
        own_groups, own_times = (None if each is None else each[index] for each in (groups, times))
        return Rows(values, *targets.encode_targets(y, layout), x.row_places, own_groups, own_times)

    train, test = rows(x_train, y_train, split.train), None
    if len(split.held_out):
        test = rows(x.rows(split.held_out), y.rows(split.held_out), split.held_out)
    elif share:
        if share != "auto":
            test_part = open_new(
                share.value if isinstance(share, InMemory) else share, layout, progress
            )
        assert test_part is not None
        notes += summary.reading_notes(test_part.x)
        test = rows_like(test_part, layout, notes)
    dataset = _dataset(name, layout, train, test)
    notes += summary.split_notes(layout, split, len(x), groups, times)
    notes += [*left_out, *summary.encoding_notes(dataset)]
    if test and test.unseen:
        notes.append(
            f"No training row has the test class {listing(test.unseen)}, "
            "so its rows count as errors."
        )
    return replace(
        dataset,
        notes=tuple(notes),
        source_unit=(test_part.x if test_part and not len(split.held_out) else x).unit,
    )


def _target(
    x: Table, y: Table | None, settings: Data, known: Known, notes: list[str]
) -> tuple[Table, list[int]]:
    """The targets, and the columns of `x` that hold them."""
    dropped, wanted = x.find(names_in(settings.drop)), names_in(settings.target)
    if len(set(dropped)) == x.width:
        raise InputError(f"data.drop leaves {x.source} no columns. Keep the inputs and the target.")
    if y is not None:
        y = flattened(y)[0]
        y = y.columns(y.find(wanted)) if wanted else y
        # As when x is a whole frame, and y one column of it.
        pairs = ((x.names.index(name), own) for own, name in enumerate(y.names) if name in x.names)
        copies = [column for column, own in pairs if x.cells(column) == y.cells(own)]
        if copies:
            notes.append(f"Left out of the inputs, as the target: {listing(map(x.name, copies))}.")
        return y, copies
    if not wanted:
        rest = x.without(dropped)
        usual = known.target if known.target in rest.names else None
        wanted = [usual or rest.name(targets.infer_target(rest))]
        notes.append(f"The target is taken to be {wanted[0]}; data.target chooses another.")
    found = x.find(wanted)
    if both := set(found) & set(x.find(names_in(settings.categorical))):
        raise InputError(
            f"data.categorical is for inputs, but {x.name(min(both))} is the target. "
            "Take it off that list, and set data.task: classification."
        )
    return x.named().columns(found), found


def _task(y: Table, settings: Data, notes: list[str]) -> Task:
    if settings.task != "auto":
        return settings.task
    task, reason = targets.infer_task(y)
    notes.append(f"The task is {task}, as {reason}; data.task overrides this.")
    return task


def _are_bare_images(x: Table, stacked: Shape | None, settings: Data) -> bool:
    """Whether there are only pixels, which need no description."""
    names_columns = (
        settings.drop or settings.categorical or {settings.group, settings.time} - {"auto", None}
    )
    return not (x.names or x.levels or names_columns) and bool(
        image_shape(x, settings.image, stacked)
    )


def _image(
    x: Table, described: list[Column], settings: Data, stacked: Shape | None
) -> Shape | None:
    image = image_shape(x, settings.image, stacked)
    other = next((each for each in described if each.role in {"category", "date"}), None)
    if image and other and (settings.image != "auto" or stacked):
        raise InputError(
            f"{x.source}: column {other.name} holds categories or dates, but images need "
            "numbers. List it under data.drop, or set data.image: none."
        )
    return None if other else image


def _dataset(name: str, layout: Layout, train: Rows, test: Rows | None) -> Dataset:
    test_fingerprint = None
    if test is not None:
        # By spelling, as the numbering of the classes depends on the training rows.
        labels = np.array([str(label) for label in layout.classes + test.unseen])
        test_fingerprint = digest(test.x, labels[test.y] if len(labels) else test.y)
    meaning = (
        layout.task,
        layout.columns,
        layout.categories,
        layout.image,
        layout.targets,
        layout.classes,
    )
    ties = (each for each in (train.groups, train.times) if each is not None)
    fingerprint = digest(train.x, train.y, *ties, repr(meaning), test_fingerprint or "")
    return Dataset(name, layout, train, test, fingerprint, test_fingerprint)
