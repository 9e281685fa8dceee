"""Fitted things as plain arrays and JSON, so that loading them never runs code.

The tags of `Saved` classes and the names of their fields are the model file's format, which
docs/model-format.md describes.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from typing import Any, ClassVar

import numpy as np

from nnlab.core.arrays import Array


class Saved:
    """A dataclass of arrays, numbers, text, tuples, dicts and other `Saved` objects.

    `class Pca(Step, tag="pca")` is saved under that tag, whatever the class is called later.
    A base class that is never saved itself has no tag.
    """

    kinds: ClassVar[dict[str, type]] = {}  # by tag
    tag: ClassVar[str]
    omits_defaults: ClassVar[bool] = False  # for a class of plain values that comes in thousands
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls, tag: str | None = None) -> None:
        if tag:
            if Saved.kinds.setdefault(tag, cls) is not cls:
                raise TypeError(f"{Saved.kinds[tag]} has the tag {tag!r} already")
            cls.tag = tag


def to_arrays(root: Saved) -> dict[str, Array]:
    """Each array under its path from the root, and `outline`: all the rest, as JSON."""
    arrays: dict[str, Array] = {}
    names: dict[int, str] = {}  # an array that is used in two places is stored once

    def describe(value: Any, *path: str) -> Any:
        if type(value) in (str, float, int):
            return value
        if isinstance(value, np.ndarray):
            name = names.setdefault(id(value), ".".join(path))
            arrays[name] = value
            return {"array": name}
        if isinstance(value, Saved):
            parts = {name: describe(part, *path, name) for name, part in _parts(value)}
            return {"kind": vars(type(value))["tag"], "fields": parts}  # never an inherited tag
        if isinstance(value, dict):
            return {"items": [[describe(k), describe(value[k], *path, str(k))] for k in value]}
        if isinstance(value, tuple | list):
            return [describe(item, *path, str(i)) for i, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    outline = json.dumps(describe(root))
    return {"outline": np.frombuffer(outline.encode(), np.uint8), **arrays}


def _parts(value: Saved) -> list[tuple[str, Any]]:
    if value.omits_defaults:
        every = value.__dataclass_fields__
        return [(name, part) for name, part in vars(value).items() if part != every[name].default]
    return [(each.name, getattr(value, each.name)) for each in fields(value)]


def from_arrays(arrays: Mapping[str, Array], makers: Mapping[str, Callable[..., Any]]) -> Any:
    """`makers` builds each kind of object from its fields."""

    def rebuild(node: Any) -> Any:
        match node:
            case {"array": path}:
                return arrays[path]
            case {"kind": kind, "fields": parts}:
                return makers[kind](**{name: rebuild(parts[name]) for name in parts})
            case {"items": items}:
                return dict(rebuild(items))
            case list():
                return tuple(map(rebuild, node))
        return node

    return rebuild(json.loads(arrays["outline"].tobytes()))


def same(one: Saved, other: Saved) -> bool:
    a, b = to_arrays(one), to_arrays(other)
    return a.keys() == b.keys() and all(np.array_equal(a[key], b[key]) for key in a)
