"""What was inferred or left out in loading a data set, as sentences for the report."""

from collections import defaultdict

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset, Layout
from nnlab.data.cells import listing
from nnlab.data.table import BLANK, EMPTY_LINE, Table


def missing_by_column(dataset: Dataset) -> Array:
    parts = [rows.x for rows in (dataset.train, dataset.test) if rows is not None]
    gaps = (np.isnan(x).sum(axis=0) for x in parts if x.dtype.kind == "f" and np.isnan(x.min()))
    return sum(gaps, np.zeros(dataset.layout.width, int))


def reading_notes(table: Table) -> list[str]:
    """What the reader left out, but for blank rows."""
    by_reason = defaultdict[str, list[int]](list)
    for place, reason in sorted(table.skipped.items()):
        if reason not in {BLANK, EMPTY_LINE}:
            by_reason[reason].append(place)
    return [*table.notes] + [
        f"{table.unit.capitalize()} {listing(places, 5)} of {table.source} is left out: {reason}."
        for reason, places in by_reason.items()
    ]


def split_notes(dataset: Dataset, drawn_from: int | None) -> list[str]:
    """One line on how the rows are split. `drawn_from` counts them, if the test set was drawn."""
    layout, train, held = dataset.layout, dataset.train, len(dataset.test or ())
    rules = [f"run forward in {layout.time}"] if layout.time else []
    if train.groups is not None:
        together = f"the rows of each {layout.group}" if layout.group else "copies of a row"
        rules.append(f"keep {together} together")
    parts = []
    if drawn_from:
        drawn = "the latest" if layout.time else "drawn at random"
        parts.append(f"the test set is {held:,} of the {drawn_from:,} rows, {drawn}")
    elif held:
        parts.append(f"the test set is the {held:,} rows that were given as such")
    if rules:
        unused = drawn_from and drawn_from - len(train) - held
        cost = f", which leaves {unused:,} rows unused" if unused else ""
        parts.append(f"splits {' and '.join(rules)}{cost}")
    has_columns = layout.columns or not layout.image
    keys = "data.test, data.group or data.time" if has_columns else "data.test"
    line = "; ".join([*parts, f"{keys} chooses otherwise."])
    return [line[0].upper() + line[1:]] if parts else []


def encoding_notes(dataset: Dataset) -> list[str]:
    """What becomes of dates, units, categories and missing values."""
    layout, missing = dataset.layout, missing_by_column(dataset)
    levels = {column: len(own) for column, own in layout.categories.items()}
    gaps = {column: int(missing[column]) for column in np.flatnonzero(missing).tolist()}
    filling = "0" if dataset.train.x.dtype == np.uint8 else "their column's training mean"
    counts = {
        "Categories are encoded as one 0/1 column for each level": levels,
        f"Missing values are filled with {filling}": {
            column: count for column, count in gaps.items() if column not in levels
        },
        "Missing or unknown categories are 0 in all their columns": {
            column: count for column, count in gaps.items() if column in levels
        },
    }
    dated = [column.name for column in layout.described if column.role == "date"]
    units = [f"{column.name} ({column.unit})" for column in layout.described if column.unit]
    unseen = listing(dataset.test.unseen) if dataset.test else ""
    notes = [f"Dates count as days since 1970: {listing(dated)}."] if dated else []
    notes += [f"Numbers are read without their units: {listing(units)}."] if units else []
    if unseen:
        notes.append(f"No training row has the test class {unseen}, so its rows count as errors.")
    return notes + [
        f"{rule}: {listing(f'{input_name(layout, c)} ({n:,})' for c, n in columns.items())}."
        for rule, columns in counts.items()
        if columns
    ]


def input_name(layout: Layout, column: int) -> str:
    return layout.columns[column] if layout.columns else f"V{column + 1}"
