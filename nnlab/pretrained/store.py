"""Embeddings on disk under the hash of their image, so that each is computed once."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from xxhash import xxh3_64_digest

from nnlab.core.arrays import Array


class Store:
    """A damaged or read-only file costs only time. What this process has seen is remembered."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.known: dict[bytes, Array] = {}

    def missing(self, keys: Sequence[bytes]) -> list[bytes]:
        """The keys that are still not `known` after a look at the disk."""
        wanted = [key for key in keys if key not in self.known]
        with suppress(OSError, sqlite3.Error), closing(self._open()) as database:
            for key in wanted:
                query = "SELECT vector, checksum FROM embeddings WHERE image = ?"
                for vector, checksum in database.execute(query, [key]):
                    if isinstance(vector, bytes) and xxh3_64_digest(key + vector) == checksum:
                        self.known[key] = np.frombuffer(vector, "<f4")
        return [key for key in wanted if key not in self.known]

    def add(self, keys: Iterable[bytes], vectors: Array) -> None:
        new = dict(zip(keys, vectors.astype("<f4"), strict=True))
        self.known |= new
        rows = [(key, v.tobytes(), xxh3_64_digest(key + v.tobytes())) for key, v in new.items()]
        try:
            with closing(self._open()) as database, database:
                database.executemany("REPLACE INTO embeddings VALUES (?, ?, ?)", rows)
        except OSError, sqlite3.OperationalError:  # there is no room, or no right to write
            pass
        except sqlite3.DatabaseError:  # it is damaged, so the next batch begins it afresh
            with suppress(OSError):
                self.path.unlink()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until no other process is computing embeddings of this kind."""
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):
                held.enter_context(FileLock(self.path.with_suffix(".lock")))
            yield

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path)
        try:
            database.execute(
                "CREATE TABLE IF NOT EXISTS embeddings (image PRIMARY KEY, vector, checksum)"
            )
        except sqlite3.Error:
            database.close()
            raise
        return database
