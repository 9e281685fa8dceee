"""Writes a config out as a user would have typed it, with every default filled in."""

from typing import Any

import yaml

from nnlab.config.base import Settings
from nnlab.config.schema import Config


def to_plain(config: Config) -> dict[str, Any]:
    """Dicts, lists and scalars that load as the same config. Keys with no effect are left out."""
    return dict(plain(config))


def to_yaml(config: Config) -> str:
    return yaml.dump(to_plain(config), Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def inline(value: Any) -> str:
    """A plain value as one line of YAML."""
    text = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, **_ONE_LINE)
    return str(text).strip()[1:-1]


def plain(value: Any) -> Any:
    if isinstance(value, Settings):
        unused = value.unused()
        fields = type(value).model_fields
        keys = sorted(fields, key=lambda key: key != "type")
        return {
            key: plain(getattr(value, key))
            for key in keys
            if key not in unused and not fields[key].exclude
        }
    if isinstance(value, tuple | list):
        return [_step(item) if isinstance(item, Settings) else plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, str):
        return str(value)
    return int(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _step(step: Settings) -> Any:
    settings = plain(step)
    name = settings.pop("type")
    return {name: settings} if settings else name


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat or None)


_Dumper.add_representer(list, _Dumper.represent_list)
_ONE_LINE: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 2**30}
