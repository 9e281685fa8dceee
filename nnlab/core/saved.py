"""Fitted things as plain arrays and JSON, so that loading them never runs code.

The names of `Saved` classes and of their fields are the model file's format.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from nnlab.core.arrays import Array


@dataclass(frozen=True)
class Saved:
    """A dataclass of arrays, numbers, text, tuples, dicts and other `Saved` objects."""

    kinds: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Saved.kinds[cls.__name__] = cls


def to_arrays(root: Saved) -> dict[str, Array]:
    arrays = {}

    def describe(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path] = value
            return {"array": path}
        if isinstance(value, Saved):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            described = {name: describe(part, f"{path}.{name}") for name, part in parts.items()}
            return {"kind": type(value).__name__, "fields": described}
        if isinstance(value, dict):
            return {"items": describe(tuple(value.items()), path)}
        if isinstance(value, tuple | list):
            return [describe(item, f"{path}.{i}") for i, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    outline = json.dumps(describe(root, type(root).__name__.lower()))
    return {"outline": np.frombuffer(outline.encode(), np.uint8), **arrays}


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
