"""New rows, for testing or prediction, read as the training rows were."""

import logging

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.data.cells import listing
from nnlab.data.columns import encode_inputs, row_labels
from nnlab.data.images import flattened
from nnlab.data.parts import Part
from nnlab.data.table import Table
from nnlab.data.targets import encode_targets, infer_target

log = logging.getLogger("nnlab")


def inputs_like(x: Table, layout: Layout) -> Array:
    """Columns go by name where both sides have names, and otherwise by position."""
    if not len(x):
        raise InputError(f"{x.source} has no rows.")
    x, shape = flattened(x, layout.image)
    if shape and layout.image and shape != layout.image:
        raise InputError(
            f"{x.source} holds images of {list(shape)} (channels, height, width), "
            f"but the model takes {list(layout.image)}."
        )
    default_names = bool(layout.columns) and set(layout.columns) < set(x.named().names)
    if layout.columns and (x.names or default_names):
        last = x.name(x.width - 1)
        if not x.names and last not in layout.columns + layout.targets:
            log.warning(f"{x.source}: its last column, {last}, is not used.")
        x = x.columns(x.find(layout.columns))
    elif x.names:
        x = x.without(row_labels(x) if x.width > layout.width else [])
        if x.width > layout.width:
            x = x.without(_target_columns(x, layout, required=False))
    if x.width != layout.width:
        expected = f": {listing(layout.columns)}" if layout.columns else ""
        header = " and no header" if layout.columns and x.unit == "line" else ""
        raise InputError(
            f"{x.source} has {x.width:,} columns{header}, but the model takes "
            f"{layout.width:,}{expected}."
        )
    inputs = encode_inputs(x, layout)
    if layout.image:
        _warn_of_another_scale(inputs, layout, x.source)
    return inputs


def warn_of_blank_rows(x: Table) -> None:
    """The reader skips them, so later predictions no longer lie beside their lines."""
    if x.lines is None or any("\n" in str(word) for own in x.levels.values() for word in own):
        return  # a cell of several lines leaves a gap too
    if len(blank := np.setdiff1d(np.arange(x.lines[0], x.lines[-1]), x.lines)):
        log.warning(
            f"{x.source}: blank rows get no prediction (line {listing(blank, 5)}). "
            "Write NA in a cell to have one."
        )


def _warn_of_another_scale(inputs: Array, layout: Layout, source: str) -> None:
    """Such as pixels already divided by 255, which a run would divide again."""
    white, brightest = layout.pixel_range[1], float(np.fmax.reduce(inputs[:1000], axis=None))
    if white > 0 and brightest > 0 and not 1 / 100 < brightest / white < 100:
        log.warning(
            f"{source} has pixels up to {brightest:g}, but the training images go up to "
            f"{white:g}. Give them on that scale: the run does its own scaling."
        )


def rows_like(part: Part, layout: Layout) -> Rows:
    x, y = part
    inputs = inputs_like(x, layout)
    if y is None:
        if x.width == layout.width:
            raise InputError(
                f"{x.source} has no labels ({listing(layout.targets) or 'a column named label'}), "
                "so it cannot be scored. `nnlab predict` takes rows without labels."
            )
        y = x.columns(_target_columns(x, layout, required=True))
    elif y.names and len(layout.targets) > 1 and set(y.names) == set(layout.targets):
        y = y.columns(y.find(layout.targets))
    return Rows(inputs, *encode_targets(y, layout))


def _target_columns(x: Table, layout: Layout, required: bool) -> list[int]:
    try:
        return x.find(layout.targets) if layout.targets else [infer_target(x)]
    except InputError:
        if not required:
            return []
        if layout.targets:
            raise
        raise InputError(f"{x.source} needs its labels in a column named label.") from None
