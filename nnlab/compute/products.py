"""Dense matrix products, done block by block on all threads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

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


def symmetric(
    size: int, dtype: DTypeLike, fill: Callable[[slice, slice, Array], object], tile: int = 512
) -> Array:
    """A symmetric matrix, of which `fill(rows, columns, out)` computes only the upper tiles."""
    out = np.empty((size, size), dtype)

    def fill_and_mirror(place: tuple[slice, slice]) -> None:
        rows, columns = place
        fill(rows, columns, out[rows, columns])
        if rows != columns:
            _mirror(out, rows.start, rows.stop, columns.start, columns.stop)

    parallel(fill_and_mirror, upper_tiles(size, tile))
    return out


def gram(a: Array) -> Array:
    """a @ a.T: the inner products of all rows."""
    tile = min(max(len(a) // 4, 256), 1024)
    return symmetric(len(a), a.dtype, lambda i, j, out: np.matmul(a[i], a[j].T, out=out), tile)


@compiled
def _mirror(matrix: Array, top: int, bottom: int, left: int, right: int) -> None:
    """matrix[left:right, top:bottom] = matrix[top:bottom, left:right].T, in cached strips."""
    for first_column in range(left, right, 16):
        for first_row in range(top, bottom, 64):
            for j in range(first_column, min(first_column + 16, right)):
                for i in range(first_row, min(first_row + 64, bottom)):
                    matrix[np.uint64(j), np.uint64(i)] = matrix[np.uint64(i), np.uint64(j)]
