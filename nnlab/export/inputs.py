"""A graph's inputs, and the way from them to rows like `Rows.x`.

Images and tables of numbers come as one matrix, `x`. Any other table comes column by column.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nnlab.core.dataset import Column, Layout
from nnlab.data.calendars import calendar_levels
from nnlab.data.cells import as_number
from nnlab.data.columns import inputs_of
from nnlab.data.dates import DAY
from nnlab.data.levels import matching
from nnlab.experiment.blend import Blend
from nnlab.experiment.predictor import Predictor
from nnlab.export.graph import ROWS, Graph, Tensor, look_up, stack
from nnlab.features.scaling import Scale

OUTPUTS = ("prediction", "probabilities")
DAYS_IN_400_YEARS = 146_097  # after which the calendar repeats
# For each part of a date: the seconds in a step, and the steps after which it repeats
CYCLES = {"hour": (3600, 24), "weekday": (DAY, 7), "month": (DAY, DAYS_IN_400_YEARS)}


class Input(NamedTuple):
    tensor: Tensor
    description: dict[str, Any]  # for the file's metadata


def declared(graph: Graph, layout: Layout, *, fine: bool = False) -> tuple[list[Input], Tensor]:
    """The inputs, and the rows that they make. A `fine` matrix is in float64."""
    columns = inputs_of(layout)
    if all(column.role == "number" for column in columns):
        return _matrix(graph, layout, "float64" if fine else "float32")
    inputs, taken = [], {*OUTPUTS, *(column.name for column in columns)}
    for column in columns:
        name = column.name
        if name in OUTPUTS:  # inputs and outputs cannot share a name
            while name in taken:
                name += "_"
        tensor = graph.input(name, object if column.role == "category" else np.float64, [ROWS])
        inputs.append(Input(tensor, _description(column)))
    pairs = [(column, given.tensor) for column, given in zip(columns, inputs, strict=True)]
    values = [_values(x, column, layout) for column, x in pairs]
    values += [_calendar(x, part) for column, x in pairs for part in column.calendar]
    return inputs, stack(values, axis=1)


def _matrix(graph: Graph, layout: Layout, dtype: str) -> tuple[list[Input], Tensor]:
    x = graph.input("x", dtype, [ROWS, layout.width])
    if not layout.image:
        about = {"kind": "numbers", "columns": layout.columns, "type": dtype}
        return [Input(x, about)], _with_gaps(x, layout).astype(np.float64)
    axes = list(zip(["channel", "line", "column"], layout.image, strict=True))
    rows = x
    if layout.look and layout.look.channels_last:  # as the training file had them
        axes = [*axes[1:], axes[0]]
        rows = x.reshape(*(length for _, length in axes)).transpose(0, 3, 1, 2).flat()
    names, shape = zip(*axes, strict=True)
    description = {"kind": "pixels", "axes": names, "shape": shape, "range": layout.pixel_range}
    return [Input(x, description)], rows


def too_fine_for_float32(predictor: Predictor) -> bool:
    """Whether rounding to float32 could move a column by a thousandth of its spread."""
    model, pipeline = predictor.model, predictor.pipeline
    if isinstance(model, Blend):
        return any(map(too_fine_for_float32, model.predictors))
    scale = pipeline.late[0]
    if pipeline.image or not isinstance(scale, Scale) or scale.factor.dtype == np.float32:
        return False
    far = np.abs(scale.offset * scale.factor) > 2**24 / 1000
    exact_constant = (scale.factor == 1) & (scale.offset == scale.offset.astype(np.float32))
    return bool(np.any(far & ~exact_constant))


def _description(column: Column) -> dict[str, Any]:
    details = {"levels": column.levels, "unit": "hours" if column.clock else column.unit}
    return {"kind": column.role, "column": column.name} | {k: v for k, v in details.items() if v}


def _values(x: Tensor, column: Column, layout: Layout) -> Tensor:
    if column.role == "category":
        return _level_numbers(x, column.levels)
    return _with_gaps(x, layout) if column.role == "number" else x


def _with_gaps(x: Tensor, layout: Layout) -> Tensor:
    """NaN for each number that `data.missing` named as a code for a gap, such as -99."""
    for code in map(as_number, layout.missing or ()):
        if code is not None and not np.isnan(code):
            x = x.replaced(x.equals(code), np.nan)
    return x


def _level_numbers(words: Tensor, levels: tuple[str, ...]) -> Tensor:
    """NaN for a word that is no level."""
    spellings = list(dict.fromkeys(word for level in levels for word in _spellings(level)))
    pairs = zip(spellings, matching(spellings, levels), strict=True)
    known = {word: number for word, number in pairs if number is not None}
    numbers = words.op(
        "LabelEncoder",
        domain="ai.onnx.ml",
        keys_strings=list(known),
        values_int64s=list(known.values()),
        default_int64=len(levels),
    )
    return look_up(np.append(np.arange(len(levels)), np.nan), numbers)


def _spellings(level: str) -> Iterator[str]:
    """What another reader may make of it, as pandas does True of TRUE, and 2.0 of 2."""
    yield from (level, level.lower(), level.upper(), level.title())
    if (number := as_number(level)) is not None and np.isfinite(number):
        yield from (repr(number), repr(number).removesuffix(".0"))


def _calendar(days: Tensor, part: str) -> Tensor:
    """`calendar_levels`, looked up by the hour of the day, or by the day of the week or cycle."""
    seconds, period = CYCLES[part]
    table = calendar_levels(np.arange(period) * seconds / DAY, part).astype(np.int8)
    missing = days.op("IsNaN")
    moment = (days.replaced(missing, 0) * DAY).op("Round").astype(np.int64) % (period * seconds)
    return look_up(table, moment / seconds).astype(np.float64).replaced(missing, np.nan)
