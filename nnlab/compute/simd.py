"""Vectors of numbers that stay in registers, for compiled loops.

The compiler vectorises most plain loops by itself, but not one that must hold many running values
in registers. Such a loop uses these vectors, with `+`, `-`, `*` and `/`, if that gains at least a
tenth of a whole run. The code is portable LLVM, which picks the machine's own instructions.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, overload, register_model

LANES = 16  # a cache line of float32
_features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
FEATURES = set(_features.split(","))  # of the processor that Numba compiles for
# How many vectors of LANES float32 the registers hold: 32 with AVX-512, and 8 with AVX2 or NEON
REGISTERS = 32 if "+avx512f" in FEATURES else 8
INT32 = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"Vector({element}, {lanes})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


class Vectors(types.CPointer):  # type: ignore[misc]
    """A list of vectors that need not start on a cache line."""

    def __init__(self, vector: Vector) -> None:
        super().__init__(vector)
        self.name = f"Vectors({vector})"


register_model(Vector)(_VectorModel)
register_model(Vectors)(models.PointerModel)


def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(builder.gep(values[0], [values[1]]), align=4)


def _set(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], builder.gep(values[0], [values[1]]), align=4)


lower_builtin(operator.getitem, Vectors, types.Integer)(_get)
lower_builtin(operator.setitem, Vectors, types.Integer, Vector)(_set)


def _zeros(_: Any, like: Any, lanes: Any) -> Any:
    """zeros(array, lanes): a vector of the array's element type."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(like.dtype, lanes.literal_value)
    return vector(like, lanes), lambda context, *_: context.get_value_type(vector)(None)


def _load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """load(array, index, lanes): along the contiguous last axis, with zeros past its end."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = context.get_value_type(vector)(None)
        address, whole, mask = _place(context, builder, signature, values, zero.type)
        with builder.if_else(whole, likely=True) as (plain, masked):
            with plain:
                first = builder.load(address, align=4), builder.block
            with masked:
                arguments = [address, INT32(4), mask(), zero]
                second = (
                    call(builder, _masked("load", vector), zero.type, arguments),
                    builder.block,
                )
        loaded = builder.phi(zero.type)
        loaded.add_incoming(*first)
        loaded.add_incoming(*second)
        return loaded

    return vector(array, index, lanes), generate


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """store(array, index, vector): along the contiguous last axis, up to its end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, whole, mask = _place(context, builder, signature, values, values[2].type)
        with builder.if_else(whole, likely=True) as (plain, masked):
            with plain:
                builder.store(values[2], address, align=4)
            with masked:
                call(
                    builder,
                    _masked("store", vector),
                    ir.VoidType(),
                    [values[2], address, INT32(4), mask()],
                )

    return (types.none(array, index, vector), generate) if vector.element == array.dtype else None


def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """prefetch(array, offset): start to bring an element into cache. Any offset is harmless."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(start, [values[1]]), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, INT32(0), INT32(2), INT32(1)])

    return types.none(array, types.intp), generate


def _stack(_: Any, like: Any, count: Any, lanes: Any) -> Any:
    """stack(array, count, lanes): room for so many vectors, indexed like a list."""
    if not isinstance(count, types.IntegerLiteral) or not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(like.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(vector), count.literal_value)

    return types.CPointer(vector)(like, count, lanes), generate


def _vectors(_: Any, array: Any) -> Any:
    """vectors(array): a contiguous array as a list of vectors of LANES numbers."""
    pointer = Vectors(Vector(array.dtype, LANES))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        return builder.bitcast(start, context.get_value_type(pointer))

    return pointer(array), generate


def _lane(_: Any, pointer: Any, index: Any, lane: Any) -> Any:
    """lane(vectors, index, lane): one number of vectors[index]."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.gep(values[0], [values[1]])
        number = context.get_value_type(signature.return_type)
        numbers = builder.bitcast(vector, number.as_pointer())
        return builder.load(builder.gep(numbers, [values[2]]))

    return pointer.dtype.element(pointer, types.intp, types.intp), generate


