"""Brings settings as people type them into the one form that the schema validates.

What cannot be understood is left as it is, for validation to report.
"""

import os
from collections.abc import Mapping
from typing import Any

from nnlab.config.kinds import Kind, keys_in
from nnlab.config.spelling import understood
from nnlab.config.yaml_text import given_twice, place_of, placed

_NOTHING = {"none", "null", "~", ""}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def tidy(value: Any, kind: Kind) -> Any:
    """`value` with its keys and words spelt out, its numbers read and its shorthands expanded."""
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if kind.objects and not isinstance(value, str):
        return value
    if hasattr(value, "tolist") and not kind.sections:  # NumPy's numbers and arrays
        value = value.tolist()
    if is_nothing(value) and (nothing := _nothing(kind)) is not ...:
        return nothing
    if kind.sections:
        return _section(value, kind)
    if kind.entry and isinstance(value, Mapping):
        return {placed(key, place_of(key)): tidy(v, kind.entry) for key, v in value.items()}
    if not isinstance(value, list | tuple | Mapping):
        value = _scalar(value, kind)
        if not kind.item or kind.text or value in kind.words:
            return value
    return [tidy(item, kind.item) for item in _as_list(value)] if kind.item else value


def is_nothing(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def read_number(value: Any) -> int | float | None:
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        for read in (int, float):
            try:
                return read(str(value))
            except ValueError:
                continue
    return None


def _nothing(kind: Kind) -> Any:
    """What `none` means for this kind, or ... if it has no meaning."""
    if "none" in kind.words:
        return "none"
    if kind.none:
        return None
    return [] if kind.item else {} if kind.sections else ...


def _scalar(value: Any, kind: Kind) -> Any:
    if kind.number and (number := read_number(value)) is not None:
        return number
    if not isinstance(value, str | int | float):
        return value
    text = str(value)  # which also keeps True from passing as the number 1
    if kind.flag and text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    return understood(text, kind.words) or placed(text, place_of(value))


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, Mapping) and "type" not in value:  # {deskew: , pca: 50}
        return [{key: item} for key, item in value.items()]
    return list(value) if isinstance(value, list | tuple) else [value]


def _section(value: Any, kind: Kind) -> Any:
    if isinstance(value, tuple(kind.sections)):
        return value
    if not isinstance(value, Mapping):
        shorthand = "type" if kind.tags else kind.sections[0].shorthand
        if not shorthand:
            return value
        value = {placed(shorthand, place_of(value)): value}
    elif len(value) == 1:  # {pca: 50} or {pca: {components: 50}}
        [(name, body)] = value.items()
        if tag := understood(str(name), kind.tags):
            body = tidy(body, Kind(sections=[kind.tags[tag]]))
            if isinstance(body, dict):
                return {placed("type", place_of(name)): tag} | body
    keys = keys_in(kind)
    typed: dict[str, str] = {}
    result = {}
    for key, item in value.items():
        name = understood(str(key), keys) or str(key)
        if name in typed:
            raise given_twice(key, typed[name])
        typed[name] = key
        if name not in keys:
            result[placed(name, place_of(key))] = item
        elif not (isinstance(item, str) and not item and _nothing(keys[name]) is not ...):
            result[placed(name, place_of(key))] = tidy(item, keys[name])  # blank keeps the default
    return result
