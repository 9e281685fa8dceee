"""New rows, for testing or prediction, read by the description of the training file."""

import logging
import re
from dataclasses import replace
from statistics import median_low

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Column, Layout, Rows
from nnlab.core.errors import InputError
from nnlab.core.shell import quoted
from nnlab.data.cells import as_number, listing
from nnlab.data.columns import converted, encoded, inputs_of
from nnlab.data.identifiers import group_numbers, row_labels
from nnlab.data.images import flattened
from nnlab.data.looks import conformed
from nnlab.data.orientation import upright
from nnlab.data.parts import Part
from nnlab.data.roles import read_times
from nnlab.data.table import Table, default_names
from nnlab.data.targets import encode_targets, infer_target, unlabelled

log = logging.getLogger("nnlab")


def inputs_like(given: Table, layout: Layout) -> Array:
    if not len(given):
        raise InputError(f"{given.source} has no rows.")
    x, shape = flattened(given, layout.image)
    if shape and layout.image and shape != layout.image:
        raise InputError(
            f"{x.source} holds images of {list(shape)} (channels, height, width), "
            f"but the model takes {list(layout.image)}."
        )
    layout = _described_for(x, layout)
    inputs, x = inputs_of(layout), _named_like(x, layout)
    x = x.columns(x.find([column.name for column in inputs])) if inputs and x.names else x
    plain = converted(x, inputs, lambda column: f"The training rows have {column.role}s there.")
    _check_gaps(plain, x, inputs)
    for place, column in enumerate(inputs):
        _check_percentages(x, place, column)
    values = encoded(plain, layout)
    if not layout.image:
        return values
    return upright(conformed(values, layout, x, flat=not shape), layout, x.source)


def _described_for(x: Table, layout: Layout) -> Layout:
    """Bare pixels need names only to be picked out from among other columns."""
    if layout.described or not x.names or x.width == layout.width:
        return layout
    return replace(layout, described=tuple(map(Column, default_names(layout.width))))


def _named_like(x: Table, layout: Layout) -> Table:
    """With the training file's names. Where either has none, the columns go by position."""
    described, inputs = layout.described, inputs_of(layout)
    if x.names and described:
        unnamed = not layout.columns or all(re.fullmatch(r"V\d+", each.name) for each in described)
        if not unnamed or None not in x.look_up([column.name for column in inputs]):
            _check_repeats(x, layout)
            return x
    width = len(inputs) or layout.width
    if x.names and x.width > width:  # the model knows no names, so these can only be extras
        x = x.without(row_labels(x)) if x.width != len(described) else x
        if x.width > width and (target := _target_by_name(x)) is not None:
            names = _by_position(x.without([target]), layout)
            return replace(
                x, names=(*names[:target], (*layout.targets, "label")[0], *names[target:])
            )
    return replace(x, names=_by_position(x, layout))


def _check_repeats(x: Table, layout: Layout) -> None:
    """Refuse a second, different column of an input's name, which the reader calls `name.1`."""
    known = x.look_up([column.name for column in layout.described])
    pairs = zip(known, layout.described, strict=True)
    used = {x.name(place): place for place, each in pairs if place is not None and each.is_input}
    for place in sorted(set(range(x.width)) - set(known)):
        name, _, number = x.name(place).rpartition(".")
        if number == "1" and name in used and x.cells(place) != x.cells(used[name]):
            raise InputError(
                f"{x.source}: columns {used[name] + 1} and {place + 1} differ, and either may be "
                f"{name}. Remove or rename the one that is not."
            )


def _by_position(x: Table, layout: Layout) -> tuple[str, ...]:
    """The names of all the training file's columns, of all but the targets, or of the inputs."""
    described, inputs = layout.described, inputs_of(layout)
    if not described and x.width == layout.width:
        return ()
    if not layout.described_in_full and {each.name for each in inputs} < {*default_names(x.width)}:
        return default_names(x.width)
    untargeted = [column for column in described if column.role != "target"]
    for columns in (inputs, untargeted, described) if layout.described_in_full else (inputs,):
        if len(columns) == x.width:
            for place, column in enumerate(columns):
                if column.role == "identifier" and (x.values[:, place] % 1 > 0).any():
                    raise InputError(
                        f"{x.source} has no header, and its column {place + 1} does not look like "
                        f"{column.name}, which stood there in training. Add a header."
                    )
            return tuple(column.name for column in columns)
    expected = f": {listing(column.name for column in inputs)}" if layout.columns else ""
    header = " and no header" if layout.columns and x.unit == "line" and not x.names else ""
    raise InputError(
        f"{x.source} has {x.width:,} columns{header}, but the model takes "
        f"{len(inputs) or layout.width:,}{expected}."
    )


