"""exp of a matrix, in place. Without AVX-512, NumPy's takes most of the time of an RBF kernel."""

from collections.abc import Callable
from math import factorial, log
from typing import Any

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.core.arrays import Array

LEAST_EXPONENT = -60.0  # exp(-60) is as good as 0, and far smaller numbers are denormal and slow


def exp_in_place(values: Array) -> Array:
    """Of finite exponents, to within their own rounding. Each row must be contiguous."""
    _LOOPS[values.dtype.type](np.atleast_2d(values))
    return values


def _loop(real: Any, integer: Any, terms: int) -> Callable[[Array], None]:
    """exp(x) = 2ⁿ exp(r) with |r| ≤ ½ ln 2: 2ⁿ is written as bits, and exp(r) is a short series."""
    fraction_bits, bias = np.finfo(real).nmant, np.finfo(real).maxexp - 1
    # The even and the odd terms are summed apart, so that neither sum waits for the other.
    series = tuple((real(1 / factorial(k)), real(1 / factorial(k + 1))) for k in range(0, terms, 2))
    last, others = series[-1], series[-2::-1]
    least, most, ln2 = real(LEAST_EXPONENT), real(bias + 1), real(log(2))

    @compiled
    def exponentiate(values: Array) -> None:
        for i in range(len(values)):
            row = np.ascontiguousarray(values[i])  # not a copy: it lets the loop read vectors
            for j in range(len(row)):
                x = least if least > row[j] else row[j]
                n = np.rint(x / ln2)
                r = x - n * ln2
                even, odd = last
                for a, b in others:
                    even, odd = even * (r * r) + a, odd * (r * r) + b
                exponent = np.int32(n if n < most else most) + bias
                row[j] = (even + odd * r) * integer(exponent << fraction_bits).view(real)

    return exponentiate


_LOOPS = {np.float32: _loop(np.float32, np.int32, 8), np.float64: _loop(np.float64, np.int64, 14)}
