"""New rows, for testing or prediction, read as the training rows were."""

import logging

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.core.errors import InputError
from nnlab.data.cells import listing
from nnlab.data.columns import encode_inputs, row_labels
from nnlab.data.images import flattened
from nnlab.data.parts import Part
from nnlab.data.table import Table
from nnlab.data.targets import encode_targets, infer_target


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
            logging.getLogger("nnlab").warning(f"{x.source}: its last column, {last}, is not used.")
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
    return encode_inputs(x, layout)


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
