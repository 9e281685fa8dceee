"""Parsed files, kept on disk under the hash of their content, so that none can be stale."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import cache
from itertools import accumulate
from pathlib import Path
from threading import Thread
from typing import Literal

import numpy as np

from nnlab.compute.threads import parallel, using_threads
from nnlab.core.arrays import Array
from nnlab.core.files import cache_folder, replacing
from nnlab.data.hashing import digest
from nnlab.data.table import Objects, Table

CAPACITY = 2 * 2**30
WRITTEN_ASIDE = 2**23  # from this size of file, work goes on while the entry is written
BLOCK = 2**22  # bytes that one thread reads and checks
_ARRAYS = ("values", "places")


def remembered(content: bytes, key: str, read: Callable[[], Objects]) -> Objects:
    """`key` is whatever else the result depends on."""
    folder = cache_folder("data")
    entry = folder / f"{digest(_readers_version(), key, content)}.tables"
    with suppress(Exception):  # absent or damaged in whatever way
        return _load(entry)
    objects = read()
    if len(content) < WRITTEN_ASIDE:
        _keep(entry, objects)
    else:  # Python waits for it before it exits
        Thread(target=_keep, args=(entry, objects), name="nnlab cache", daemon=False).start()
    return objects


def _keep(entry: Path, objects: Objects) -> None:
    with suppress(OSError):
        _store(entry, objects)
        _trim(entry.parent)


@cache
def _readers_version() -> str:
    return digest(*(source.read_bytes() for source in sorted(Path(__file__).parent.rglob("*.py"))))


def _store(entry: Path, objects: Objects) -> None:
    """A line of JSON that describes the tables, a line with its hash, then the arrays' bytes."""
    index: dict[str, object] = dict(objects)
    arrays = []
    for name, item in objects.items():
        if isinstance(item, Table):
            keys = (each.name for each in fields(item) if each.name not in _ARRAYS)
            plain = {key: getattr(item, key) for key in keys}
            plain |= {key: list(plain[key].items()) for key in ("levels", "skipped")}
            for key, given in zip(_ARRAYS, (item.values, item.row_places), strict=True):
                order: Literal["C", "F"] = "F" if np.isfortran(given) else "C"
                arrays.append(np.asarray(given, order=order))
                plain[key] = given.shape, given.dtype.str, order
            index[name] = plain
    if sum(array.nbytes for array in arrays) > CAPACITY:
        return
    blocks = _blocks(arrays)
    heading = json.dumps([index, list(map(digest, blocks))]).encode() + b"\n"
    entry.parent.mkdir(parents=True, exist_ok=True)
    with replacing(entry) as file:
        file.write(heading + digest(heading).encode() + b"\n")
        file.writelines(block.data for block in blocks)


def _load(entry: Path) -> Objects:
    with entry.open("rb") as file:
        heading = file.readline()
        if file.readline().decode() != digest(heading) + "\n":
            raise ValueError("wrong checksum")
        start = file.tell()
    (objects, checksums), arrays = json.loads(heading), []
    for name, item in objects.items():
        if not isinstance(item, str):
            item |= {key: np.empty(*item[key]) for key in _ARRAYS}
            item |= {key: tuple(item[key]) for key in ("names", "factors", "fractions", "notes")}
            item["levels"] = {column: tuple(words) for column, words in item["levels"]}
            item["skipped"] = dict(item["skipped"])
            objects[name] = Table(**item)
            arrays += [item[key] for key in _ARRAYS]
    blocks = _blocks(arrays)
    places = list(accumulate(map(len, blocks), initial=start))

    def fill(number: int) -> str:
        with entry.open("rb") as file:
            file.seek(places[number])
            if file.readinto(blocks[number].data) < len(blocks[number]):
                raise EOFError
        return digest(blocks[number])

    with using_threads(None if places[-1] > BLOCK else 1):
        if parallel(fill, range(len(blocks))) != checksums:
            raise ValueError("wrong checksum")
    with suppress(OSError):
        entry.touch()
    return dict(objects)


def _blocks(arrays: list[Array]) -> list[Array]:
    """Views of their bytes, in the order of memory."""
    flat = (array.ravel("K").view(np.uint8) for array in arrays)
    return [each[start : start + BLOCK] for each in flat for start in range(0, len(each), BLOCK)]


def _trim(folder: Path) -> None:
    """Keep the entries most recently used, as many as fit."""
    total = 0
    for entry in sorted(folder.glob("*.tables*"), key=lambda path: -path.stat().st_mtime):
        total += entry.stat().st_size
        if total > CAPACITY:
            entry.unlink()
