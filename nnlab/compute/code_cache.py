"""Compiled code on disk: one file for each loop and signature, named by all that went into it.

There is no index to fall out of step, and a file is checked before any of it is run. So a damaged,
full or shared cache costs only time. Numba's own cache gives none of these guarantees.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import bytecode, caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.extending import is_jitted
from platformdirs import user_cache_path

from nnlab.core.files import replacing

CHECKSUM_BYTES = 32

# Numba tells functions of one name apart by a serial number, and links by name. Counted from 1 in
# each process, the numbers would clash when code from two processes meets in a third.
bytecode.FunctionIdentity._unique_ids = iter(lambda: int.from_bytes(os.urandom(6)), None)


class CodeCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if checksum != _checksum(path, code):
            return None
        # Numba would first import all that it can compile, which takes longer than a small run.
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses, which hold in this process only
            return
        path, code = self._path(signature, result.target_context), serialize.dumps(result._reduce())
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(_checksum(path, code) + code)

    def _path(self, signature: Any, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        key = repr([_toolchain(), processor, *_facts((self.dispatcher, signature), [])])
        name = self.dispatcher.__name__.strip("<>")  # Windows allows no file named <lambda>
        return _folder() / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.bin"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _facts(value: Any, seen: list[Any]) -> Iterator[Any]:
    """All that the compiler can learn from a value, and nothing of where its file lies.

    Loops are read from memory, as their files may have changed since they were imported.
    """
    if is_jitted(value):
        options = value.targetoptions.items()
        yield [(name, sorted(to) if isinstance(to, set) else to) for name, to in options]
        yield from _facts(value.py_func, seen)
    elif isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value in seen:
            yield seen.index(value)
            return
        seen.append(value)
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
        used = tuple(value.__globals__.get(name) for name in _names(value.__code__))
        yield from _facts((value.__code__, value.__defaults__, cells, used), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _facts(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _facts(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.strides, value.tobytes()
    elif isinstance(value, numba.types.BaseTuple):
        yield value.name, getattr(value, "fields", None)
        yield from _facts(tuple(value), seen)
    elif isinstance(value, ModuleType):
        yield value.__name__, _source_digest(value.__name__)
    elif callable(value) and not isinstance(value, numba.types.Type):  # a class or an intrinsic
        yield getattr(value, "__name__", None), _source_digest(getattr(value, "__module__", ""))
    else:
        yield value


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _source_digest(module: str) -> str | None:
    """Of one of nnlab's modules. Libraries are known by their versions."""
    if not module.startswith("nnlab."):
        return None
    return hashlib.sha256(Path(sys.modules[module].__file__ or "").read_bytes()).hexdigest()


@cache
def _toolchain() -> list[Any]:
    """What all loops depend on. That includes the operators of vectors, which no loop names."""
    settings = {name: to for name, to in os.environ.items() if name.startswith("NUMBA_")}
    settings.pop("NUMBA_CACHE_DIR", None)
    versions = [sys.version, numba.__version__, llvmlite.__version__, np.__version__]
    vectors = hashlib.sha256(Path(__file__).with_name("simd.py").read_bytes()).hexdigest()
    return [*versions, sorted(settings.items()), _source_digest(__name__), vectors]


@cache
def _folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("nnlab") / "compiled")
