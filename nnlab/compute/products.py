"""Dense matrix products, done block by block on all threads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

Pair = tuple[int, ...]
Tiles = dict[Pair, Array]  # by their first row and column
Fill = Callable[[slice, slice, Array], object]  # given rows, columns and their tile

TILE = 512
WORTH_SHARING = 5_000_000  # multiplications that take longer than waking a thread


def product(a: Array, b: Array, out: Array | None = None) -> Array:
    """a @ b. Threads divide the longer side of the result, which repeats the least work."""
    rows, columns = len(a), b.shape[1]
    if out is None:
        out = np.empty((rows, columns), np.result_type(a, b))
    if a.size * columns < 2 * WORTH_SHARING:
        np.matmul(a, b, out=out)
    elif rows >= columns:
        most = min(max(4 * columns, 1024), (rows + 1) // 2)
        parallel(lambda part: np.matmul(a[part], b, out=out[part]), pieces(rows, most))
    else:
        parts = pieces(columns, min(max(4 * rows, 1024), (columns + 1) // 2), multiple=16)
        parallel(lambda part: np.matmul(a, b[:, part], out=out[:, part]), parts)
    return out


def upper_tiles(size: int, tile: int) -> list[tuple[slice, slice]]:
    """The rows and columns of tiles that cover a square matrix's upper triangle."""
    parts = pieces(size, tile, multiple=16)
    return [(a, b) for i, a in enumerate(parts) for b in parts[i:]]


def symmetric(out: Array, fill: Fill, tile: int = TILE) -> Array:
    """Makes `out` a symmetric matrix, of which `fill(rows, columns, its tile)` computes half."""

    def fill_and_mirror(place: tuple[slice, slice]) -> None:
        rows, columns = place
        fill(rows, columns, out[rows, columns])
        if rows != columns:
            out[columns, rows] = out[rows, columns].T

    parallel(fill_and_mirror, upper_tiles(len(out), tile))
    return out


def gram(a: Array) -> Array:
    """a @ a.T: the inner products of all rows."""
    tile = min(max(len(a) // 4, 256), 1024)
    whole = np.empty((len(a), len(a)), a.dtype)
    return symmetric(whole, lambda i, j, out: np.matmul(a[i], a[j].T, out=out), tile)


def symmetric_tiles(size: int, dtype: DTypeLike, fill: Fill) -> Tiles:
    """The tiles that `symmetric` asks for, in about half the memory."""
    places = upper_tiles(size, TILE)
    side = places[0][0].stop
    room = np.empty((len(places), side * side), dtype)

    def make(k: int) -> Array:
        height, width = (part.stop - part.start for part in places[k])
        fill(*places[k], tile := room[k, : height * width].reshape(height, width))
        return tile

    corners = [(rows.start, columns.start) for rows, columns in places]
    return dict(zip(corners, parallel(make, range(len(places))), strict=True))
