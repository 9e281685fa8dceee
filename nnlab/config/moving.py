"""Finding a saved config's data after both have moved.

A run's config.yaml names files by their full paths, so that it can be copied anywhere. Comments
below it give each file's place from the run's folder, which holds when the whole project moves.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nnlab.config.yaml_text import place_of, placed

_QUOTED = r'("(?:[^"\\\n]|\\.)*")'
_LINE = re.compile(rf"^# If {_QUOTED} is gone, {_QUOTED} is taken\.\r?$", re.MULTILINE)


def whereabouts(tree: Any, folder: Path) -> str:
    """The comments for a config that is saved in `folder`."""
    lines = []
    for path in dict.fromkeys(_texts(tree)):
        if os.path.isabs(path) and os.path.exists(path):  # noqa: PTH110, PTH117 (these never raise)
            with suppress(ValueError):  # on Windows, there is no way from one drive to another
                way = Path(os.path.relpath(path, folder.resolve())).as_posix()
                lines.append(f"# If {_quoted(path)} is gone, {_quoted(way)} is taken.\n")
    return "".join(lines)


def relocated(tree: Any, content: bytes, folder: Path) -> Any:
    """The tree of a config in `folder`, with the new paths of the files that have moved along."""
    moved = {}
    for line in _LINE.finditer(content.decode(errors="replace")):
        with suppress(ValueError):
            old, way = map(json.loads, line.groups())
            if not os.path.exists(old) and os.path.exists(folder / way):  # noqa: PTH110
                moved[old] = str((folder / way).resolve())
    return _replaced(tree, moved) if moved else tree


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=not path.isprintable())


def _texts(tree: Any) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _texts(branch)


def _replaced(tree: Any, moved: Mapping[str, str]) -> Any:
    if isinstance(tree, dict):
        return {key: _replaced(branch, moved) for key, branch in tree.items()}
    if isinstance(tree, list):
        return [_replaced(branch, moved) for branch in tree]
    return placed(moved[tree], place_of(tree)) if isinstance(tree, str) and tree in moved else tree
