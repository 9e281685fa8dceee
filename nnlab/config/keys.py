"""Dotted keys, such as `model.optimizer.learning_rate` or `features.pca.components`."""

from collections.abc import Iterator
from typing import Any

from nnlab.config.kinds import Kind, keys_in
from nnlab.config.schema import ConfigFile
from nnlab.config.spelling import closest, understood
from nnlab.config.validation import Validation
from nnlab.config.yaml_text import mistake, place_of, placed

ROOT = Kind(sections=[ConfigFile])


def resolve(dotted: str) -> tuple[str, Kind]:
    """A dotted key in its proper spelling, and what it accepts."""
    names: list[str] = []
    kind = ROOT
    parts = dotted.strip().split(".")
    while parts:
        if kind.entry:  # a class label, which may hold dots itself
            names, kind, parts = [*names, ".".join(parts)], kind.entry, []
            break
        part = parts.pop(0)
        name = understood(part, children(kind))
        if name is None:
            raise mistake(dotted, unknown_key(names, part, list(children(kind))))
        names.append(name)
        kind = children(kind)[name]
    return placed(".".join(names), place_of(dotted)), kind


def children(kind: Kind) -> dict[str, Kind]:
    """What a dot can reach from here: a section's keys, or a list's steps by name."""
    if kind.item:
        return {tag: Kind(sections=[step], none=True) for tag, step in kind.item.tags.items()}
    return keys_in(kind)


def unknown_key(parents: list[str], name: str, choices: list[str]) -> str:
    """The message for a key that its section does not have."""
    problem = f"unknown key {'.'.join([*parents, name])}"
    elsewhere = [key for key in _all_keys(ROOT) if understood(name, key[-1:])]
    if not choices:
        return f"{problem}. Set {'.'.join(parents)} as a whole."
    if ":" in name or "=" in name:
        return f"{problem}. Write `key: value`, with a space after the colon."
    if name.isdigit():
        return f"{problem}. Write numbers with a decimal point, and lists in [brackets]."
    if "." in name:
        return f"{problem}. Dotted keys are for --set and sweep.space; here, nest the sections."
    if elsewhere:
        nearest = min(elsewhere, key=lambda key: key[: len(parents)] != parents)
        return f"{problem}; did you mean {'.'.join(nearest)}?"
    if guess := closest(name, choices):
        return f"{problem}; did you mean {guess}?"
    return f"{problem}. The keys here are {', '.join(choices)}."


def _all_keys(kind: Kind) -> Iterator[list[str]]:
    yield from ([name] for name in children(kind))
    for name, child in children(kind).items():
        yield from ([name, *rest] for rest in _all_keys(child))


def with_key(tree: Any, key: str, value: Any, kind: Kind = ROOT, *, add_steps: bool = True) -> Any:
    """A copy of a tidy tree in which a resolved key has a tidy value."""
    if not key:
        return value
    name, _, rest = (key, "", "") if kind.entry else key.partition(".")
    below = placed(rest, place_of(key))
    inner = kind.entry or children(kind)[name]
    if kind.item:
        steps = list(tree or ())
        found = [i for i, step in enumerate(steps) if _has_type(step, name)]
        if len(found) > 1:
            raise mistake(key, f"there are {len(found)} {name} steps. Set the list as a whole.")
        if found or add_steps:
            at = found[0] if found else len(steps)
            step = with_key(steps[at] if found else {}, below, value, inner)
            steps[at : at + 1] = [] if step is None else [{"type": name} | step]
        return steps
    if not isinstance(tree, dict):
        tree = {}
    if kind.sections == [Validation] and name != "repeats":  # folds replace a holdout
        tree = {k: v for k, v in tree.items() if k == "repeats"}
    changed = with_key(tree.get(name), below, value, inner, add_steps=add_steps)
    if rest and name in tree:
        return tree | {name: changed}
    return {k: v for k, v in tree.items() if k != name} | {placed(name, place_of(key)): changed}


def _has_type(step: Any, name: str) -> bool:
    return isinstance(step, dict) and step.get("type") == name
