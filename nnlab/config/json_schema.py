"""The config's JSON Schema, for editors. Unlike pydantic's own, it allows the shorthands."""

import ast
import inspect
import json
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import ByteSize

from nnlab.config.base import Settings
from nnlab.config.kinds import Kind, keys_of
from nnlab.config.schema import ConfigFile

Schema = dict[str, Any]

_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_NOTHING = {"enum": ["none", None]}


def schema_text() -> str:
    definitions: dict[str, Schema] = {}
    root = _section(ConfigFile, definitions)
    root["required"].remove("model")  # a sweep may supply it
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "nnlab config"}
    return json.dumps(header | root | {"definitions": definitions}, indent=2) + "\n"


def description(section: type[Settings], key: str | None = None) -> str:
    """A section's or a key's docstring, on one line."""
    text = _docstrings(section).get(key) if key else section.__doc__
    return " ".join((text or "").split())


def _section(section: type[Settings], definitions: dict[str, Schema]) -> Schema:
    return {
        "description": description(section),
        "type": "object",
        "properties": {
            key: {"description": description(section, key)} | _any_of(_options(kind, definitions))
            for key, kind in keys_of(section).items()
        },
        "required": [key for key, field in section.model_fields.items() if field.is_required()],
        "additionalProperties": False,
    }


def _options(kind: Kind, definitions: dict[str, Schema]) -> list[Schema]:
    options: list[Schema] = []
    if kind.number:
        bounds = {_BOUNDS[name]: limit for name, limit in kind.bounds.items()}
        options.append({"type": "number" if kind.number is float else "integer"} | bounds)
    if kind.words or kind.tags:
        options.append({"enum": [*kind.words, *kind.tags]})
    if kind.text or kind.number is ByteSize:
        options.append({"type": "string"})
    if kind.flag:
        options.append({"type": "boolean"})
    if kind.item:
        items = _options(kind.item, definitions)
        length = {"minItems": kind.length, "maxItems": kind.length} if kind.length else {}
        options.append({"type": "array", "items": _any_of(items)} | length)
        options += [] if kind.length else items
    if kind.entry:
        entries = _any_of(_options(kind.entry, definitions))
        options.append({"type": "object", "additionalProperties": entries})
    if kind.tags:
        by_name = {tag: _any_of(_forms(each, definitions)) for tag, each in kind.tags.items()}
        options.append({"type": "object", "properties": by_name, "additionalProperties": False})
        options += [_forms(section, definitions)[0] for section in kind.sections]
    elif kind.sections:
        options += _forms(kind.sections[0], definitions)
    if kind.none or kind.item or kind.sections:
        options.append(_NOTHING)
    return options


def _forms(section: type[Settings], definitions: dict[str, Schema]) -> list[Schema]:
    """A section in full, and as its shorthand."""
    definitions[section.__name__] = _section(section, definitions)
    short = _options(keys_of(section)[section.shorthand], definitions) if section.shorthand else []
    return [{"$ref": f"#/definitions/{section.__name__}"}, *short]


def _any_of(options: list[Schema]) -> Schema:
    distinct = list({json.dumps(option): option for option in options}.values())
    return {"anyOf": distinct} if len(distinct) > 1 else next(iter(distinct), {})


@cache
def _docstrings(section: type[Settings]) -> dict[str, str]:
    """Those under the fields. Pydantic could read them, but would slow every command's start."""
    found = {}
    for each in reversed(section.__mro__[: section.__mro__.index(Settings)]):
        [definition] = ast.parse(inspect.getsource(each)).body
        assert isinstance(definition, ast.ClassDef)
        for pair in pairwise(definition.body):
            match pair:
                case ast.AnnAssign(ast.Name(key)), ast.Expr(ast.Constant(str(text))):
                    found[key] = inspect.cleandoc(text)
    return found
