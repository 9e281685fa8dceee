"""Compiling small loops with Numba, once for each machine."""

import logging
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

from nnlab.compute.code_cache import CodeCache

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile at the first call. The result runs without the GIL and checks no bounds."""
    options = {"fastmath": FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(nogil=True, **options)(function)
    dispatcher._cache = CodeCache(dispatcher)
    return cast(Function, dispatcher)


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compiling: Any) -> None:
        if not self.announced and compiling.data["dispatcher"].__module__.startswith("nnlab"):
            self.announced = True
            logging.getLogger("nnlab").info("Compiling for this machine; later runs skip this.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
