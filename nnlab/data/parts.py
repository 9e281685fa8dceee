"""Which of a file's objects are the inputs and the labels, for training and for testing."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from nnlab.core.errors import InputError
from nnlab.data.cells import bare
from nnlab.data.table import Objects, Table

_SET = "(?P<set>train|training|trn|test|testing|tst)"
_KIND = (
    "(?P<kind>(?P<x>x|images?|imgs?|features|inputs?|data)|(?P<labels>labels?|labs?|class|classes)"
    "|(?P<y>y|targets?|outputs?)|df|set|frame)"
)
# Matched against a name without its punctuation: train.X, X_train, mnist$train$images, train, y.
_PATTERNS = (f"(?P<stem>.*?){_SET}{_KIND}", f"(?P<stem>.*?){_KIND}{_SET}", f"(?P<stem>.*?){_SET}")


class Part(NamedTuple):
    x: Table
    y: Table | None  # None if the labels are a column of x, or absent


class Parts(NamedTuple):
    train: Part | None
    test: Part | None


def find_parts(objects: Objects, path: Path, chosen: Mapping[str, str]) -> Parts:
    """`chosen` maps x_train, y_train, x_test and y_test to names; if empty, they are inferred."""
    chosen = chosen or _infer(objects, path)
    tables = {}
    for role, name in chosen.items():
        item = objects.get(name)
        if item is None:
            raise _unclear(objects, f"{path} has no object {name}.")
        if isinstance(item, str):
            raise InputError(f"Cannot use {name or 'the object'} in {path}: {item}.")
        tables[role] = item
    return paired(tables)


def paired(tables: Mapping[str, Table]) -> Parts:
    def part(which: str) -> Part | None:
        x, y = tables.get(f"x_{which}"), tables.get(f"y_{which}")
        if x is None and y is not None:
            raise InputError(f"{y.source} has no inputs to go with it. Give data.x_{which} too.")
        if x is not None and y is not None and len(x) != len(y):
            raise InputError(
                f"{x.source} is {_shape(x)}, but {y.source} is {_shape(y)}. "
                "Both need one row for each example: transpose the one that has not."
            )
        return None if x is None else Part(x, y)

    return Parts(part("train"), part("test"))


def _role(name: str) -> tuple[str, str, str] | None:
    """The stem that a name shares with its fellows, its set if it says so, and its kind."""
    stem, _, last = name.rpartition("$")
    matches = (re.fullmatch(pattern, bare(name)) for pattern in _PATTERNS)
    match = next(filter(None, matches), None) or re.fullmatch(_KIND, bare(last))
    if not match:
        return None
    found = match.groupdict()
    which = "" if "set" not in found else "train" if found["set"].startswith("tr") else "test"
    kind = next((kind for kind in ("x", "labels", "y") if found.get(kind)), "table")
    return found.get("stem", stem), which, kind


def _infer(objects: Objects, path: Path) -> dict[str, str]:
    if len(objects) == 1:
        return {"x_train": next(iter(objects))}
    families: dict[tuple[str, bool], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, item in objects.items():
        if (role := _role(name)) and not (isinstance(item, str) and item.startswith("not data")):
            stem, which, kind = role
            families[stem, bool(which)][f"{kind}_{which or 'train'}"].append(name)
    layouts = {key: _layout(family, objects) for key, family in families.items()}
    split = [layout for (_, has_sets), layout in layouts.items() if layout and has_sets]
    whole = [layout for layout in layouts.values() if "y_train" in layout]
    tables = [{"x_train": [name]} for name, item in objects.items() if _is_wide(item)]
    candidates = split or whole or tables
    if len(candidates) != 1 or any(len(names) > 1 for names in candidates[0].values()):
        raise _unclear(objects, f"It is not clear which objects in {path} are the data.")
    return {role: names[0] for role, names in candidates[0].items()}


def _layout(family: dict[str, list[str]], objects: Objects) -> dict[str, list[str]]:
    layout = {}
    for which in ("train", "test"):
        # A vector called `train` holds row numbers.
        tables = [name for name in family[f"table_{which}"] if _is_wide(objects[name])]
        if inputs := family[f"x_{which}"] or tables:
            layout[f"x_{which}"] = inputs
            if labels := family[f"labels_{which}"] or family[f"y_{which}"]:
                layout[f"y_{which}"] = labels
    return layout


def _is_wide(item: Table | str) -> bool:
    return isinstance(item, Table) and item.width > 1


def _shape(table: Table) -> str:
    return " x ".join(map(str, table.values.shape))


def _likely(tables: dict[str, Table]) -> dict[str, str]:
    """Keys that would load: the largest table and any other as wide, with labels that fit them."""
    inputs = [name for name, table in tables.items() if _is_wide(table)] or list(tables)[:1]
    inputs = [name for name in inputs if tables[name].width == tables[inputs[0]].width][:2]
    keys: dict[str, str] = {}
    for suffix, x in zip(("_train", "_test") if len(inputs) > 1 else ("",), inputs, strict=False):
        keys[f"x{suffix}"] = x
        fitting = (y for y, table in tables.items() if table.values.shape == (len(tables[x]), 1))
        if labels := next((y for y in fitting if y not in keys.values()), None):
            keys[f"y{suffix}"] = labels
    return keys


def _unclear(objects: Objects, problem: str) -> InputError:
    tables = {name: item for name, item in objects.items() if isinstance(item, Table)}
    largest = sorted(tables, key=lambda name: -tables[name].values.size)
    lines = [f"  {name}: {_shape(tables[name])}" for name in largest]
    lines += [f"  {name}: {item}" for name, item in objects.items() if isinstance(item, str)]
    example = [
        f"    {key}: {name}" for key, name in _likely({n: tables[n] for n in largest}).items()
    ]
    if len(lines) > 20:
        lines[20:] = [f"  and {len(lines) - 20} more"]
    remedy = ["Name the right ones in the config, like this:", "  data:", "    path: ...", *example]
    return InputError(
        "\n".join([f"{problem} It holds:", *(lines or ["  nothing"]), *(remedy if example else [])])
    )
