"""The `sweep` section."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from nnlab.config.base import Positive, Settings
from nnlab.scores.registry import METRICS

if TYPE_CHECKING:
    MetricName = str
else:
    MetricName = Literal["auto", *METRICS]

MAX_TRIALS = 100_000
_SECONDS = {"s": 1, "m": 60, "h": 3600}
_PIECE = r"(?<![\d.])(\d+\.?\d*) *(seconds?|secs?|s|minutes?|mins?|m|hours?|h)"


def _in_seconds(given: float | str) -> float:
    if not isinstance(given, str):
        return given
    pieces = re.findall(_PIECE, given.lower())
    seconds = sum(float(number) * _SECONDS[unit[0]] for number, unit in pieces)
    if not seconds or re.sub(_PIECE, "", given.lower()).strip():
        raise ValueError("give a number of seconds, or a time such as 90s, 10m or 1h30m.")
    return seconds


Duration = Annotated[Positive | str, AfterValidator(_in_seconds)]


class Sweep(Settings):
    """Which settings `nnlab sweep` tries, and how it chooses among them."""

    strategy: Literal["grid", "random", "tpe", "halving", "auto"] = "grid"
    """How trials are chosen. `auto` is what `nnlab auto` runs, and needs no space and no model."""
    space: Any = None
    """Dotted keys, each with a list of values or a range; or a list of such mappings."""
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] | None = None
    """How many trials, at most. `random` and `tpe` run 20 unless this or `time` is given."""
    time: Duration | None = None
    """No trial starts after this many seconds. `90s`, `10m` and `2h` are understood. For
    `auto` it is the whole run's budget, 60 s by default."""
    metric: MetricName = "auto"
    """The validation score to choose by. `auto` is `accuracy`, or `roc_auc` if a class has 70% of
    the rows or more, or `rmse` for regression. `nnlab auto` takes `log_loss` for all classes."""
    members: Annotated[int, Field(ge=1, le=25)] | None = None
    """`auto`: the most members of its blend, 10 by default. With 1 it gives a single model."""
    pretrained: bool = False
    """`auto`: use an image model that was trained on outside data."""

    @model_validator(mode="after")
    def _has_a_space(self) -> Self:
        if self.space is None and self.strategy != "auto":
            raise ValueError("space is missing. Add it, such as `space: {model.C: [1, 10, 100]}`.")
        return self

    def unused(self) -> dict[str, str]:
        keys = ("space", "trials") if self.strategy == "auto" else ("members", "pretrained")
        return dict.fromkeys(keys, f"with strategy: {self.strategy}")
