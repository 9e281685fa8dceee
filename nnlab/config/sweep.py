"""The `sweep` section."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field

from nnlab.config.base import Positive, Settings
from nnlab.scores.registry import METRICS

if TYPE_CHECKING:
    MetricName = str
else:
    MetricName = Literal["auto", *METRICS]

MAX_TRIALS = 100_000
_SECONDS = {"s": 1, "m": 60, "h": 3600}


def _in_seconds(given: float | str) -> float:
    if not isinstance(given, str):
        return given
    match = re.fullmatch(
        r"(\d+\.?\d*) *(s|secs?|seconds?|m|mins?|minutes?|h|hours?)", given.lower()
    )
    if not match or not float(match[1]):
        raise ValueError("give a number of seconds, or a time such as 90s, 10m or 2h.")
    return float(match[1]) * _SECONDS[match[2][0]]


Duration = Annotated[Positive | str, AfterValidator(_in_seconds)]


class Sweep(Settings):
    """Which settings `nnlab sweep` tries, and how it chooses among them."""

    strategy: Literal["grid", "random", "tpe", "halving"] = "grid"
    """How trials are chosen."""
    space: Any
    """Dotted keys, each with a list of values or a range; or a list of such mappings."""
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] | None = None
    """How many trials, at most. `random` and `tpe` run 20 unless this or `time` is given."""
    time: Duration | None = None
    """No trial starts after this many seconds. `90s`, `10m` and `2h` are understood."""
    metric: MetricName = "auto"
    """The validation score to choose by. `auto` is `accuracy`, or `roc_auc` if a class has 70% of
    the rows or more, or `rmse` for regression."""
