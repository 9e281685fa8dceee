"""From a file or a dict, and overrides, to a checked config."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from nnlab.config.checking import validated, without_idle_keys
from nnlab.config.data import PARTS
from nnlab.config.keys import ROOT, resolve, with_key
from nnlab.config.kinds import keys_in, keys_of
from nnlab.config.moving import relocated
from nnlab.config.schema import Config
from nnlab.config.tidying import tidy
from nnlab.config.yaml_text import MAX_BYTES, mistake, place_of, placed, read_yaml
from nnlab.core.errors import InputError
from nnlab.core.shell import quoted

log = logging.getLogger("nnlab")
Source = Path | str | Mapping[str, Any]
Overrides = Sequence[str] | Mapping[str, Any]  # each KEY=VALUE, or values by their dotted keys

_DATA_FILE = re.compile(
    r"\.(csv|tsv|txt|gz|npz|rdata|rda|rds|xlsx?|ods|parquet|arff|mat)$", re.IGNORECASE
)
_SMALLEST = "A config needs two lines, such as `data: mnist.small` and `model: svm`."


@dataclass(frozen=True)
class Draft:
    """What the user gave, tidied but without defaults, so that more keys can still be set."""

    tree: dict[str, Any]
    origin: str
    retyped: bool = False  # the model's type was set later, so keys of other types are no mistake

    def set(self, key: str, value: Any, *, add_steps: bool = True) -> Self:
        tree = with_key(self.tree, key, value, add_steps=add_steps)
        return replace(self, tree=tree, retyped=self.retyped or key == "model.type")

    def check(self) -> tuple[Config, dict[str, str]]:
        """The config, and the given keys that have no effect on it, each with the circumstance."""
        tree = {key: value for key, value in self.tree.items() if key != "sweep"}
        foreign = self._foreign_keys()
        if foreign:
            tree["model"] = {k: v for k, v in tree["model"].items() if f"model.{k}" not in foreign}
        config = validated(Config, tree, self.origin)
        tree, idle = without_idle_keys(tree, config)
        return validated(Config, tree, self.origin) if idle else config, foreign | idle

    def _foreign_keys(self) -> dict[str, str]:
        kind, model = keys_in(ROOT)["model"], self.tree.get("model")
        section = kind.section(model.get("type")) if isinstance(model, dict) else None
        if not (self.retyped and model and section):
            return {}
        return {
            placed(f"model.{key}", place_of(key)): f"with type: {model['type']}"
            for key in model
            if key in keys_in(kind) and key not in keys_of(section)
        }


def load_config(source: Source, overrides: Sequence[str] = ()) -> Config:
    """The config of a single run. Each override is `KEY=VALUE`."""
    draft = load_draft(source, overrides)
    config, idle = draft.check()
    warn_of_idle_keys(idle)
    if draft.tree.get("sweep"):
        log.info("The sweep section is ignored in a single run; `nnlab sweep` runs it.")
    return config


def warn_of_idle_keys(idle: Mapping[str, str]) -> None:
    for key, circumstance in idle.items():
        log.warning("%s: %s has no effect %s.", place_of(key) or "config", key, circumstance)


def load_draft(source: Source, overrides: Overrides = ()) -> Draft:
    if isinstance(source, Mapping):
        draft = Draft(_with_absolute_paths(tidy(source, ROOT), Path()), "config")
    else:
        path = Path(source).expanduser()
        tree = _with_absolute_paths(tidy(_read(path), ROOT), path.parent)
        draft = Draft(tree if "name" in tree else tree | {"name": path.stem}, str(source))
    for override in overrides:
        if isinstance(overrides, Mapping):
            key, kind = resolve(override)
            draft = draft.set(key, tidy(overrides[override], kind))
        else:
            draft = draft.set(*_read_override(override))
    return replace(draft, tree=_with_absolute_paths(draft.tree, Path()))


def _read(path: Path) -> dict[str, Any]:
    if _DATA_FILE.search(path.name) and path.suffix != ".txt":
        raise InputError(
            f"{path}: this is data, not a config. `nnlab init {quoted(path)}` writes one."
        )
    try:
        with path.open("rb") as file:
            tree = read_yaml(content := file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(
            f"{path}: cannot read this config ({error.strerror}). "
            "Give a YAML file; `nnlab init DATA` writes one."
        ) from None
    if not isinstance(tree, dict):
        raise InputError(f"{path}: holds no `key: value` lines. {_SMALLEST}")
    return dict(relocated(tree, content, path.parent))


def _read_override(override: str) -> tuple[str, Any]:
    place = f"--set {override:.80}"
    dotted, _, text = override.partition("=")
    if not text.strip():
        raise InputError(f"{place}: write KEY=VALUE, such as model.C=10.")
    value = read_yaml(text, place, numbered=False)
    key, kind = resolve(placed(dotted, place))
    if key == "sweep.space" and not isinstance(value, dict | list):
        raise mistake(key, "set the space as a whole, such as sweep.space='{model.C: [1, 10]}'.")
    return key, tidy(value, kind)


def _with_absolute_paths(tree: dict[str, Any], folder: Path) -> dict[str, Any]:
    tree = dict(_with_model_folders(tree, folder))
    data = tree.get("data")
    if not isinstance(data, dict):
        return tree
    # The other keys may name objects in a file, unless they are files themselves.
    named = [key for key in PARTS if isinstance(data.get(key), str)]
    parts = [key for key in named if "." in data[key] and os.path.isfile(folder / data[key])]  # noqa: PTH113
    files = {
        key: placed(_locate(data[key], folder), place_of(data[key]))
        for key in ("path", "test", *parts)
        if isinstance(data.get(key), str) and data[key] != "auto"
    }
    return tree | {"data": data | files}


def _with_model_folders(recipe: Any, folder: Path) -> Any:
    match recipe:
        case {"model": {"members": list(members)} as blend}:
            members = [_with_model_folders(member, folder) for member in members]
            return recipe | {"model": blend | {"members": members}}
        case {"features": list(steps)}:
            return recipe | {"features": [_with_model_folder(step, folder) for step in steps]}
    return recipe


def _with_model_folder(step: Any, folder: Path) -> Any:
    """A pretrained model is a folder if there is one of that name."""
    name = step.get("model") if isinstance(step, dict) else None
    if isinstance(name, str) and os.path.isdir(path := _locate(name, folder)):  # noqa: PTH112
        return step | {"model": placed(path, place_of(name))}
    return step


def _locate(given: str, folder: Path) -> str:
    """A file's or folder's absolute path. The name of a set stays as it is."""
    path = folder / os.path.expanduser(given)  # noqa: PTH111 (Path's raises for unknown users)
    is_name = Path(given).name == given and not _DATA_FILE.search(given)
    if is_name and not os.path.exists(path):  # noqa: PTH110
        return given
    return str(path if path.is_fifo() else path.resolve())  # /dev/stdin would resolve to nothing
