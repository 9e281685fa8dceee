"""NumPy arrays, lists and pandas objects, from Python or from NumPy's own files."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nnlab.compute.threads import parallel, pieces, using_threads
from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size, unpacked_bytes
from nnlab.data.table import Objects, Table, date_column, side_by_side, text_column, unique_names

_EXACT = 2**53  # a float holds every whole number up to this


def from_python(given: Any, source: str) -> Table:
    """Numeric arrays are used as they are, without a copy."""
    try:
        return replace(as_table(given), source=source)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{source} is not rows of numbers or text, all of one length ({error})."
        ) from None


def as_table(given: Any) -> Table:
    if hasattr(given, "iloc"):
        return _frame(given) if given.ndim == 2 else _series(given)
    if hasattr(given, "toarray"):  # sparse
        check_size(8 * given.shape[0] * given.shape[1])
        given = given.toarray()
    values = np.asarray(given)
    if np.ma.is_masked(given):
        values = given.astype(float if values.dtype.kind in "biuf" else object).filled(np.nan)
    elif values.dtype.kind == "U" and not isinstance(given, np.ndarray):
        values = np.array(given, object)  # keeps the numbers in a list of mixed rows
    if values.ndim == 0 or values.dtype.kind not in "biufMOUST":
        raise ValueError(f"it holds {values.dtype} in {values.ndim} dimensions")
    values = values[:, None] if values.ndim == 1 else values
    if values.dtype.kind == "b":
        logical = values.shape[1:] == (1,)
        return Table(values.view(np.uint8), levels={0: (False, True)} if logical else {})
    if values.shape[1:] == (1,) and _has_long_codes(values):
        return text_column(values[:, 0].tolist())
    if values.dtype.kind in "iuf":
        return Table(values)
    if values.dtype.kind == "M":
        return side_by_side([date_column(column) for column in values.T])
    if values.ndim > 2:
        return Table(values.astype(np.float64))
    return side_by_side([_cells(column.tolist()) for column in values.T])


def _has_long_codes(values: Array) -> bool:
    """Whole numbers that a float would round."""
    return values.dtype.kind in "iu" and bool(
        values.max(initial=0) > _EXACT or values.min(initial=0) < -_EXACT
    )


def _cells(cells: list[Any]) -> Table:
    present = [None if cell is None or cell != cell else cell for cell in cells]
    kinds = {type(cell) for cell in present} - {type(None)}
    _check_single(kinds)
    if kinds == {bool} or (kinds == {int} and max(abs(cell or 0) for cell in present) > _EXACT):
        return text_column(present)
    if all(issubclass(kind, int | float | np.number) for kind in kinds):
        return Table(np.array(present, np.float64)[:, None])
    texts = (cell.decode() if isinstance(cell, bytes) else cell for cell in present)
    return text_column(None if cell is None else str(cell) for cell in texts)


def _check_single(kinds: set[type]) -> None:
    if kinds & {list, tuple, dict, np.ndarray}:
        raise ValueError("a cell holds several values")


def _series(series: Any) -> Table:
    if getattr(series.dtype, "tz", None):
        series = series.dt.tz_localize(None)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufM":
        table = as_table(series.to_numpy())
    else:
        if series.dtype == object:
            _check_single(set(map(type, series)))
        index, distinct = series.factorize()
        declared, cells = series.dtype.name == "category", distinct.tolist()
        labels = (cell if isinstance(cell, int | float) else str(cell) for cell in cells)
        table = replace(text_column(labels), factors=(0,)) if declared else _cells(cells)
        table = replace(table, values=np.append(table.values, np.nan)[index, None])
    return replace(table, names=(series.name,) if isinstance(series.name, str) else ())


def _frame(frame: Any) -> Table:
    if index := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(index)
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = unique_names(map(str, frame.columns))
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        values = frame.to_numpy()
        wide = values.dtype == np.float64 and any(dtype.kind != "f" for dtype in frame.dtypes)
        if not (wide and (np.abs(values) >= _EXACT).any()):
            return Table(values, () if numbered else names)
    parts = [_series(column) for _, column in frame.items()]
    return side_by_side(parts, () if numbered else names)


def read_numpy(source: bytes | Path, hints: Hints) -> Objects:
    source = source if isinstance(source, Path) else unpacked_bytes(source)

    def opened() -> BinaryIO:
        return source.open("rb") if isinstance(source, Path) else io.BytesIO(source)

    with opened() as file:
        if isinstance(loaded := np.load(file), np.ndarray):
            return {"": as_table(loaded)}
        names, size = loaded.files, sum(member.file_size for member in loaded.zip.infolist())
    check_size(size)
    objects: Objects = dict.fromkeys(
        names, "not a plain array. Save it as numbers, or with .astype(str)"
    )

    def read(some: slice) -> None:
        with opened() as file, np.load(file) as arrays:  # threads cannot share one
            for name in names[some]:
                with suppress(ValueError):
                    objects[name] = as_table(arrays[name])

    with using_threads():
        parallel(read, pieces(len(names), len(names) // (4 if size > 2**20 else 1)))
    return objects
