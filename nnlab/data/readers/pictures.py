"""PNG and JPEG files, as rows for a model that was trained on images."""

import logging
import os
from pathlib import Path

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.core.errors import InputError

_SUFFIXES = {".png", ".jpg", ".jpeg"}
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def picture_files(source: object) -> list[Path]:
    """The pictures that a path, a folder or a list of them stands for; none for other data."""
    if isinstance(source, list | tuple):
        first = source and picture_files(source[0]) and isinstance(source[0], str | Path)
        return [path for item in source for path in picture_files(item) or [item]] if first else []
    if not isinstance(source, str | Path):
        return []
    paths = sorted(Path(source).iterdir()) if os.path.isdir(source) else [Path(source)]  # noqa: PTH112
    return [path for path in paths if path.suffix.lower() in _SUFFIXES]


def read_pictures(paths: list[Path], layout: Layout) -> Array:
    if layout.image is None or layout.image[0] not in _MODES:
        raise InputError(f"{paths[0]} is a picture, but this model was trained on a table.")
    pixels = np.stack([_pixels(path, *layout.image) for path in paths])
    black, white = layout.pixel_range
    return pixels if (black, white) == (0, 255) else black + pixels / 255 * (white - black)


def _pixels(path: Path, channels: int, height: int, width: int) -> Array:
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=["PNG", "JPEG"]) as file:
            picture = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, too large, or no PNG or JPEG"
        raise InputError(f"Cannot read {path}: {reason}.") from None
    if picture.mode.startswith("I"):  # 16 bits, which `convert` would clip
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data and channels in {1, 3}:
        black = Image.new("RGBA", picture.size, "black")
        picture = Image.alpha_composite(black, picture.convert("RGBA"))
    if picture.size != (width, height):
        logging.getLogger("nnlab").info(f"{path} is resized to {width} x {height} pixels.")
    picture = picture.convert(_MODES[channels]).resize((width, height), Image.Resampling.LANCZOS)
    return np.asarray(picture).reshape(height, width, channels).transpose(2, 0, 1).ravel()
