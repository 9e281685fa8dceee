"""Parsed files, kept on disk under the hash of their content, so that none can be stale."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from nnlab.core.files import replacing
from nnlab.data.hashing import digest
from nnlab.data.table import Objects, Table

CAPACITY = 2 * 2**30


def remembered(content: bytes, read: Callable[[bytes], Objects]) -> Objects:
    folder = Path(os.environ.get("NNLAB_CACHE") or user_cache_path("nnlab")) / "data"
    entry = folder / f"{digest(_readers_version(), content)}.tables"
    with suppress(Exception):  # absent or damaged in whatever way
        return _load(entry)
    objects = read(content)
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
            numbered = item.lines is not None
            index[name] = [item.names, list(item.levels.items()), item.factors, item.unit, numbered]
            arrays += [item.values] if item.lines is None else [item.values, item.lines]
    if sum(array.nbytes for array in arrays) > CAPACITY:
        return
    arrays = [np.frombuffer(json.dumps(index).encode(), np.uint8), *arrays]
    entry.parent.mkdir(parents=True, exist_ok=True)
    with replacing(entry) as file:
        for array in arrays:
            np.save(file, np.ascontiguousarray(array))
        file.write(digest(*arrays).encode())


def _load(entry: Path) -> Objects:
    objects: Objects = {}
    with entry.open("rb") as file:
        arrays = [np.load(file)]
        for name, item in json.loads(arrays[0].tobytes()).items():
            if not isinstance(item, str):
                names, levels, factors, unit, numbered = item
                values, lines = np.load(file), np.load(file) if numbered else None
                arrays += [values] if lines is None else [values, lines]
                levels = {column: tuple(own) for column, own in levels}
                item = Table(values, tuple(names), levels, tuple(factors), lines, unit)
            objects[name] = item
        if file.read().decode() != digest(*arrays):
            raise ValueError("wrong checksum")
    with suppress(OSError):
        entry.touch()
    return objects


def _trim(folder: Path) -> None:
    """Keep the entries most recently used, as many as fit."""
    total = 0
    for entry in sorted(folder.glob("*.tables*"), key=lambda path: -path.stat().st_mtime):
        total += entry.stat().st_size
        if total > CAPACITY:
            entry.unlink()
