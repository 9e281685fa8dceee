"""Validates a tidy tree, and turns what is wrong with it into one message."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from nnlab.config.base import Settings
from nnlab.config.keys import ROOT, unknown_key
from nnlab.config.kinds import Kind, keys_in, keys_of
from nnlab.config.spelling import closest
from nnlab.config.yaml_text import mistake, place_of, placed
from nnlab.core.errors import InputError

_EXAMPLES = {"data": "mnist.small", "model": "{type: svm}"}


def validated[S: Settings](
    section: type[S], tree: Mapping[str, Any], origin: str, key: str | None = None
) -> S:
    """The settings that `tree` describes, or its part under `key`."""
    try:
        return section.model_validate(tree[key] if key else tree)
    except ValidationError as failure:
        # A stray key is often the cause of another error.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        location = [key, *error["loc"]] if key else list(error["loc"])
        raise _explain(error, location, tree, origin) from None


def without_idle_keys(tree: Any, settings: Any, path: str = "") -> tuple[Any, dict[str, str]]:
    """`tree` without the keys that have no effect on `settings`, and why they have none."""
    if isinstance(settings, tuple) and any(isinstance(step, Settings) for step in settings):
        steps = [
            without_idle_keys(given, step, f"{path}{step.type}." if hasattr(step, "type") else path)
            for given, step in zip(tree, settings, strict=True)
        ]
        return [step for step, _ in steps], {k: v for _, why in steps for k, v in why.items()}
    if not (isinstance(tree, dict) and isinstance(settings, Settings)):
        return tree, {}
    unused = settings.unused()
    kept = {}
    idle: dict[str, str] = {}
    for key, value in tree.items():
        if key in unused and value is not None:
            idle[placed(path + key, place_of(key))] = unused[key]
        else:
            kept[key], below = without_idle_keys(value, getattr(settings, key), f"{path}{key}.")
            idle |= below
    return kept, idle


def _follow(location: list[Any], tree: Any) -> Iterator[tuple[Any, Any, Kind | None, Kind]]:
    """Each key, value and kind on the way to an error, with the kind of what holds it."""
    kind: Kind | None = ROOT
    for part in location:  # pydantic also lists the alternatives it tried, which match no key
        if kind and isinstance(tree, dict) and part in tree:
            key = next(key for key in tree if key == part)
            inner = kind.entry or keys_in(kind).get(part)
        elif kind and kind.item and isinstance(tree, list) and part in range(len(tree)):
            key, inner = part, kind.item
        else:
            continue
        yield key, tree[part], inner, kind
        tree, kind = tree[part], inner


def _explain(error: Any, location: list[Any], tree: Any, origin: str) -> InputError:
    where, names, value, parent = placed("", origin), [], tree, tree
    kind: Kind | None = ROOT
    holder = ROOT
    for key, inner, kind, holder in _follow(location, tree):  # noqa: B007
        parent, value = value, inner
        if isinstance(key, str):
            names.append(key)
        elif isinstance(value, dict) and kind and str(value.get("type")) in kind.tags:
            names.append(value["type"])
        where = next((text for text in (key, value, where) if place_of(text)), where)
    name = ".".join(names)

    if error["type"] == "extra_forbidden" or kind is None:
        section = holder.section(parent.get("type"))
        choices = list(keys_of(section)) if section and holder is not ROOT else list(keys_in(ROOT))
        if owners := [tag for tag, other in holder.tags.items() if names[-1] in keys_of(other)]:
            problem = f"{name} is a setting of {' and '.join(owners)}, not of {parent['type']}"
            return mistake(where, f"{problem}. Remove it, or change the type.")
        return mistake(where, unknown_key(names[:-1], names[-1], choices))
    if error["type"] == "value_error":
        return mistake(where, f"{name}: {error['ctx']['error']}" if name else error["ctx"]["error"])
    if error["type"] == "missing" and isinstance(value, dict):
        key = location[-1]
        example = f", such as `{key}: {_EXAMPLES[key]}`" if key in _EXAMPLES else ""
        return mistake(where, f"{'.'.join([*names, key])} is missing. Add it{example}.")
    if kind.tags and isinstance(value, dict):
        if "type" not in value:
            strange = next((key for key in value if key not in keys_in(kind)), None)
            if strange is not None:
                return mistake(strange, unknown_key(names, strange, ["type", *kind.tags]))
            return mistake(where, f"{name} needs a type: {kind.describe()}.")
        value = value["type"]
        where = value if place_of(value) else where
    shown = "empty" if isinstance(value, str | list) and not value else f"{value!r:.60}"
    shown = shown.partition("\n")[0]  # as of an array
    if error["type"] == "too_short":
        return mistake(where, f"{name} is {shown}, but needs more entries.")
    guess = closest(value, [*kind.words, *kind.tags]) if isinstance(value, str) else None
    ending = f"; did you mean {guess}?" if guess else "."
    return mistake(where, f"{name} is {shown}, but must be {kind.describe()}{ending}")
