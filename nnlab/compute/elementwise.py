"""Work on each element of an array by itself."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

PIECE = 200_000  # elements for one thread at a time
TINY = 1e-18

# Abramowitz and Stegun, 26.2.19: for x ≥ 0, 1 - Φ(x) ≈ ½ (1 + d₁x + ... + d₆x⁶)⁻¹⁶.
D1, D2, D3, D4, D5, D6 = np.array(
    [0.0498673470, 0.0211410061, 0.0032776263, 0.0000380036, 0.0000488906, 0.0000053830], np.float32
)


def elementwise(loop: Callable[..., None]) -> Callable[..., Array]:
    """Compile a loop over vectors, and make it take arrays of one shape and use all threads.

    The result returns its first array, which the loop fills or changes. An array that is not
    contiguous is copied first, so callers use what is returned.
    """
    run = compiled(loop)

    @wraps(loop)
    def on_arrays(first: Array, *others: Any) -> Array:
        first = np.ascontiguousarray(first)
        given = [a.ravel() if isinstance(a, np.ndarray) else a for a in (first, *others)]
        if first.size <= PIECE:
            run(*given)
        else:
            parallel(
                lambda part: run(*[a[part] if isinstance(a, np.ndarray) else a for a in given]),
                pieces(first.size, PIECE, multiple=16),
            )
        return first

    return on_arrays


def bernoulli(p: float, random: np.random.Generator, out: Array) -> Array:
    """Fill a contiguous array with independent draws: 1 with probability p, otherwise 0."""
    _hashed_draws(out.reshape(-1), 1 - p, random.bit_generator.random_raw() >> 32)
    return out


@compiled
def _hashed_draws(out: Array, share_of_zeros: float, seed: int) -> None:
    """Each draw is a hash of the seed and its index, which vectorises as a generator does not."""
    threshold = np.uint32(share_of_zeros * 2.0**32)
    for i in range(len(out)):
        bits = np.uint32(seed + i * 0x9E3779B9)  # the mixing steps are MurmurHash3's
        bits = np.uint32((bits ^ (bits >> 16)) * 0x85EBCA6B)
        bits = np.uint32((bits ^ (bits >> 13)) * 0xC2B2AE35)
        out[i] = bits >= threshold


@compiled
def flush(value: float) -> float:
    """The value, or 0 if it is tiny. Left to decay it would become denormal, which is slow."""
    return np.float32(0) if abs(value) < np.float32(TINY) else value  # type: ignore[return-value]


@compiled
def standard_normal(x: Any) -> tuple[Any, Any]:
    """Φ(x) and φ(x), the distribution function and density, to about six decimals.

    It has no `exp` or `erf`, which would keep the calling loop from being vectorised.
    """
    f = np.float32
    a = min(abs(x), f(8))
    base = f(1) + a * (D1 + a * (D2 + a * (D3 + a * (D4 + a * (D5 + a * D6)))))
    slope = D1 + a * (
        f(2) * D2 + a * (f(3) * D3 + a * (f(4) * D4 + a * (f(5) * D5 + a * f(6) * D6)))
    )
    inverse = power = f(1) / base
    for _ in range(4):
        power *= power
    tail = power / f(2) if a < f(8) else f(0)
    return f(1) - tail if x > f(0) else tail, f(16) * tail * inverse * slope
