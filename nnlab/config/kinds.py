"""What each key accepts, read from its annotation.

Reading, messages, the JSON Schema and the reference all work from this, so a new field needs
nothing but its annotation and docstring.
"""

from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import ByteSize
from pydantic.fields import FieldInfo

from nnlab.config.base import Settings

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


@dataclass(eq=False)
class Kind:
    """The alternatives of one annotation."""

    words: tuple[str, ...] = ()
    number: type | None = None  # int, float or ByteSize
    bounds: dict[str, float] = field(default_factory=dict)  # by gt, ge, lt and le
    flag: bool = False
    text: bool = False
    none: bool = False
    objects: bool = False  # anything that is not text is passed on as it is
    item: Kind | None = None  # of a list
    length: int | None = None  # of a list, if fixed
    entry: Kind | None = None  # of a mapping whose keys are the user's own
    sections: list[type[Settings]] = field(default_factory=list)  # several: `type` chooses

    @property
    def tags(self) -> dict[str, type[Settings]]:
        """The sections by their `type`, if there is a choice."""
        choices = self.sections if len(self.sections) > 1 else []
        return {section.model_fields["type"].default: section for section in choices}

    def section(self, tag: object) -> type[Settings] | None:
        return self.sections[0] if len(self.sections) == 1 else self.tags.get(str(tag))

    def describe(self) -> str:
        """The alternatives in words, such as "a number above 0 or `scale`"."""
        options = []
        if self.number is ByteSize:
            options.append("a size such as `4GB`")
        elif self.number:
            limits = " and ".join(f"{_BOUNDS[b]} {n:,.10g}" for b, n in self.bounds.items())
            noun = "a whole number" if self.number is int else "a number"
            options.append(f"{noun} ({limits})" if limits else noun)
        words = [*self.words, *self.tags, *(["true", "false"] if self.flag else [])]
        options += [f"`{word}`" for word in words]
        if self.text:
            options.append("text")
        if self.item:
            count = f" of {self.length}" if self.length else ""
            options.append(f"a list{count}, each {self.item.describe()}")
        if self.entry:
            options.append(f"a mapping, each value {self.entry.describe()}")
        if len(self.sections) == 1:
            options.append(f"a section with {', '.join(keys_of(self.sections[0]))}")
        if self.none:
            options.append("`none`")
        return " or ".join(filter(None, [", ".join(options[:-1]), *options[-1:]]))


@cache
def keys_of(section: type[Settings]) -> dict[str, Kind]:
    fields = {name: section.model_fields[name] for name in section.key_names()}
    return {name: _add(Kind(), info.annotation, info.metadata) for name, info in fields.items()}


@cache
def keys_in(kind: Kind, tag: str | None = None) -> dict[str, Kind]:
    """The keys of the section that `tag` chooses, and those of the sections it might have been."""
    keys: dict[str, Kind] = {}
    for section in filter(None, [*kind.sections, kind.section(tag)]):
        keys |= keys_of(section)
    return keys | {"type": Kind(words=tuple(kind.tags))} if kind.tags else keys


def _add(kind: Kind, annotation: Any, metadata: list[Any]) -> Kind:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        for extra in arguments[1:]:
            metadata = metadata + (extra.metadata if isinstance(extra, FieldInfo) else [extra])
        _add(kind, arguments[0], metadata)
    elif origin in (Union, UnionType):
        for argument in arguments:
            _add(kind, argument, metadata)
    elif origin is Literal:
        kind.words += arguments
    elif origin in (tuple, list):
        kind.item = _add(Kind(), arguments[0], [])
        kind.length = len(arguments) if origin is tuple and ... not in arguments else None
    elif origin is dict:
        kind.entry = _add(Kind(), arguments[1], [])
    elif annotation in (int, float, ByteSize):
        kind.number = float if kind.number is float else annotation
        kind.bounds |= {b: getattr(m, b) for m in metadata for b in _BOUNDS if hasattr(m, b)}
    elif isinstance(annotation, type) and issubclass(annotation, Settings):
        kind.sections.append(annotation)
    else:
        kind.flag |= annotation is bool
        kind.text |= annotation is str
        kind.none |= annotation is NoneType
        kind.objects |= annotation not in (bool, str, NoneType)
    return kind
