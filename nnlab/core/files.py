"""Writing a file so that it is whole or absent, and where caches lie."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole, or else leaves no trace."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # the user knows only `path`
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def cache_folder(name: str) -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NNLAB_CACHE") or user_cache_path("nnlab")) / name
