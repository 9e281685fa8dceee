"""What the training images look like, and bringing new images into that form."""

import logging
from dataclasses import replace

import numpy as np

from nnlab.compute.rows import map_rows
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Look
from nnlab.core.errors import InputError
from nnlab.data.images import Shape, as_floats, sample
from nnlab.data.table import Table

log = logging.getLogger("nnlab")
_INKED = 0.3  # the share of the strongest ink from which a pixel counts as ink
_TINTED = 0.13  # the shade from which paper is no longer plain


def _has_channels_last(x: Array, shape: Shape) -> bool | None:
    """The order in which flat rows make smoother pictures, if one clearly does."""
    channels, height, width = shape
    if min(shape) == 1:
        return None
    rows = sample(x, 50)
    first = rows.reshape(-1, *shape)
    last = rows.reshape(-1, height, width, channels).transpose(0, 3, 1, 2)
    as_first, as_last = (
        sum(np.abs(np.diff(images, axis=axis)).mean() for axis in (2, 3))
        for images in (first, last)
    )
    return True if as_last < 0.8 * as_first else False if as_first < 0.9 * as_last else None


def _channels_first(x: Array, shape: Shape) -> Array:
    return x.reshape(len(x), -1, shape[0]).transpose(0, 2, 1).reshape(len(x), -1)


def _shades(x: Array, layout: Layout, background: str | None) -> Array:
    """Images from 0, on the background's side of the scale, to 1."""
    assert layout.image
    black, white = layout.pixel_range
    shades = as_floats(x)
    shades -= black
    shades /= (white - black) or 1
    return (1 - shades if background == "light" else shades).reshape(len(x), *layout.image)


