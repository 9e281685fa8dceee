"""Labels from a second table, lined up with the inputs by a column that both tables hold."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from nnlab.core.errors import InputError
from nnlab.data.cells import as_number, bare, listing
from nnlab.data.identifiers import row_labels
from nnlab.data.parts import Part
from nnlab.data.table import Table

_INDEX = "Unnamed: 0"  # pandas' and R's row names, which may have been numbered afresh


def lined_up(x: Table, y: Table, targets: Collection[str]) -> Part:
    """The labels in the inputs' order, without their keys. With no key, they go by position."""
    named = set(map(bare, targets))
    spared = {column for column, name in enumerate(y.names) if bare(name) in named}
    ids = row_labels(y, spared)
    pairs = list(_shared_keys(x, y, ids, spared)) if x.values.ndim == y.values.ndim == 2 else []
    keys = {*ids, *(own for own, _ in pairs)}
    labels = y.without(keys) if len(keys) < y.width else y
    pairs = [pair for pair in pairs if _INDEX not in (y.name(pair[0]), x.name(pair[1]))] or pairs
    if not pairs:
        return Part(x, labels)
    orders = {order for own, shared in pairs for order in _orders(x, shared, y, own)}
    names = listing(dict.fromkeys(y.name(own) for own, _ in pairs))
    if len(orders) > 1:
        raise InputError(
            f"The rows of {y.source} can be paired with those of {x.source} in more than one way "
            f"(see {names}). Keep one id column, with the same name in both."
        )
    note = f"The labels in {y.source} follow the inputs by column {names}."
    return Part(replace(x, notes=(*x.notes, note)), labels.rows(np.array(orders.pop())))


def _spelt(table: Table, column: int) -> list[str]:
    return list(map(str, table.cells(column)))


def _shared_keys(
    x: Table, y: Table, ids: list[int], spared: Collection[int]
) -> Iterator[tuple[int, int]]:
    """Each column of `y` that names its rows, with a column of `x` that holds those names."""
    namesakes = x.look_up(y.names) if x.names and y.names else [None] * y.width
    first_rows = x.rows(np.arange(min(len(x), 20)))
    for own, namesake in enumerate(namesakes):
        if own in ids and namesake is not None:
            yield own, namesake
        # If x holds all of y, these are the targets themselves.
        elif own not in spared and None in namesakes and _is_key(y, own):
            keys = set(_spelt(y, own))
            is_text = as_number(min(keys)) is None
            if namesake is not None:
                if is_text or not keys.isdisjoint(_spelt(x, namesake)):
                    yield own, namesake
            elif is_text or own in ids or own == 0:
                # Numbers overlap by chance. Text that mostly does is a key with slips in it.
                enough = len(x) / 2 if is_text else len(x) - 1
                for column in sorted(set(range(x.width)) - set(namesakes)):
                    likely = not keys.isdisjoint(_spelt(first_rows, column))
                    if likely and len(keys.intersection(_spelt(x, column))) > enough:
                        yield own, column


def _is_key(table: Table, column: int) -> bool:
    """Whether each row has a text or a whole number of its own."""
    if len(table) < 3 or (table.values[:, column] % 1 > 0).any():
        return False
    return len(table.distinct(column)[0]) == len(table)


def _orders(x: Table, shared: int, y: Table, own: int) -> Iterator[tuple[int, ...]]:
    """The row of `y` for each row of `x`, in each way that the two columns can be meant."""
    rows = {cell: row for row, cell in enumerate(_spelt(y, own))}
    order = tuple(rows.get(cell, -1) for cell in _spelt(x, shared))
    if -1 in order:
        place = x.place(order.index(-1), shared)
        raise InputError(f"{place}: {y.source} has no row with this value. Add its label.")
    yield order
    for table, column in ((x, shared), (y, own)) if x.name(shared) != y.name(own) else ():
        counts = column not in table.levels and (np.diff(table.values[:, column]) == 1).all()
        if table.name(column) == _INDEX and counts:
            yield tuple(range(len(x)))
