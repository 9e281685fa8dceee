"""Rows for a trained model, from a file, a named set, pictures, an array or a data frame."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnlab.compute.threads import pieces
from nnlab.core.arrays import Array
from nnlab.core.dataset import Label, Layout, Rows
from nnlab.core.progress import Progress, silent
from nnlab.data.cells import listing
from nnlab.data.matching import inputs_like, rows_like
from nnlab.data.notes import reading_notes
from nnlab.data.sources import open_new, picture_paths
from nnlab.data.table import EMPTY_LINE

log = logging.getLogger("nnlab")


class NewRows(NamedTuple):
    x: Array  # like `Rows.x`
    is_data: Array  # for each row that was given: a blank row or a total is not in `x`
    kept: dict[str, list[Label | None]]  # for each row given: its file, and the columns asked for

    def spread(self, results: Array, filling: float | None = np.nan) -> Array:
        """From one result for each row of `x` to one for each row that was given."""
        if self.is_data.all():
            return results
        spread = np.full((len(self.is_data), *results.shape[1:]), filling)
        spread[self.is_data] = results
        return spread

    def blocks(self, most: int) -> Iterator[NewRows]:
        """All the rows, in order, with so many rows of `x` or fewer in each block."""
        edges = np.r_[0, np.flatnonzero(self.is_data)[1:], len(self.is_data)]
        for part in pieces(len(self.x), most):
            given = slice(edges[part.start], edges[max(part.stop, 1)])
            kept = {name: cells[given] for name, cells in self.kept.items()}
            yield NewRows(self.x[part], self.is_data[given], kept)


def read_new_rows(
    source: Any, layout: Layout, keep: Sequence[str] = (), progress: Progress = silent
) -> NewRows:
    several = isinstance(source, list | tuple) and source and isinstance(source[0], Path)
    if several and not picture_paths(source):
        xs, masks, kept = zip(*(read_new_rows(path, layout, keep) for path in source), strict=True)
        # The files may spell a kept column's name differently, so these go by position.
        by_column = zip(kept[0], *(own.values() for own in kept), strict=True)
        joined = {name: list(chain(*cells)) for name, *cells in by_column}
        return NewRows(np.concatenate(xs), np.concatenate(masks), joined)
    table = open_new(source, layout, progress).x
    places, is_data = table.row_places, np.ones(len(table), bool)
    lines = sorted(place for place, reason in table.skipped.items() if reason == EMPTY_LINE)
    for note in table.notes:
        log.warning(note)
    if lines:
        log.warning(f"{table.source}: an empty line is no row (line {listing(lines, 5)}).")
    if skipped := sorted(table.skipped.keys() - set(lines)):
        places = np.union1d(places, skipped)
        is_data = np.isin(places, table.row_places)
        log.warning(
            f"{table.source}: a row that is blank, or is no data, gets an empty prediction "
            f"({table.unit} {listing(skipped, 5)})."
        )
    columns = {"file": places.tolist()} if table.unit == "file" else {}
    if wanted := tuple(name for name in dict.fromkeys(keep) if name not in columns):
        spelt = open_new(source, layout, silent, wanted).x
        for column in spelt.find(wanted):
            cells = dict(zip(spelt.row_places.tolist(), spelt.cells(column), strict=True))
            columns[spelt.name(column)] = list(map(cells.get, places.tolist()))
    return NewRows(inputs_like(table, layout), is_data, columns)


def read_labelled(source: Any, layout: Layout, progress: Progress = silent) -> Rows:
    part = open_new(source, layout, progress)
    notes = reading_notes(part.x)
    rows = rows_like(part, layout, notes)
    for note in notes:
        log.warning(note)
    return rows
