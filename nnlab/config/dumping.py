"""Writes a config out as a user would have typed it, with every default filled in."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from nnlab.config.base import Settings
from nnlab.config.moving import whereabouts
from nnlab.config.schema import Config


def to_plain(config: Config) -> dict[str, Any]:
    """Dicts, lists and scalars that load as the same config. Keys with no effect are left out."""
    return dict(plain(config))


def to_yaml(config: Config, folder: Path | None = None) -> str:
    """Given the `folder` that it is saved in, it still finds data that has moved with that."""
    settings = to_plain(config)
    return _serialized(settings) + (whereabouts(settings, folder) if folder else "")


def _serialized(settings: dict[str, Any]) -> str:
    tree = _Dumper(io.StringIO(), sort_keys=False).represent_data(settings)
    # libyaml saves a sixth of a small run, but refuses a file name that is not valid Unicode.
    with suppress(UnicodeError):
        return str(yaml.serialize(tree, Dumper=yaml.CSafeDumper, allow_unicode=True))
    return str(yaml.serialize(tree, Dumper=yaml.SafeDumper, allow_unicode=True))


def inline(value: Any) -> str:
    """A plain value as one line of YAML."""
    text = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, **_ONE_LINE)
    return str(text).strip()[1:-1]


def plain(value: Any) -> Any:
    if isinstance(value, Settings):
        unused = value.unused()
        return {key: plain(getattr(value, key)) for key in value.key_names() if key not in unused}
    if isinstance(value, tuple | list):
        return [_step(item) if _is_step(item) else plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, bool | float | None):
        return value
    return int(value) if isinstance(value, int) else str(value)


def terse(given: Any, value: Any) -> Any:
    """A validated value with only the keys that were `given`, in its shortest spelling."""
    if isinstance(value, tuple):
        return [
            _step(item, typed) if _is_step(item) else plain(item)
            for typed, item in zip(given, value, strict=True)
        ]
    if not (isinstance(value, Settings) and isinstance(given, dict)):
        return plain(value)
    used = [key for key in plain(value) if key in given]
    settings = {key: terse(given[key], getattr(value, key)) for key in used}
    return settings[used[0]] if used in ([value.shorthand], ["type"]) else settings


def _is_step(item: Any) -> bool:
    return isinstance(item, Settings) and hasattr(item, "type")


def _step(step: Settings, given: dict[str, Any] | None = None) -> Any:
    settings = plain(step)
    name = settings.pop("type")
    if given is not None:
        settings = terse({key: given[key] for key in settings if key in given}, step)
    return name if settings == {} else {name: settings}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat or None)


_Dumper.add_representer(list, _Dumper.represent_list)
_ONE_LINE: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 2**30}
