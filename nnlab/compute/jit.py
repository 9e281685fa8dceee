"""Compiling small loops with Numba, once for each machine."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def compiled(function: Function) -> Function:
    """Compile at the first call. The result runs without the GIL and checks no bounds."""
    options = {"fastmath": FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(nogil=True, **options)(function)
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_cache_folder())
    with suppress(RuntimeError):  # there is nowhere to write
        dispatcher._cache = _Cache(function)
    numba.config.CACHE_DIR = others_folder
    return cast(Function, dispatcher)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, but quicker to start; and a damaged or full one costs only time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, which takes longer than a small run.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


def helpers_digest(folder: Path) -> str:
    """Numba notices an edit to a loop's own file only, so shared helpers name the cache."""
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:16]


@cache
def _cache_folder() -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("nnlab") / "compiled")
    return root / helpers_digest(Path(__file__).parent)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith("nnlab"):
            self.announced = True
            logging.getLogger("nnlab").info("Compiling for this machine; later runs skip this.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
