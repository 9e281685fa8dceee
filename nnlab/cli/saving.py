"""Writing the file that an --out option names. It replaces only its own kind of output."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from nnlab.core.errors import InputError
from nnlab.core.files import replacing

PAGE = re.compile(r"\s*<!doctype html>.*content=\"default-src 'none'; img-src data:;", re.DOTALL)
EXPORT = re.compile("\x08.\x12\x05nnlab", re.DOTALL)  # ONNX's first fields: version and producer
PREDICTION = re.compile(r"prediction(\..+)?")
BESIDE_PREDICTION = re.compile(r"file|(probability|score|decision) .+")


def check_page_place(path: Path) -> None:
    if (start := _start(path)) and not PAGE.match(start):
        raise _refusal(path, "a report of nnlab's")


def check_export_place(path: Path, weights: Path | None = None) -> None:
    """A file of `weights` is known by the exported model beside it."""
    if (start := _start(path)) and not EXPORT.match(start):
        raise _refusal(path, "a model that nnlab exported")
    if weights and _start(weights) and not start:
        raise _refusal(weights, "part of a model that nnlab exported")


def check_predictions_place(path: Path, kept: Iterable[str], data: Iterable[object]) -> None:
    """Earlier predictions are known by their header. The `data` in use may look the same."""
    if not (start := _start(path)):
        return
    if any(isinstance(file, str) and _is_same(path, file) for file in data):
        raise InputError(f"--out would overwrite the data in {path}. Choose another file.")
    header = next(csv.reader(start.splitlines()[:1]), [])[:1000]  # the last may be cut short
    others = {name.casefold() for name in header if not PREDICTION.fullmatch(name)}
    strange = others - {name.casefold() for name in kept}
    if len(others) == len(header) or not all(map(BESIDE_PREDICTION.fullmatch, strange)):
        raise _refusal(path, "a file of such predictions")


def save(path: Path, content: str | bytes | Iterator[str]) -> None:
    in_place = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") if in_place else replacing(path.resolve()) as file:
        for part in [content] if isinstance(content, str | bytes) else content:
            file.write(part.encode(errors="replace") if isinstance(part, str) else part)


def _start(path: Path) -> str:
    """The beginning of what is there to lose."""
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(100_000).replace("\0", " ")


def _is_same(path: Path, other: str) -> bool:
    try:
        return path.samefile(other)
    except OSError:
        return False


def _refusal(path: Path, kind: str) -> InputError:
    return InputError(
        f"--out would overwrite {path}, which is not {kind}. Choose another file, or delete it."
    )
