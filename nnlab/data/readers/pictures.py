"""Picture files, in every format that Pillow decodes by itself."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
from PIL import Image, ImageOps

from nnlab.compute.processes import process_pool
from nnlab.compute.threads import core_count
from nnlab.core.arrays import Array
from nnlab.core.errors import InputError
from nnlab.core.progress import Progress
from nnlab.data.readers.packing import check_size

MOST_PIXELS = 80_000_000
WORTH_SHARING = 0.6  # seconds of work, for which it pays to start processes
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_DEEP = {"I", "I;16", "I;16B", "I;16L", "F"}  # with room for more than 8 bits
_GREY = {"1", "L", "LA", *_DEEP}
# For EPS, Pillow would run Ghostscript. The others it only recognises.
_NOT_DECODED = {"EPS", "WMF", "BUFR", "GRIB", "HDF5", "MPEG"}


@cache
def formats() -> dict[str, str]:
    """By suffix, the commonest first."""
    every = {".png": "PNG", ".jpg": "JPEG"} | Image.registered_extensions()
    decoded = {*Image.OPEN, "MPO"} - _NOT_DECODED
    return {suffix: name for suffix, name in every.items() if name in decoded}


@cache
def _format_names() -> list[str]:
    return list(dict.fromkeys(name for name in formats().values() if name in Image.OPEN))


def is_picture(path: str) -> bool:
    """By its suffix or, failing that, by its content."""
    if path[path.rfind(".") :].lower() in formats():
        return True
    try:
        _open(path).close()
    except InputError:
        return False
    return True


def form(path: str) -> tuple[int, int, int]:
    """Channels, height and width, from the file's header."""
    with warnings.catch_warnings(action="ignore"), _open(path) as picture:
        sideways = "exif" in picture.info and picture.getexif().get(0x0112, 1) > 4
        width, height = picture.size[::-1] if sideways else picture.size
        return 1 if picture.mode in _GREY else 3, height, width


