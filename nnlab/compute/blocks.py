"""Large array operations, done block by block on all threads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from nnlab.compute.jit import compiled
from nnlab.compute.simd import LANES, load, stack, store, zip_first, zip_second
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

Pair = tuple[int, ...]

IN_CACHE = 1 << 17  # elements that stay in a core's own cache from one pass to the next
WORTH_SHARING = 5_000_000  # multiplications that take longer than waking a thread


def map_rows(function: Callable[[Array], Array], x: Array, rows_at_once: int) -> Array:
    """Apply a function of rows to few at a time, so that its temporary arrays stay small."""
    parts = pieces(len(x), rows_at_once)
    if len(parts) == 1:
        return function(x)
    sample = function(x[:1])
    out = np.empty((len(x), *sample.shape[1:]), sample.dtype)
    parallel(lambda rows: np.copyto(out[rows], function(x[rows])), parts)
    return out


def rows_in_cache(x: Array) -> int:
    return max(IN_CACHE * len(x) // max(x.size, 1), 1)


def product(a: Array, b: Array, out: Array | None = None) -> Array:
    """a @ b. The longer side of the result is cut, which repeats the least work."""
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


def symmetric(
    size: int, dtype: DTypeLike, fill: Callable[[slice, slice, Array], object], tile: int = 512
) -> Array:
    """A symmetric matrix, of which `fill(rows, columns, out)` computes only the upper tiles."""
    out = np.empty((size, size), dtype)
    parts = pieces(size, tile, multiple=16)

    def fill_and_mirror(place: tuple[slice, slice]) -> None:
        rows, columns = place
        fill(rows, columns, out[rows, columns])
        if rows != columns:
            corner = rows.start, columns.start
            transpose(out, corner, out[rows, columns].shape, out, corner[::-1])

    parallel(fill_and_mirror, [(a, b) for i, a in enumerate(parts) for b in parts[i:]])
    return out


def gram(a: Array) -> Array:
    """a @ a.T: the inner products of all rows."""
    tile = min(max(len(a) // 4, 256), 1024)
    return symmetric(len(a), a.dtype, lambda i, j, out: np.matmul(a[i], a[j].T, out=out), tile)


@compiled
def transpose(source: Array, corner: Pair, size: Pair, target: Array, place: Pair) -> None:
    """Copy a block of the source, transposed, to a place in the target.

    It goes by whole squares of 16, as far as the target reaches. Four perfect shuffles of a
    square's rows transpose it.
    """
    rows = stack(source, 80, LANES)
    for j in range(0, size[1], LANES):
        for i in range(0, size[0], LANES):
            for k in range(LANES):
                line = min(corner[0] + i + k, len(source) - 1)
                rows[k] = load(source, (line, corner[1] + j), LANES)
            for start in range(0, 4 * LANES, LANES):
                for k in range(LANES // 2):
                    pair = rows[start + k], rows[start + k + LANES // 2]
                    rows[start + LANES + 2 * k] = zip_first(pair)
                    rows[start + LANES + 2 * k + 1] = zip_second(pair)
            for k in range(min(LANES, size[1] - j)):
                store(target, (place[0] + j + k, place[1] + i), rows[4 * LANES + k])