def _target_by_name(x: Table) -> int | None:
    try:
        return infer_target(x)
    except InputError:
        return None


def _check_gaps(plain: Table, x: Table, inputs: list[Column]) -> None:
    """Refuse a column that has lost its values."""
    if plain.values.dtype.kind != "f" or not inputs:
        return
    for place in np.flatnonzero(np.isnan(plain.values[0])).tolist():
        column = inputs[place]
        if column.gaps ** len(x) < 0.01 and np.isnan(plain.values[:, place]).all():
            if len(x) > 1:
                raise InputError(
                    f"{x.source}: column {column.name} is blank in every row, but the model needs "
                    f"it. Fill it in, or train with data.drop: [{column.name}]."
                )
            log.warning(f"{x.place(0, place)}: the value is missing, and is filled in.")
    doubtful = np.flatnonzero(np.isnan(plain.values[:, 0]))
    if len(x) > 1 and len(empty := doubtful[np.isnan(plain.values[doubtful]).all(axis=1)]):
        log.warning(
            f"{x.source}: a row without any input gets the prediction for an average one "
            f"({x.unit} {listing(x.row_places[empty], 5)})."
        )


def _check_percentages(x: Table, place: int, column: Column) -> None:
    """Without its sign, 50% may be 50 or 0.5. In a sheet it could have lost its format."""
    if not (column.unit == "%" or (column.fraction_limit and place not in x.fractions)):
        return
    words = x.distinct(place)[0]
    sizes = [abs(number) for number in map(as_number, words) if number and number == number]
    if not sizes:
        return
    is_sheet = x.all_text and x.unit == "row"
    if column.fraction_limit:
        in_doubt = median_low(sizes) > column.fraction_limit
    else:
        signed = any("%" in str(word) for word in words)
        in_doubt = is_sheet or (not signed and median_low(sizes) <= 1)
    if in_doubt:
        where = ", in an .xlsx, .ods or CSV file" if is_sheet else ""
        raise InputError(
            f"{x.source}: column {column.name} may hold fractions or percentages. Write them "
            f"with %, as the training rows do{where}."
        )


def rows_like(part: Part, layout: Layout, notes: list[str]) -> Rows:
    """Labelled rows. `notes` gets a sentence about those that have no label."""
    x, y = part
    if x.values.ndim == 2:
        x = _named_like(x, _described_for(x, layout))
    if y is None:
        y = x.columns(_target_columns(x, layout))
    elif y.names and y.width > 1 and layout.targets and None not in y.look_up(layout.targets):
        y = y.columns(y.find(layout.targets))
    if unlabelled(y).all():
        raise _no_labels(x, f"{listing(y.names) or 'the target'} is blank in every row")
    x, y = with_labels(x, y, notes)
    group, time = (x.look_up([name])[0] if name else None for name in (layout.group, layout.time))
    described = {column.name: column for column in layout.described}
    for place, name in enumerate(layout.targets[: y.width]):
        _check_percentages(y, place, described.get(name, Column(name)))
    return Rows(
        inputs_like(x, layout),
        *encode_targets(y, layout),
        sources=x.row_places,
        groups=None if group is None else group_numbers(x, group),
        times=None if time is None else read_times(x, time, described[layout.time]),
    )


def _target_columns(x: Table, layout: Layout) -> list[int]:
    wanted = layout.targets or ("label",)
    if x.names and None not in x.look_up(wanted):
        return x.find(wanted)
    other = _target_by_name(x) if x.names and not layout.targets else None
    if other is None or x.name(other) in layout.columns:
        if x.unit == "file":
            raise _no_labels(x, "a subfolder for each class")
        raise _no_labels(x, f"column {listing(wanted)}")
    return [other]


def _no_labels(x: Table, detail: str) -> InputError:
    return InputError(
        f"{x.source} has no labels ({detail}), so it cannot be scored. Leave it out of training, "
        f"and then run: nnlab predict latest {quoted(x.source)}"
    )


def with_labels(x: Table, y: Table, notes: list[str]) -> tuple[Table, Table]:
    """The rows whose targets are all there."""
    gaps = unlabelled(y)
    if not gaps.any():
        return x, y
    if gaps.all():
        raise InputError(f"{y.source}: the target is missing in every row. Check data.target.")
    places = y.row_places[gaps].tolist()
    rows = "1 row is" if len(places) == 1 else f"{len(places):,} rows are"
    notes.append(
        f"{rows} left out, as the target is missing: {y.source}, {y.unit} {listing(places, 5)}."
    )
    return x.rows(np.flatnonzero(~gaps)), y.rows(np.flatnonzero(~gaps))
