"""Reads YAML into lists, dicts and text that remembers where it was typed.

Every scalar stays text, because only the schema knows whether `1e-3` is a number and `no` a
class label. Nothing here can construct an object or run code.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from nnlab.core.errors import InputError

MAX_BYTES = 2**20
MAX_DEPTH = 32


class Placed(str):
    """Text, with the place to name in a message about it."""

    place = ""


def placed(text: object, place: str) -> Placed:
    result = Placed(text)
    result.place = place
    return result


def mistake(where: object, message: str) -> InputError:
    """The error for a message about `where`, a key or a value."""
    return InputError(f"{place_of(where) or 'config'}: {message}")


def place_of(text: object) -> str:
    return text.place if isinstance(text, Placed) else ""


def read_yaml(content: bytes | str, origin: str, *, numbered: bool = True) -> Any:
    """The one document in `content`, or "" if there is none."""
    _check_size(len(content), origin)
    reader = _Reader(yaml.parse(content, yaml.CBaseLoader), origin, numbered)
    try:
        documents = [
            reader.value(next(reader.events), 0)
            for event in reader.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        begun = error.context_mark
        context = f" {error.context} from line {begun.line + 1}" if begun and numbered else ""
        raise InputError(
            f"{reader.place(error.problem_mark)}: not valid YAML: {error.problem}{context}. "
            "Check the brackets and quotes, put a plain space after each colon, and indent with "
            "spaces, not tabs."
        ) from None
    except yaml.YAMLError, UnicodeError:
        raise InputError(f"{origin}: not UTF-8 text. A config is YAML, saved as UTF-8.") from None
    documents = [document for document in documents if document != ""]
    if len(documents) > 1:
        raise InputError(f"{origin}: holds several YAML documents. Remove the `---` between them.")
    return documents[0] if documents else ""


def _check_size(size: int, origin: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{origin}: larger than 1 MiB, the limit for a config with its aliases "
            "expanded. Data belongs in a file of its own, named by `data:`."
        )


class _Reader:
    def __init__(self, events: Iterator[Any], origin: str, numbered: bool) -> None:
        self.events = events
        self.origin = origin
        self.numbered = numbered
        self.size = 0  # of the values so far, with aliases expanded
        self.anchors: dict[str, tuple[Any, int]] = {}  # name -> value and its size

    def place(self, mark: Any) -> str:
        return f"{self.origin}, line {mark.line + 1}" if self.numbered else self.origin

    def grow(self, size: int) -> None:
        self.size += size
        _check_size(self.size, self.origin)

    def value(self, event: Any, depth: int) -> Any:
        place, before = self.place(event.start_mark), self.size
        if depth > MAX_DEPTH:
            raise InputError(f"{place}: nested over {MAX_DEPTH} deep. Check the brackets.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f"{place}: *{event.anchor} needs a complete anchor above it.")
            value, size = self.anchors[event.anchor]
            self.grow(size)
            return value
        if event.tag:
            raise InputError(f"{place}: a config takes no YAML tags. Remove {event.tag}.")
        if isinstance(event, yaml.ScalarEvent):
            self.grow(len(event.value) + 1)
            value = placed(event.value, place)
        else:
            self.grow(1)
            value = []
            while not isinstance(child := next(self.events), yaml.CollectionEndEvent):
                value.append(self.value(child, depth + 1))
            if isinstance(event, yaml.MappingStartEvent):
                value = _mapping(value[::2], value[1::2], place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value


def _mapping(keys: list[Any], values: list[Any], place: str) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in zip(keys, values, strict=True):
        if not isinstance(key, str):
            raise InputError(f"{place}: a key must be a word, not a list or a mapping.")
        if key in result:
            raise given_twice(key, next(first for first in result if first == key))
        result[key] = value
    merged = result.pop("<<", [])
    for inherited in merged if isinstance(merged, list) else [merged]:
        if not isinstance(inherited, dict):
            raise InputError(f"{place}: `<<` takes the alias of a mapping.")
        result = inherited | result
    return result


def given_twice(key: object, first: object) -> InputError:
    also = f" (first at {place_of(first)})" if place_of(first) else ""
    return mistake(key, f"{first} is given twice{also}. Remove one.")
