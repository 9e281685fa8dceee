"""Parsed files, kept on disk under the hash of their content, so that none can be stale."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.files import cache_folder, replacing
from nnlab.data.hashing import digest
from nnlab.data.table import Objects, Table

CAPACITY = 2 * 2**30
_ARRAYS = ("values", "places")


def remembered(content: bytes, key: str, read: Callable[[], Objects]) -> Objects:
    """`key` is whatever else the result depends on."""
    folder = cache_folder("data")
    entry = folder / f"{digest(_readers_version(), key, content)}.tables"
    with suppress(Exception):  # absent or damaged in whatever way
        return _load(entry)
    objects = read()
    with suppress(OSError):
        _store(entry, objects)
        _trim(folder)
    return objects


@cache
def _readers_version() -> str:
    return digest(*(source.read_bytes() for source in sorted(Path(__file__).parent.rglob("*.py"))))


def _store(entry: Path, objects: Objects) -> None:
    """One array after another: an index in JSON, each table's arrays, and a checksum."""
    index: dict[str, object] = dict(objects)
    arrays = []
    for name, item in objects.items():
        if isinstance(item, Table):
            plain = {key: part for key, part in vars(item).items() if key not in _ARRAYS}
            index[name] = plain | {key: list(plain[key].items()) for key in ("levels", "skipped")}
            arrays += [item.values, item.row_places]
    if sum(array.nbytes for array in arrays) > CAPACITY:
        return
    arrays = [np.frombuffer(json.dumps(index).encode(), np.uint8), *arrays]
    entry.parent.mkdir(parents=True, exist_ok=True)
    with replacing(entry) as file:
        for array in arrays:
            np.save(file, array)
        file.write(_checksum(arrays).encode())


def _load(entry: Path) -> Objects:
    objects: Objects = {}
    with entry.open("rb") as file:
        arrays = [np.load(file)]
        for name, item in json.loads(arrays[0].tobytes()).items():
            if not isinstance(item, str):
                arrays += [np.load(file) for _ in _ARRAYS]
                item |= {key: tuple(item[key]) for key in ("names", "factors", "notes")}
                item["levels"] = {column: tuple(words) for column, words in item["levels"]}
                item["skipped"] = dict(item["skipped"])
                item = Table(**item, **dict(zip(_ARRAYS, arrays[-2:], strict=True)))
            objects[name] = item
        if file.read().decode() != _checksum(arrays):
            raise ValueError("wrong checksum")
    with suppress(OSError):
        entry.touch()
    return objects


def _checksum(arrays: list[Array]) -> str:
    return digest(*(array.T if array.flags.f_contiguous else array for array in arrays))


def _trim(folder: Path) -> None:
    """Keep the entries most recently used, as many as fit."""
    total = 0
    for entry in sorted(folder.glob("*.tables*"), key=lambda path: -path.stat().st_mtime):
        total += entry.stat().st_size
        if total > CAPACITY:
            entry.unlink()
