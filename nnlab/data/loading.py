"""From the `data` section to a data set: open, describe the columns, split, learn, encode."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnlab.compute.threads import using_threads
from nnlab.config.data import Data, InMemory, names_in
from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Dataset, Layout, Rows, Task
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress, silent
from nnlab.data import columns, roles, targets
from nnlab.data.catalogue import SETS, Known
from nnlab.data.cells import listing
from nnlab.data.copies import copied_from, first_copies, telling_columns, with_copies
from nnlab.data.hashing import digest
from nnlab.data.identifiers import counters, group_numbers
from nnlab.data.images import Shape, flattened, image_shape
from nnlab.data.looks import in_training_order, with_look
from nnlab.data.matching import rows_like, with_labels
from nnlab.data.notes import encoding_notes, reading_notes, split_notes
from nnlab.data.orientation import with_class_means
from nnlab.data.parts import Part
from nnlab.data.sources import open_data, open_new
from nnlab.data.splits import hold_out
from nnlab.data.table import Table

MOST_DESCRIBED = 1000  # nameless columns of an array; describing more takes longer than a fit


class Converted(NamedTuple):
    """The training file's rows with their inputs converted, before anything is learnt from them."""

    x: Table
    y: Table
    groups: Array | None
    times: Array | None
    telling: Array | None  # the columns that show copies, if some of those differ in a tag

    def groups_with_copies(self, first: Array | None = None) -> Array | None:
        """The groups, joined so that copies share one. `first` is the rows' `first_copies`."""
        x, groups = self.x.values, with_copies(self.x.values, self.groups, first)
        return groups if self.telling is None else with_copies(x[:, self.telling], groups)

    def take(self, index: Array) -> Converted:
        groups, times = (None if own is None else own[index] for own in (self.groups, self.times))
        return Converted(self.x.rows(index), self.y.rows(index), groups, times, self.telling)

    def rows(self, layout: Layout, used: list[int]) -> Rows:
        x = in_training_order(columns.encoded(self.x.columns(used), layout), layout)
        y, unseen = targets.encode_targets(self.y, layout)
        return Rows(x, y, unseen, self.x.row_places, self.groups, self.times)


@using_threads()
def load_dataset(settings: Data, seed: int, progress: Progress = silent) -> Dataset:
    """Columns get their roles from the whole file. All else is learnt from the training rows."""
    name, (part, test_part) = open_data(settings, progress)
    if part is None:
        raise InputError(f"{settings.path} has no training rows. Name them with data.x_train.")
    known, notes = SETS.get(name, Known(name)), reading_notes(part.x)
    whole, layout = _converted(part, settings, known, notes)

    wanted = 0.2 if settings.test == "auto" and test_part is None else settings.test
    kept, held = _split(whole, layout, wanted, seed) if isinstance(wanted, float) else (whole, None)
    layout, used = columns.learnt(kept.x, layout, notes)
    if layout.task == "classification":
        classes = targets.learn_classes(kept.y, declared=settings.task != "auto")
        names = targets.class_names(classes, known.class_names)
        layout = replace(layout, classes=classes, class_names=names)
    if layout.image:
        layout = with_look(kept.x.values, layout, part.x)

    train, test, unit = kept.rows(layout, used), held and held.rows(layout, used), whole.x.unit
    layout, familiar = with_class_means(layout, train), None
    telling = None if whole.telling is None else np.searchsorted(used, whole.telling)
    if wanted and not held:
        source = wanted.value if isinstance(wanted, InMemory) else wanted
        given = test_part if test_part and wanted == "auto" else open_new(source, layout, progress)
        notes += reading_notes(given.x)
        test, unit = rows_like(given, layout, notes), given.x.unit
        first = first_copies(train.x, test.x)  # one search serves both
        train = replace(train, groups=whole.groups_with_copies(first[: len(train)]))
        familiar = _copied(train, test, telling, first)
        if test.groups is not None and whole.groups is not None:
            familiar |= np.isin(test.groups, whole.groups) & (test.groups >= 0)
    elif not test:
        train = replace(train, groups=whole.groups_with_copies())
    elif whole.groups is not None or len(used) < whole.x.width:
        # Only then can a draw part copies: across groups, or alike but for an unused column.
        familiar = _copied(train, test, telling)
    dataset = Dataset(name, layout, train, test, *_fingerprints(layout, train, test), (), unit)
    notes += split_notes(dataset, drawn_from=len(whole.x) if held else None)
    return replace(dataset, notes=(*notes, *encoding_notes(dataset)), familiar=familiar)


