"""T X Tᵀ for a small constant matrix T, compiled to straight code without its zeros and ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from nnlab.compute.simd import LANES, REGISTERS

Terms = dict[int, float]  # a weighted sum: the weight of each value, by its number

WIDTH = LANES if REGISTERS >= 16 else LANES // 2  # so that a column of X and its result both fit


def sandwich(T: ArrayLike) -> Any:
    """The function f(X, Y) that sets Y = T X Tᵀ, for use in compiled loops.

    X and Y are square matrices of vectors, row after row, each given as (vectors, start, step).
    """
    matrix = np.asarray(T, float)
    outputs, inputs = matrix.shape

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        sums, element = _sums(matrix), signature.args[0][0].dtype.element
        kind = ir.VectorType(context.get_value_type(element), WIDTH)

        def times_T(column: Sequence[Any]) -> list[Any]:
            known = list(column)
            for terms in sums:
                known.append(_weighted_sum(builder, terms, known))
            return known[-outputs:]

        def address(operand: Any, k: int, part: int) -> Any:
            pointer, start, step = cgutils.unpack_tuple(builder, operand)
            vector = builder.gep(pointer, [builder.add(start, builder.mul(step, step.type(k)))])
            return builder.gep(builder.bitcast(vector, kind.as_pointer()), [step.type(part)])

        X, Y = values
        for part in range(LANES // WIDTH):
            places = (
                [address(X, inputs * i + j, part) for i in range(inputs)] for j in range(inputs)
            )
            TX = [times_T([builder.load(place, align=4) for place in column]) for column in places]
            for i, row in enumerate(zip(*TX, strict=True)):
                for j, value in enumerate(times_T(row)):
                    builder.store(value, address(Y, outputs * i + j, part), align=4)

    def typed(_: Any, X: Any, Y: Any) -> Any:
        return types.none(X, Y), generate

    typed.__name__ = f"sandwich({matrix.tolist()})"  # by which the cache of compiled code knows it
    return intrinsic(typed)


def _sums(matrix: Any) -> list[Terms]:
    """First the pairs of terms that several rows share, each a new value, and then the rows."""
    rows = [{k: float(weight) for k, weight in enumerate(row) if weight} for row in matrix]
    shared: list[Terms] = []
    while True:
        [(pair, count)] = Counter(pair for row in rows for pair in _pairs(row)).most_common(1)
        if count == 1:
            return shared + rows
        a, b, ratio = pair
        for row in rows:
            if pair in _pairs(row):
                row[matrix.shape[1] + len(shared)] = row.pop(b)
                del row[a]
        shared.append({a: ratio, b: 1.0})


def _pairs(row: Terms) -> Iterator[tuple[int, int, float]]:
    return ((a, b, row[a] / row[b]) for a, b in combinations(row, 2))


def _weighted_sum(builder: Any, terms: Terms, values: Sequence[Any]) -> Any:
    # A term of weight 1 goes first: then each of the others takes one instruction.
    total = None
    for k in sorted(terms, key=lambda k: terms[k] != 1):
        term = builder.fmul(values[k], values[k].type([terms[k]] * WIDTH), flags=["contract"])
        total = term if total is None else builder.fadd(total, term, flags=["contract"])
    return total