def _nonzero_bits(_: Any, vector: Any) -> Any:
    """nonzero_bits(vector of 64 lanes): an integer with a bit set for each lane that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.fcmp_unordered("!=", values[0], values[0].type(None))
        return builder.bitcast(lanes, ir.IntType(64))

    return types.int64(vector), generate


def _greatest(_: Any, vector: Any) -> Any:
    """greatest(vector): its largest lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{vector.lanes}f{vector.element.bitwidth}"
        largest = call(builder, name, values[0].type.element, values)
        largest.fastmath.add("nnan")
        return largest

    return vector.element(vector), generate


def _place(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """The address of array[index], whether all lanes lie inside, and a mask of those that do."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    ]
    address = cgutils.get_item_pointer(context, builder, array_type, array, index)
    left = builder.sub(cgutils.unpack_tuple(builder, array.shape)[-1], index[-1])
    lanes = ir.VectorType(INT32, vector.count)(list(range(vector.count)))

    def mask() -> Any:
        limit = _repeat(builder, builder.trunc(left, INT32), lanes.type)
        return builder.icmp_signed("<", lanes, limit)

    whole = builder.icmp_signed(">=", left, left.type(vector.count))
    return builder.bitcast(address, vector.as_pointer()), whole, mask


def _masked(verb: str, vector: Vector) -> str:
    return f"llvm.masked.{verb}.v{vector.lanes}f{vector.element.bitwidth}.p0"


def call(builder: Any, name: str, returns: Any, arguments: list[Any]) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _repeat(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), number, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, vector.count)(None))


def lanewise(operation: Callable[..., Any]) -> Any:
    """A function of vectors. A plain number among its operands stands in every lane."""

    def typed(_: Any, operands: Any) -> Any:
        vector = next(kind for kind in operands if isinstance(kind, Vector))

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def widened(value: Any, kind: Any) -> Any:
                if kind == vector:
                    return value
                number = context.cast(builder, value, kind, vector.element)
                return _repeat(builder, number, context.get_value_type(vector))

            given = cgutils.unpack_tuple(builder, values[0])
            return operation(builder, *map(widened, given, operands, strict=False))

        return vector(operands), generate

    typed.__module__ = operation.__module__  # by which the cache of compiled code knows it
    return intrinsic(typed)


def _define(symbols: list[Any], instruction: str) -> None:
    apply = lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    def implementation(a, b):  # type: ignore[no-untyped-def]
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: apply((a, b))
        return None

    for symbol in symbols:
        overload(symbol)(implementation)


def _choice(comparison: str, choices: Callable[..., tuple[Any, ...]]) -> Any:
    """`choices` gives the two values to compare, then what to take if so, and if not."""

    def choose(builder: Any, *operands: Any) -> Any:
        a, b, if_so, if_not = choices(*operands, operands[0].type(None))
        return builder.select(builder.fcmp_ordered(comparison, a, b), if_so, if_not)

    return lanewise(choose)


def _shuffle(order: list[int]) -> Any:
    """The lanes of (a, b) with these numbers, counted through a and then b."""
    numbers = ir.VectorType(INT32, LANES)(order)
    return lanewise(lambda builder, a, b: builder.shuffle_vector(a, b, numbers))


zeros: Any = intrinsic(prefer_literal=True)(_zeros)
load: Any = intrinsic(prefer_literal=True)(_load)
store: Any = intrinsic(_store)
prefetch: Any = intrinsic(_prefetch)
stack: Any = intrinsic(prefer_literal=True)(_stack)
vectors: Any = intrinsic(_vectors)
lane: Any = intrinsic(_lane)
nonzero_bits: Any = intrinsic(_nonzero_bits)
greatest: Any = intrinsic(_greatest)

# These take their operands as one tuple: larger((a, b)).
larger = _choice(">", lambda a, b, zero: (a, b, a, b))
if_greater = _choice(">", lambda a, b, if_so, if_not, zero: (a, b, if_so, if_not))
where_equal = _choice("==", lambda a, b, value, zero: (a, b, value, zero))
even_lanes, odd_lanes = (_shuffle(list(range(start, 2 * LANES, 2))) for start in (0, 1))

_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")
