"""Compiling small loops with Numba, once for each machine."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def compiled(function: Function) -> Function:
    """Compile at the first call. The result runs without the GIL and checks no bounds."""
    folder = _cache_folder()
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        jit = numba.njit(
            nogil=True,
            cache=bool(folder),
            fastmath=FAST_MATH,
            error_model="numpy",
            no_cfunc_wrapper=True,
        )
        return cast(Function, jit(function))
    finally:
        numba.config.CACHE_DIR = others_folder


def helpers_digest(folder: Path) -> str:
    """Numba notices an edit to a loop's own file only, so shared helpers name the cache."""
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:16]


@cache
def _cache_folder() -> str:
    """Where compiled code is kept, or "" if it cannot be: that costs only time."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("nnlab") / "compiled")
    folder = root / helpers_digest(Path(__file__).parent)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith("nnlab"):
            self.announced = True
            logging.getLogger("nnlab").info("Compiling for this machine; later runs skip this.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
