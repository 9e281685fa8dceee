"""Vectors of pairs of bfloat16: numbers with the range of float32, and 8 of its 24 binary digits.

A pair is stored as if it were one float32. Products of pairs are summed in float32.
"""

from typing import Any

from llvmlite import ir

from nnlab.compute.simd import FEATURES, INT32, LANES, call, lanewise

# AMD's instruction does twice the work of a float32 one in the same time. Intel's gains nothing.
QUICK = {"+avx512bf16", "+sse4a"} <= FEATURES

BITS = ir.VectorType(INT32, LANES)
HALF, ROUNDING, UPPER_HALF = (BITS([number] * LANES) for number in (16, 0x8000, -0x10000))


class _Bfloat16(ir.Type):  # type: ignore[misc]
    def _to_string(self) -> str:
        return "bfloat"


PAIRS = ir.VectorType(_Bfloat16(), 2 * LANES)


def _paired(builder: Any, first: Any, second: Any) -> Any:
    """paired((first, second)): two vectors of float32, rounded, lane beside lane."""
    low, high = (builder.add(builder.bitcast(each, BITS), ROUNDING) for each in (first, second))
    pairs = builder.or_(builder.lshr(low, HALF), builder.and_(high, UPPER_HALF))
    return builder.bitcast(pairs, first.type)


def _add_products(builder: Any, sums: Any, a: Any, b: Any) -> Any:
    """add_products((sums, a, b)): sums + the product of the firsts + that of the seconds."""
    if QUICK:
        pairs = [builder.bitcast(each, PAIRS) for each in (a, b)]
        return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", sums.type, [sums, *pairs])
    # Slow, but with it any machine can test the loops.
    for take, operand in (builder.and_, UPPER_HALF), (builder.shl, HALF):
        halves = (take(builder.bitcast(each, BITS), operand) for each in (a, b))
        sums = builder.fadd(sums, builder.fmul(*(builder.bitcast(h, sums.type) for h in halves)))
    return sums


paired, add_products = lanewise(_paired), lanewise(_add_products)
