"""The values that one swept key takes: a list, or a range."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nnlab.config.kinds import Kind, keys_in
from nnlab.config.spelling import understood
from nnlab.config.sweep import MAX_TRIALS
from nnlab.config.tidying import read_number, tidy
from nnlab.config.yaml_text import mistake

RANGE_KEYS = ("log", "linear", "steps")
GRID_STEPS = 5


@dataclass(frozen=True)
class Choices:
    """Its positions are indices into the values."""

    values: list[Any]

    def at(self, position: float) -> Any:
        return self.values[int(position)]

    def draw(self, rng: random.Random) -> float:
        return rng.randrange(len(self.values))

    def landmarks(self) -> list[float]:
        return list(range(len(self.values)))


@dataclass(frozen=True)
class Range:
    """Its positions run from 0 at the low end to 1 at the high end."""

    low: float
    high: float
    log: bool
    kind: Kind

    def at(self, position: float, digits: int = 4) -> Any:
        if self.log:
            value = self.low ** (1 - position) * self.high**position
        else:
            value = self.low * (1 - position) + self.high * position
        whole = (self.kind.item or self.kind).number is int
        value = round(value) if whole else float(f"{value:.{digits}g}")
        return tidy(min(max(value, self.low), self.high), self.kind)

    def draw(self, rng: random.Random) -> float:
        return rng.random()

    def landmarks(self) -> list[float]:
        return [0.0, 1.0]

    def in_steps(self, steps: int) -> Choices:
        return Choices([self.at(step / (steps - 1), digits=12) for step in range(steps)])


Axis = Choices | Range


def is_range(given: Any, kind: Kind) -> bool:
    """Whether a swept key's value is a range, and not a section with more keys inside."""
    if not isinstance(given, Mapping):
        return False
    return not (kind.sections or kind.entry or (kind.item and kind.item.sections)) or any(
        understood(str(name), RANGE_KEYS) and name not in keys_in(kind) for name in given
    )


def read_axis(key: str, given: Any, kind: Kind, *, discrete: bool) -> Axis:
    if isinstance(given, Mapping):
        return _read_range(key, given, kind, discrete)
    given = given.tolist() if hasattr(given, "tolist") else given
    values = given if isinstance(given, list | tuple | range) else [given]
    if not values or given == "":
        raise mistake(key, f"{key} has no values to try. List some, as in [1, 10, 100].")
    return Choices([tidy(value, kind) for value in values])


def _read_range(key: str, given: Mapping[str, Any], kind: Kind, discrete: bool) -> Axis:
    form = "{log: [LOW, HIGH], steps: N} or {linear: [LOW, HIGH], steps: N}"
    parts = {understood(str(name), RANGE_KEYS): value for name, value in given.items()}
    ends = parts.get("log", parts.get("linear"))
    ends = [read_number(end) for end in ends] if isinstance(ends, list | tuple) else []
    sound = len(ends) == 2 and all(end is not None and abs(end) < math.inf for end in ends)
    if not sound or len(parts.keys() - {"steps"}) != 1:
        raise mistake(key, f"{key} must be a list of values, or a range: {form}.")
    if kind.sections and kind.sections[0].shorthand:  # as in `model.dropout` or `features.pca`
        number = keys_in(kind)[kind.sections[0].shorthand].number
        kind = Kind(number=number, sections=kind.sections)
    low, high = sorted(ends)
    if "log" in parts and low <= 0:
        raise mistake(key, f"the log range of {key} must lie above 0. Raise it, or use `linear`.")
    span = Range(low, high, "log" in parts, kind)
    if "steps" not in parts and not discrete:
        return span
    steps = read_number(parts.get("steps", GRID_STEPS))
    if steps is None or not 2 <= steps <= MAX_TRIALS or steps % 1:
        raise mistake(key, f"the steps of {key} must be a whole number from 2 to {MAX_TRIALS:,}.")
    return span.in_steps(int(steps))
