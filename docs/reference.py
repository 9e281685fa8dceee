"""Writes what is derived from the settings: the tables in config.md, and configs/schema.json.

Run `python docs/reference.py` after changing a setting. A test fails until then.
"""

from collections.abc import Iterator
from pathlib import Path

from nnlab.config.base import Settings
from nnlab.config.dumping import inline, plain
from nnlab.config.json_schema import description, schema_text
from nnlab.config.kinds import Kind, keys_of
from nnlab.config.schema import ConfigFile

ROOT = Path(__file__).resolve().parents[1]
MARKER = "<!-- The rest of this page is written by docs/reference.py. -->\n"


def generated_files() -> dict[Path, str]:
    page = ROOT / "docs/config.md"
    prose = page.read_text(encoding="utf-8").partition(MARKER)[0]
    tables = "".join(_tables(ConfigFile, "Top-level keys", "", set()))
    return {page: prose + MARKER + tables, ROOT / "configs/schema.json": schema_text()}


def _tables(section: type[Settings], title: str, path: str, seen: set[type]) -> Iterator[str]:
    """A section's table, then those of the sections within it."""
    if section in seen:
        return
    seen.add(section)
    keys = {
        key: kind for key, kind in keys_of(section).items() if len(kind.words) != 1 or key != "type"
    }
    yield f"\n## {title}\n\n{description(section)}"
    yield f" A bare value means `{section.shorthand}`.\n" if section.shorthand else "\n"
    if keys:
        yield "\n| Key | Values | Default | Meaning |\n| --- | --- | --- | --- |\n"
    for key, kind in keys.items():
        values = "a section" if len(kind.sections) == 1 else kind.describe()
        yield f"| `{key}` | {values} | {_default(section, key)} | {description(section, key)} |\n"
    for key, kind in keys.items():
        yield from _inner_tables(kind, f"{path}{key}", seen)


def _inner_tables(kind: Kind, path: str, seen: set[type]) -> Iterator[str]:
    for tag, section in (kind.item or kind).tags.items():
        title = f"`{path}.{tag}`" if kind.item else f"`{path}` of type `{tag}`"
        yield from _tables(section, title, f"{path}.", seen)
    if len(sections := (kind.item or kind).sections) == 1:
        yield from _tables(sections[0], f"`{path}`", f"{path}.", seen)


def _default(section: type[Settings], key: str) -> str:
    field = section.model_fields[key]
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    value = plain(default)
    if isinstance(default, Settings):
        value = {name: value[name] for name in value if name in default.model_fields_set}
    return "see its table" if value == {} else f"`{'none' if value is None else inline(value)}`"


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