def bit_depth(paths: Sequence[str]) -> int:
    """The bits that files with room for more than 8 really use, or 0 if a sample has none.

    It is one number for them all, so that a dark picture stays darker than the others.
    """

    def used(path: str) -> int:
        with _open(path) as picture:
            return _bits(_deep_values(_loaded(picture, path), path)) if picture.mode in _DEEP else 0

    with warnings.catch_warnings(action="ignore"):
        return max(map(used, paths)) if any(map(used, paths[:: len(paths) // 20 + 1])) else 0


def read_pictures(
    paths: Sequence[str],
    shape: tuple[int, int, int],
    progress: Progress,
    *,
    exact: bool = False,
    depth: int = 0,
) -> Array:
    """(pictures, channels, height, width) bytes. Unless `exact`, large ones are shrunk in steps."""
    check_size(len(paths) * np.prod(shape, dtype=float))
    channels, height, width = shape
    read = partial(_pixels, mode=MODES[channels], size=(width, height), exact=exact, depth=depth)
    most = min(max(len(paths) // 32, 1), 128)
    batches = [paths[start : start + most] for start in range(0, len(paths), most)]
    stack, done = np.empty((len(paths), height, width, channels), np.uint8), 0
    for number, pixels in _shared_out(read, batches):
        stack[number * most : (number + 1) * most].reshape(-1)[:] = np.frombuffer(pixels, np.uint8)
        progress("Reading pictures", done := done + len(batches[number]), len(paths))
    return stack.transpose(0, 3, 1, 2)


def _shared_out(
    read: Callable[[Sequence[str]], bytes], batches: list[Sequence[str]]
) -> Iterator[tuple[int, bytes]]:
    """Each batch's number and pixels. Once it pays, other processes start on the remaining ones.

    Threads would only wait for each other, as much of Pillow is Python.
    """
    waiting = deque(enumerate(batches))
    while waiting:
        start, (number, batch) = time.perf_counter(), waiting.popleft()
        yield number, read(batch)
        if (time.perf_counter() - start) * len(waiting) > WORTH_SHARING and core_count() > 1:
            break
    else:
        return
    pool = process_pool(min(core_count(), 8) - 1)
    jobs = deque((number, pool.submit(read, batch)) for number, batch in waiting)
    try:
        while jobs:  # this process works from the other end
            if not jobs[0][1].done() and jobs[-1][1].cancel():
                number, _ = jobs.pop()
                yield number, read(batches[number])
            else:
                number, job = jobs.popleft()
                yield number, job.result()
    finally:
        for _, job in jobs:
            job.cancel()
        pool.shutdown(wait=False)


def _pixels(
    paths: Sequence[str], mode: str, size: tuple[int, int], exact: bool, depth: int
) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        return b"".join(_fitted(path, mode, size, exact, depth).tobytes() for path in paths)


def _open(path: str) -> Image.Image:
    try:
        picture = Image.open(path, formats=_format_names())
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except (OSError, ValueError, SyntaxError) as error:
        raise _unreadable(path, error) from None
    if picture.width * picture.height > MOST_PIXELS:
        picture.close()
        raise _too_large(path)
    return picture


def _fitted(path: str, mode: str, size: tuple[int, int], exact: bool, depth: int) -> Image.Image:
    with _open(path) as picture:
        _loaded(picture, path, None if exact else max(size))
    if picture.mode in _DEEP:  # `convert` would clip them
        values = _deep_values(picture, path)
        bits = max(depth, _bits(values))
        values = values * (255 if bits == 1 else 2.0 ** (8 - bits))
        picture = Image.fromarray(np.clip(values, 0, 255).astype(np.uint8))
    if picture.has_transparency_data and not mode.endswith("A"):
        picture = _on_a_backdrop(picture.convert("RGBA"))
    picture = picture if picture.mode == mode else picture.convert(mode)
    if picture.size == size:
        return picture
    return picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=None if exact else 2)


def _loaded(picture: Image.Image, path: str, side: int | None = None) -> Image.Image:
    """Decoded and upright, perhaps with no more detail than `side` pixels need."""
    try:
        if side:
            picture.draft(None, (side, side))
        picture.load()
        if picture.info.keys() & {"exif", "xmp"} or picture.format == "TIFF":
            ImageOps.exif_transpose(picture, in_place=True)
    except MemoryError:
        raise
    except Exception as error:  # decoders raise every kind of exception on damaged input
        raise _unreadable(path, error) from None
    return picture


def _deep_values(picture: Image.Image, path: str) -> Array:
    values: Array = np.nan_to_num(np.asarray(picture), posinf=0, neginf=0)
    if values.min() < -0.1 * values.max():
        raise InputError(f"{path} has pixels down to {values.min():.3g}. Save it with black as 0.")
    return values


def _bits(values: Array) -> int:
    """The least of the usual depths that holds them. Shades from 0 to 1 count as one bit."""
    high = float(values.max())
    return next((bits for bits in (1, 8, 10, 12, 14, 16, 24, 31) if high < 2**bits), 32)


def _on_a_backdrop(picture: Image.Image) -> Image.Image:
    """Black, unless the picture is dark ink, which would vanish on it."""
    shades, opacity = np.asarray(picture.convert("LA"), np.float32).reshape(-1, 2).T
    is_ink = opacity.mean() < 128 and shades @ opacity < 96 * opacity.sum()
    backdrop = Image.new("RGBA", picture.size, "white" if is_ink else "black")
    return Image.alpha_composite(backdrop, picture)


def _too_large(path: str) -> InputError:
    return InputError(
        f"Cannot read {path}: it has more than {MOST_PIXELS:,} pixels, which is nnlab's limit. "
        "Save it smaller."
    )


def _unreadable(path: str, error: Exception) -> InputError:
    reason = (
        getattr(error, "strerror", None) or "it is damaged, or no picture. Replace or remove it"
    )
    return InputError(f"Cannot read {path}: {reason}.")
