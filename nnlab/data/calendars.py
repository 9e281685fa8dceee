"""The categories that a date gives as inputs: its month, weekday and hour."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.data.dates import DAY


class Cycle(NamedTuple):
    days: float
    levels: tuple[str, ...]
    level_of: Callable[[Array], Array]  # from whole seconds since 1970


CALENDAR = {
    "month": Cycle(
        365.25,
        ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
        lambda seconds: seconds.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12,
    ),
    "weekday": Cycle(
        7,
        ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
        lambda seconds: (seconds // DAY + 3) % 7,
    ),
    "hour": Cycle(1, tuple(map(str, range(24))), lambda seconds: seconds % DAY // 3600),
}


def calendar_levels(days: Array, part: str) -> Array:
    seconds = np.round(np.nan_to_num(days) * DAY).astype(np.int64)
    return np.where(np.isnan(days), np.nan, CALENDAR[part].level_of(seconds))


def calendar_parts(days: Array) -> tuple[str, ...]:
    """The cycles that the dates go through more than once, and finely enough to show a pattern."""
    days = np.unique(days[~np.isnan(days)])
    if len(days) < 2:
        return ()
    span, step = days[-1] - days[0], np.median(np.diff(days))
    return tuple(
        part
        for part, cycle in CALENDAR.items()
        if span >= 1.5 * cycle.days and step <= 0.6 * cycle.days
    )
