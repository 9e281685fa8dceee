"""A search space, and the trials that its points stand for."""

import itertools
import json
import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nnlab.config.base import Settings
from nnlab.config.dumping import plain, terse
from nnlab.config.keys import resolve
from nnlab.config.kinds import Kind
from nnlab.config.loading import Draft
from nnlab.config.schema import Config
from nnlab.config.sweep import MAX_TRIALS
from nnlab.config.yaml_text import given_twice, mistake, place_of, placed
from nnlab.core.errors import InputError
from nnlab.tuning.axes import Axis, Choices, is_range, read_axis

FIXED = ("name", "data", "validation", "seed", "refit", "calibrate", "memory", "sweep")
_ABSENT = object()


class Point(NamedTuple):
    branch: int  # which of the space's mappings
    positions: tuple[float, ...]  # one on each of its axes


@dataclass(frozen=True, eq=False)
class Trial:
    number: int
    values: dict[str, Any]  # by swept key, for those that apply
    config: Config

    @property
    def name(self) -> str:
        """What the journal knows it by."""
        return json.dumps(self.values)


class SearchSpace:
    """Hands out trials, numbered in order, and never the same config twice."""

    def __init__(self, draft: Draft, given: Any, *, discrete: bool) -> None:
        where = next(key for key in draft.tree["sweep"] if key == "space")
        mappings = given if isinstance(given, list | tuple) else [given]
        if not (mappings and all(isinstance(each, Mapping) and each for each in mappings)):
            raise mistake(where, "sweep.space needs keys with values, as in `model.C: [1, 10]`.")
        self.kinds: dict[str, Kind] = {}
        self.branches: list[dict[str, Axis]] = []
        size = 0
        for mapping in mappings:
            self.branches.append(self._read_branch(mapping, discrete))
            size += math.prod(len(axis.landmarks()) for axis in self.branches[-1].values())
            if discrete and size > MAX_TRIALS:
                raise mistake(
                    where,
                    f"this space has at least {size:,} trials, and the limit is {MAX_TRIALS:,}. "
                    "Use fewer values, or `strategy: random` with `trials: N`.",
                )
        retyped = draft.retyped or not self.kinds.keys().isdisjoint({"model", "model.type"})
        self.draft = Draft(draft.tree, draft.origin, retyped)
        self.seen: set[str] = set()
        self.idle: dict[str, str] | None = None  # the given keys that no trial so far has used

    def _read_branch(self, mapping: Mapping[str, Any], discrete: bool) -> dict[str, Axis]:
        axes: dict[str, Axis] = {}
        for key, kind, given in _swept_keys(mapping, ""):
            if key.partition(".")[0] in FIXED:
                raise mistake(
                    key,
                    f"{key} cannot be swept, since all trials share the data, the seeded splits "
                    "and the way they are run. Run a sweep for each value, with --set.",
                )
            if key in axes:
                raise given_twice(key, next(first for first in axes if first == key))
            axes[key] = read_axis(key, given, kind, discrete=discrete)
            self.kinds[key] = kind
        return axes

    def grid(self) -> Iterator[Point]:
        for index, axes in enumerate(self.branches):
            for positions in itertools.product(*(axis.landmarks() for axis in axes.values())):
                yield Point(index, positions)

    def draws(self, rng: random.Random) -> Iterator[Point]:
        """Random points, until it is all but certain that no new trial is left."""
        drawn: set[Point] = set()
        known, repeats = len(self.seen), 0
        while repeats < 1000 + 20 * len(self.seen) and len(self.seen) < MAX_TRIALS:
            index = rng.randrange(len(self.branches))
            point = Point(index, tuple(axis.draw(rng) for axis in self.branches[index].values()))
            if point not in drawn:
                drawn.add(point)
                yield point
            repeats = repeats + 1 if known == len(self.seen) else 0  # `trial` adds to `seen`
            known = len(self.seen)

    def samples(self) -> Iterator[Point]:
        """Each listed value and range end in varied company: enough to find a mistake early."""
        rng = random.Random(0)
        for index, axes in enumerate(self.branches):
            for varied in axes.values():
                marks = varied.landmarks()
                if isinstance(varied, Choices) and len(marks) > 100:
                    marks = marks[:50] + marks[-50:]
                for mark in marks * 8:
                    positions = [mark if a is varied else a.draw(rng) for a in axes.values()]
                    yield Point(index, tuple(positions))

    def trial(self, point: Point) -> Trial | None:
        """The trial at a point, or None if an earlier one had the same config."""
        config = self.config(point)
        if (known_by := identity(config)) in self.seen:
            return None
        self.seen.add(known_by)
        values = {}
        for (key, axis), position in zip(self._axes(point), point.positions, strict=True):
            value = _value_in(config, key)
            if value is not _ABSENT:
                whole = self.kinds[key].sections or self.kinds[key].item
                values[str(key)] = terse(axis.at(position), value) if whole else plain(value)
        return Trial(len(self.seen), values, config)

    def config(self, point: Point) -> Config:
        chosen = [
            (key, axis.at(position))
            for (key, axis), position in zip(self._axes(point), point.positions, strict=True)
        ]
        draft, steps_are_swept = self.draft, "features" in self.branches[point.branch]
        for key, value in sorted(chosen, key=lambda pair: pair[0].count(".")):  # sections first
            draft = draft.set(key, value, add_steps=not steps_are_swept)
        config, idle = draft.check()
        if config.model.type == "blend":
            raise InputError(
                f"{draft.origin}: a blend cannot be swept. `nnlab train` runs it as it stands, and "
                "`nnlab auto` searches for one."
            )
        self.idle = idle if self.idle is None else {k: v for k, v in self.idle.items() if k in idle}
        return config

    def _axes(self, point: Point) -> list[tuple[str, Axis]]:
        return list(self.branches[point.branch].items())


def identity(config: Config) -> str:
    """The same for configs that differ only in keys that do not apply to them."""
    return json.dumps(plain(config))


def _swept_keys(mapping: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Kind, Any]]:
    """The dotted keys of one mapping, which may also be written as nested sections."""
    for name, given in mapping.items():
        key, kind = resolve(placed(f"{prefix}{name}", place_of(name)))
        if isinstance(given, Mapping) and given and not is_range(given, kind):
            yield from _swept_keys(given, f"{key}.")
        else:
            yield key, kind, given


def _value_in(value: Any, key: str) -> Any:
    """What a dotted key comes to in a config, or _ABSENT if it does not apply there."""
    if not key or value is _ABSENT:
        return value
    name, _, rest = key.partition(".")
    if isinstance(value, dict):
        return value.get(key, _ABSENT)
    if isinstance(value, tuple):
        step = next((step for step in value if step.type == name), _ABSENT if rest else None)
        return _value_in(step, rest)
    if isinstance(value, Settings) and name not in value.unused():
        return _value_in(getattr(value, name, _ABSENT), rest)
    return _ABSENT