def _copied(train: Rows, test: Rows, telling: Array | None, first: Array | None = None) -> Array:
    """For each test row, whether training has its copy, perhaps under another tag."""
    copied = copied_from(train.x, test.x, first)
    if telling is not None:
        copied |= copied_from(train.x[:, telling], test.x[:, telling])
    return copied


def _converted(
    part: Part, settings: Data, known: Known, notes: list[str]
) -> tuple[Converted, Layout]:
    """With a layout that has the task and each column's role."""
    if not (len(part.x) and part.x.width):
        raise InputError(f"{part.x.source} has no rows of data.")
    table, stacked = flattened(part.x, settings.image)
    y, target_columns = _target(table, part.y, settings, known, notes)
    table, y = with_labels(table, y, notes)
    task = _task(y, settings, notes)
    if target_columns or not _are_bare_numbers(table, stacked, settings):
        described, group, time = roles.describe(table, y, target_columns, settings, task, notes)
    else:
        described, group, time = [], None, None
    places = [place for place, column in enumerate(described) if column.is_input]
    x = table.columns(places) if described else table
    x = columns.converted(x, [described[place] for place in places], roles.remedy_for)
    layout = Layout(
        task,
        x.width,
        image=_image(x, described, settings, stacked),
        targets=targets.target_names(y, task),
        described=tuple(described),
        group="" if group is None else table.name(group),
        time="" if time is None else table.name(time),
        missing=None if settings.missing == "auto" else settings.missing,
    )
    groups = None if group is None else group_numbers(table, group)
    times = None if time is None else roles.read_times(table, time, described[time])
    y = targets.as_labels(y) if task == "classification" else y
    telling = None if layout.image else telling_columns(x.values, y.values)
    return Converted(x, y, groups, times, telling), layout


def _split(
    whole: Converted, layout: Layout, share: float, seed: int
) -> tuple[Converted, Converted]:
    whole = whole._replace(groups=whole.groups_with_copies())
    y, random = whole.y, np.random.default_rng([seed, 0])
    strata = y.distinct(0)[1] if layout.task == "classification" else np.zeros(len(y), int)
    kept, held = hold_out(strata, share, random, "data.test", whole.groups, whole.times)
    return whole.take(kept), whole.take(held)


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


def _are_bare_numbers(x: Table, stacked: Shape | None, settings: Data) -> bool:
    """Whether there are only pixels, or very many plain numbers, which need no description."""
    ties = {settings.group, settings.time} - {"auto", None}
    if x.names or x.levels or settings.drop or settings.categorical or ties:
        return False
    if image_shape(x, settings.image, stacked):
        return True
    is_wide = x.width > MOST_DESCRIBED and not x.all_text
    return is_wide and not counters(x, (), (), None, regression=False)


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


def _fingerprints(layout: Layout, train: Rows, test: Rows | None) -> tuple[str, str | None]:
    """Of all the rows, and of the test rows."""
    of_test = None
    if test is not None:
        # By spelling, as the numbering of the classes depends on the training rows.
        labels = np.array([str(label) for label in layout.classes + test.unseen])
        of_test = digest(test.x, labels[test.y] if len(labels) else test.y)
    meaning = repr((layout.task, layout.columns, layout.categories, layout.image, layout.classes))
    ties = (each for each in (train.groups, train.times) if each is not None)
    return digest(train.x, train.y, *ties, meaning, of_test or ""), of_test
