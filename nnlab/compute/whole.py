"""Inner products of float32 rows whose values are whole numbers of one unit, as pixels are.

They are multiplied as 16-bit integers, without rounding. An instruction takes those in pairs, and
so does twice the work of a float32 one. A pair, or a sum, is stored as if it were one float32.
A `unit` of 0 stands for none.
"""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir

from nnlab.compute.jit import compiled
from nnlab.compute.memory import scratch
from nnlab.compute.simd import (
    FEATURES,
    INT32,
    LANES,
    lane,
    lanewise,
    load,
    stack,
    store,
    vectors,
    zeros,
)
from nnlab.compute.threads import pieces
from nnlab.compute.transposing import transpose
from nnlab.core.arrays import Array

QUICK = "+avx2" in FEATURES and "+avx512f" not in FEATURES  # where it is known to beat BLAS

MOST_UNITS = 1023  # so that DEPTH products sum to less than 2³¹
DEPTH, WIDTH = 1600, 128  # of the block of b that stays in the L2 cache
HEIGHT = 1024  # of the block of a
DOWN = 6  # rows of running sums


def likely_unit(x: Array) -> float:
    """The step between these values, if they seem to be whole numbers of it."""
    if not QUICK or x.dtype != np.float32:
        return 0.0
    levels = np.unique(np.abs(x)).astype(np.float64)
    count = np.rint(levels[-1] / np.diff(levels).min(initial=np.inf))
    unit = float(levels[-1] / count) if 0 < count <= MOST_UNITS else 0.0
    return unit if are_whole(x, unit) else 0.0


def are_whole(x: Array, unit: float) -> bool:
    """Whether rounding to whole units moves the rows no more than a few float32 roundings would."""
    return bool(unit) and _are_whole(x, np.float32(unit))


@compiled
def _are_whole(x: Array, unit: np.float32) -> bool:
    error, size, too_many = np.float32(0), np.float32(0), False
    for i in range(len(x)):
        for k in range(x.shape[1]):
            units = x[i, k] / unit
            error, size = error + (units - np.rint(units)) ** 2, size + units**2
            too_many |= not abs(units) < np.float32(MOST_UNITS + 0.5)
    return bool(not too_many and error <= size * 2.0**-40)


def inner_products(a: Array, b: Array, unit: float, out: Array) -> Array:
    """out = a @ b.T, by BLAS unless there is a unit and enough work to repay the packing."""
    if not (QUICK and unit and min(*a.shape, len(b)) >= 32):
        return np.asarray(np.matmul(a, b.T, out=out))
    # Rows with themselves give a symmetric matrix, whose lower blocks are copied from the upper.
    symmetric = a.__array_interface__ == b.__array_interface__
    across = pieces(len(b), WIDTH, LANES)
    for rows, terms in itertools.product(pieces(len(a), HEIGHT), pieces(a.shape[1], DEPTH, 4)):
        of_a = _panels(a[rows], terms, unit, DOWN)
        for columns in across:
            needed = out[: columns.stop] if symmetric else out
            of_b = _panels(b[columns], terms, unit, LANES)
            _multiply(of_a, of_b, unit**2, terms.start > 0, needed[rows, columns])
    for part in across if symmetric else ():
        out[part.stop :, part] = out[part, part.stop :].T
    return out


def _panels(x: Array, terms: slice, unit: float, rows: int) -> Array:
    """x[:, terms] in units, in the order that the sums read them: (panels, pairs, rows)."""
    shape = -(-len(x) // rows), 2 * -(-(terms.stop - terms.start) // 4), rows
    panels = scratch[f"panels of {rows}"](shape, np.float32)
    _pack(x, terms.start, np.float32(1 / unit), panels)
    return panels


@compiled
def _pack(x: Array, start: int, per_unit: np.float32, panels: Array) -> None:
    _, pairs, rows = panels.shape
    units = np.zeros((rows, 2 * pairs), np.int16)
    paired = units.view(np.float32)
    for panel in range(len(panels)):
        for i in range(min(rows, len(x) - panel * rows)):  # spare rows reach no result
            row = x[panel * rows + i, start : start + 2 * pairs]
            for k in range(len(row)):
                units[i, k] = np.int32(np.rint(row[k] * per_unit))
        transpose(paired, (0, 0), (rows, pairs), panels[panel], (0, 0))


@compiled
def _multiply(of_a: Array, of_b: Array, scale: float, adding: bool, out: Array) -> None:
    A, B, sums, pairs = vectors(of_a), vectors(of_b), stack(of_a, DOWN, LANES), of_a.shape[1]
    for row in range(0, len(out), DOWN):
        for panel in range(len(of_b)):
            for i in range(DOWN):
                sums[i] = zeros(of_a, LANES)
            for first in range(0, pairs, 2):  # two at a time are a tenth quicker
                for second in range(2):
                    k = first + second
                    for i in range(DOWN):
                        of_row = lane(A, 0, row * pairs + k * DOWN + i)
                        sums[i] = _add_products((sums[i], B[panel * pairs + k], of_row))
            for i in range(DOWN):
                if row + i < len(out):
                    at, part = (row + i, panel * LANES), _as_floats((sums[i],)) * scale
                    store(out, at, part + load(out, at, LANES) if adding else part)


SUMS = ir.VectorType(INT32, LANES)
HALVES, WIDENED = (ir.VectorType(kind, 2 * LANES) for kind in (ir.IntType(16), INT32))


@lanewise
def _add_products(builder: Any, sums: Any, a: Any, b: Any) -> Any:
    """sums + the product of the pairs' firsts + that of their seconds"""
    products = builder.mul(*(builder.sext(builder.bitcast(x, HALVES), WIDENED) for x in (a, b)))
    lanes = (SUMS(list(range(start, 2 * LANES, 2))) for start in (0, 1))
    both = builder.add(*(builder.shuffle_vector(products, products, some) for some in lanes))
    return builder.bitcast(builder.add(builder.bitcast(sums, SUMS), both), sums.type)


@lanewise
def _as_floats(builder: Any, sums: Any) -> Any:
    return builder.sitofp(builder.bitcast(sums, SUMS), sums.type)