def _paper(images: Array) -> tuple[Array, Array, Array]:
    """The shade of each image's edge, whether it is far from 0, and whether the ink is nearer."""
    sides = (images[:, :, 0], images[:, :, -1], images[..., 0], images[..., -1])
    edge = np.sort(np.concatenate(sides, axis=2).reshape(len(images), -1), axis=1)
    nearly_all, most, paper = (edge[:, edge.shape[1] // part] for part in (20, 5, 2))
    opposite = (most > _TINTED) & (paper > images.mean(axis=(1, 2, 3)))
    # An object that fills the image leaves some of the edge bare, if only the corners.
    return paper, opposite | (nearly_all > _TINTED), opposite


def _inked(images: Array) -> Array:
    grey = images.max(axis=1)
    low, high = grey.min(axis=(1, 2), keepdims=True), grey.max(axis=(1, 2), keepdims=True)
    return np.asarray(grey > low + _INKED * (high - low))


def _extents(inked: Array) -> Array:
    """The share of the lines, or of the columns, that have ink. A shift does not add to it."""
    return np.asarray(np.maximum(inked.any(axis=1).mean(axis=1), inked.any(axis=2).mean(axis=1)))


def _agreed(values: Array) -> float:
    """Their median if all are near it, or else 0."""
    usual = float(np.median(values))
    return usual if 0.75 * usual <= values.min() and values.max() <= 1.15 * usual else 0


def _pixel_range(x: Array) -> tuple[float, float]:
    """Black and white are 0 and 255, unless the pixels are on another scale."""
    if x.dtype == np.uint8 and x[:100].max() > 127:
        return 0, 255
    low, high = min(float(np.nanmin(x)), 0), float(np.nanmax(x))
    return (0, 255) if low == 0 and 127 < high <= 255 else (low, high)


def with_look(x: Array, layout: Layout, source: Table) -> Layout:
    """The layout with what the training images, which are some of `source`, look like."""
    shape = layout.image
    assert shape
    channels_last = source.values.ndim == 2 and bool(_has_channels_last(x, shape))
    # Picture files say what white is, however dim they are.
    layout = replace(layout, pixel_range=(0, 255) if source.unit == "file" else _pixel_range(x))
    rows = sample(x, 500)
    rows = _channels_first(rows, shape) if channels_last else rows
    shades = _shades(rows, layout, None)
    look = Look(
        channels_last=channels_last,
        always_signed=bool((rows.min(axis=1) < 0).mean() > 0.95),
        height=float(shape[1]),
        aspect=shape[2] / shape[1],
        dimmest=float(shades.max(axis=(1, 2, 3)).min()),
    )
    if source.unit == "file":
        from nnlab.data.readers.pictures import bit_depth, form

        files = source.row_places.tolist()
        _, heights, widths = np.array([*map(form, files[:: len(files) // 100 + 1])]).T
        look = replace(
            look,
            bit_depth=bit_depth(files),
            height=_agreed(heights),
            aspect=_agreed(widths / heights),
        )
    for background in ("dark", "light"):
        images = shades if background == "dark" else 1 - shades
        paper, tinted, _ = _paper(images)
        if (paper < 0.1).mean() > 0.95 and not tinted.any():
            extent = _agreed(np.quantile(_extents(_inked(images)), [0.02, 0.5, 1]))
            look = replace(
                look,
                background=background,
                paper=float(np.median(paper)),
                ink=_agreed(images.max(axis=(1, 2, 3))),
                extent=extent if extent < 0.8 else 0,
            )
            break
    return replace(layout, look=look)


def in_training_order(x: Array, layout: Layout) -> Array:
    """Rows of the training file, channel by channel."""
    reorder = layout.image and layout.look and layout.look.channels_last
    return _channels_first(x, layout.image) if reorder and layout.image else x


def conformed(x: Array, layout: Layout, source: Table, *, flat: bool) -> Array:
    """New images in the order, scale, shades and size of the training images."""
    assert layout.image
    look, (black, white) = layout.look or Look(), layout.pixel_range
    if source.unit != "file":
        _check_scale(x, layout, source.source)
    else:
        if not look.ink and 0 < x.max() < 255 * min(0.1, look.dimmest / 2):
            raise InputError(
                f"{source.source} is far darker than any training image. Save it with pixels "
                "from 0 to 255."
            )
        if (black, white) != (0, 255):
            x = black + x / 255 * (white - black)
    if flat and layout.look:
        shown = _has_channels_last(x, layout.image)
        if look.channels_last if shown is None else shown:
            x = _channels_first(x, layout.image)
    if not look.background:
        return x
    doubtful = np.flatnonzero(~_surely_usual(x, layout, look))
    if not len(doubtful):
        return x
    images, source = _shades(x[doubtful], layout, look.background), source.rows(doubtful)
    redrawn = {"shades": _match_shades(images, look), "margin": _match_size(images, look, source)}
    for what, changed in redrawn.items():
        if changed.any():
            log.info(
                f"{source.source}: gave {changed.sum():,} of {len(x):,} the {what} of the training "
                f"images, which have a {look.background} background."
            )
    changed = redrawn["shades"] | redrawn["margin"]
    if not changed.any():
        return x
    ink = images[changed].reshape(-1, x.shape[1]).clip(0, 1) * (white - black)
    shades = black + ink if look.background == "dark" else white - ink
    x = x.copy()
    x[doubtful[changed]] = shades.round() if x.dtype == np.uint8 else shades
    return x


def _surely_usual(x: Array, layout: Layout, look: Look) -> Array:
    """A quick look at raw pixels. The images that fail it get the slow one."""
    assert layout.image
    (black, white), shape = layout.pixel_range, layout.image
    if x.dtype != np.uint8 or (black, white) != (0, 255):
        return np.zeros(len(x), bool)

    def usual(rows: Array) -> Array:
        images = (255 - rows if look.background == "light" else rows).reshape(-1, *shape)
        grey = images.max(axis=1) if shape[0] > 1 else images[:, 0]
        edge = np.concatenate([grey[:, 0], grey[:, -1], grey[:, :, 0], grey[:, :, -1]], axis=1)
        tinted = (edge > int(_TINTED * 255)).sum(axis=1, dtype=np.uint32)
        high = grey.max(axis=(1, 2))
        plain = (tinted < 0.75 * edge.shape[1]) & (high >= 0.7 * 255 * look.ink)
        if not look.extent:
            return np.asarray(plain)
        # With the images along the last axis, every step runs over long stretches of memory.
        grey = np.ascontiguousarray(grey.transpose(1, 2, 0))
        faint = (_INKED * high).astype(np.uint8)
        size = np.maximum(*((grey.max(axis=k) > faint).mean(axis=0) for k in (0, 1))) / look.extent
        return np.asarray(plain & (edge.min(axis=1) == 0) & (size >= 0.9) & (size <= 1.15))

    with using_threads():
        return map_rows(usual, x, max(2**19 // x.shape[1], 1))


def _match_shades(images: Array, look: Look) -> Array:
    """Gives other paper and faint ink the training shades, in place. Says which images changed."""
    paper, tinted, opposite = _paper(images)
    strongest = images.max(axis=(1, 2, 3))
    changed: Array = tinted | ((paper < strongest) & (strongest < 0.7 * look.ink))
    for row in np.flatnonzero(changed):
        ink = np.maximum(paper[row] - images[row] if opposite[row] else images[row] - paper[row], 0)
        images[row] = _on_paper(ink, look)
    return changed


def _on_paper(ink: Array, look: Look) -> Array:
    return np.asarray(look.paper + ink * ((look.ink or 1) - look.paper) / (ink.max() or 1))


def _match_size(images: Array, look: Look, source: Table) -> Array:
    """Gives ink that is much smaller or larger the training size, in place. Says which changed."""
    if not look.extent:
        return np.zeros(len(images), bool)
    inked = _inked(images)
    sizes = _extents(inked) / look.extent
    inside = inked[:, 1:-1, 1:-1].sum(axis=(1, 2)) == inked.sum(axis=(1, 2))  # or it may be cut off
    solid = inked[:, 1:, 1:] & inked[:, :-1, 1:] & inked[:, 1:, :-1] & inked[:, :-1, :-1]
    large = (sizes > 1.15) & (_extents(solid) > 1.1 * look.extent)  # specks of noise are not solid
    small = (sizes > 0) & (sizes < 0.9) & inside
    for row in np.flatnonzero(small & (sizes > 0.5)):  # a few of the training form are this small
        small[row] = _is_resized(source, int(row), look)
    remedy = "Save it with a plain margin and no frame"
    for axis in (1, 2):
        lines = inked.mean(axis=axis) > 1.15 * look.extent
        third = lines.shape[1] // 3
        lines[:, third:-third] = False  # there it may be a tall stroke
        _refuse(lines.any(axis=1), source, "has a frame or a line along its edge", remedy)
    _refuse(small & (sizes < 0.3), source, "is nearly all margin", "Crop it closer")
    changed: Array = small | large
    for row in np.flatnonzero(changed):
        images[row] = _zoomed(images[row], inked[row], sizes[row], look)
    return changed


def _is_resized(source: Table, row: int, look: Look) -> bool:
    """Whether it comes from a file of another size than the training images."""
    if source.unit != "file" or not look.height:
        return False
    from nnlab.data.readers.pictures import form

    return not 0.75 <= form(str(source.row_places[row]))[1] / look.height <= 1.15


def _refuse(faulty: Array, source: Table, fault: str, remedy: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        place = source.row_places[row] if source.unit == "file" else source.place(row)
        raise InputError(f"{place} {fault}, unlike the training images. {remedy}.")


def _zoomed(image: Array, inked: Array, size: float, look: Look) -> Array:
    """With ink of the training size, and its centre of mass in the middle."""
    from PIL import Image

    sides = np.array(inked.shape[::-1])
    centre = np.argwhere(inked).mean(axis=0)[::-1] + 0.5
    box = (*(centre - sides * size / 2), *(centre + sides * size / 2))
    planes = (Image.fromarray(plane - np.float32(look.paper)) for plane in image)
    how = (inked.shape[::-1], Image.Transform.EXTENT, box, Image.Resampling.BICUBIC)
    return _on_paper(np.maximum([np.asarray(plane.transform(*how)) for plane in planes], 0), look)


def _check_scale(x: Array, layout: Layout, source: str) -> None:
    """Such as pixels already divided by 255, or normalised, which the run would scale again."""
    (black, white), rows = layout.pixel_range, x[:: len(x) // 1000 + 1]
    rows = as_floats(rows) if rows.dtype.kind == "f" else rows
    low, high, margin = float(rows.min()), float(rows.max()), (white - black) / 10
    least, most = black - margin, white + margin
    outside = (low < least or high > most) and ((rows < least) | (rows > most)).mean() > 0.02
    faint = high > low and max(high, -low) < margin
    unsigned = layout.look and layout.look.always_signed and 0 <= low < high
    narrow = black < 0 and len(rows) >= 20 and high - low < 6 * margin
    if white > black and (outside or faint or unsigned or narrow):
        raise InputError(
            f"{source} has pixels from {low:.3g} to {high:.3g}, but the training images go from "
            f"{black:.3g} to {white:.3g}. Give them on that scale: the run does its own scaling."
        )
