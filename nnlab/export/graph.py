"""Building an ONNX graph by writing NumPy-like expressions on `Tensor`s."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from nnlab.core.arrays import Array
from nnlab.data.hashing import digest

OPSETS = {"": 18, "ai.onnx.ml": 2}
ROWS = "rows"  # the name of the first axis, whose length is left open
SMALL = 64  # constants of up to so many values can be shapes or axes


@dataclass
class Graph:
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[str, Array] = field(default_factory=dict)  # by content, so each is kept once
    numbers: itertools.count[int] = field(default_factory=itertools.count)

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> Tensor:
        return Tensor(self, name, helper.make_tensor_type_proto(_code(dtype), shape))

    def constant(self, values: Array) -> Tensor:
        name = f"nnlab/{digest(values)}"
        self.constants.setdefault(name, values)
        return self.input(name, values.dtype, values.shape)

    def new_name(self, operator: str) -> str:
        return f"nnlab/{operator}{next(self.numbers)}"

    def add(self, operator: str, inputs: Sequence[Tensor], **attributes: Any) -> Tensor:
        """A node with one output, whose type and shape ONNX infers."""
        name, domain = self.new_name(operator), attributes.get("domain", "")
        # The node is named too: older runtimes fail to fuse several that have no name.
        node = helper.make_node(operator, [x.name for x in inputs], [name], name, **attributes)
        self.nodes.append(node)
        known = {
            x.name: numpy_helper.from_array(values)
            for x in inputs
            if (values := self.constants.get(x.name)) is not None and values.size <= SMALL
        }
        schema = onnx.defs.get_schema(operator, OPSETS[domain], domain)
        types = {x.name: x.type for x in inputs}
        inferred = onnx.shape_inference.infer_node_outputs(schema, node, types, known)
        return Tensor(self, name, inferred[name])


def _binary(operator: str, *, reflected: bool = False) -> Callable[[Tensor, Any], Tensor]:
    def method(x: Tensor, other: Any) -> Tensor:
        return x.like(other).op(operator, x) if reflected else x.op(operator, x.like(other))

    return method


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Numbers and arrays that it is combined with take its precision."""

    __array_ufunc__ = None  # so that `array * tensor` is left to the tensor

    graph: Graph
    name: str
    type: onnx.TypeProto

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(helper.tensor_dtype_to_np_dtype(self.type.tensor_type.elem_type))

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one row: without the first axis."""
        return tuple(axis.dim_value for axis in self.type.tensor_type.shape.dim[1:])

    @property
    def info(self) -> onnx.ValueInfoProto:
        return helper.make_value_info(self.name, self.type)

    def op(self, operator: str, *others: Any, **attributes: Any) -> Tensor:
        """Any ONNX operator, with this as its first input. Whole numbers stay whole."""
        inputs = [self.like(x) if _is_float(x) else self.like(x, np.int64) for x in others]
        return self.graph.add(operator, [self, *inputs], **attributes)

    def like(self, values: Any, dtype: DTypeLike | None = None) -> Tensor:
        if isinstance(values, Tensor):
            return values
        return self.graph.constant(np.asarray(values, dtype or self.dtype))

    def astype(self, dtype: DTypeLike) -> Tensor:
        return self if self.dtype == dtype else self.op("Cast", to=_code(dtype))

    def reshape(self, *shape: int) -> Tensor:
        """Each row into this shape."""
        return self if shape == self.shape else self.op("Reshape", [0, *shape])

    def flat(self) -> Tensor:
        return self.reshape(math.prod(self.shape))

    def transpose(self, *axes: int) -> Tensor:
        return self.op("Transpose", perm=axes)

    def take(self, places: Any, axis: int = 1) -> Tensor:
        if np.array_equal(places, range(self.shape[axis - 1])):
            return self
        return self.op("Gather", np.asarray(places, np.int64), axis=axis)

    def columns(self, start: int, stop: int) -> Tensor:
        return self.op("Slice", [start], [stop], [1])

    def sum(self, *axes: int, keepdims: bool = False) -> Tensor:
        return self.op("ReduceSum", axes, keepdims=keepdims)

    def mean(self, *axes: int, keepdims: bool = False) -> Tensor:
        return self.op("ReduceMean", axes, keepdims=keepdims)

    def squared_lengths(self) -> Tensor:
        """(rows, 1)"""
        return self.op("ReduceSumSquare", [1])

    def argmax(self) -> Tensor:
        """For each row; the first, if several are level."""
        return self.op("ArgMax", axis=1, keepdims=False)

    def clip(self, low: float, high: float) -> Tensor:
        return self.maximum(low).minimum(high)

    def replaced(self, condition: Tensor, values: Any) -> Tensor:
        return condition.op("Where", self.like(values), self)

    __add__ = __radd__ = _binary("Add")
    __mul__ = __rmul__ = _binary("Mul")
    __sub__ = _binary("Sub")
    __rsub__ = _binary("Sub", reflected=True)
    __matmul__ = _binary("MatMul")
    __rmatmul__ = _binary("MatMul", reflected=True)
    __truediv__ = _binary("Div")
    __pow__ = _binary("Pow")
    __mod__ = _binary("Mod")
    __lt__ = _binary("Less")
    __gt__ = _binary("Greater")
    equals = _binary("Equal")
    maximum = _binary("Max")
    minimum = _binary("Min")


def concatenate(parts: Sequence[Tensor], axis: int = 1) -> Tensor:
    return parts[0] if len(parts) == 1 else parts[0].op("Concat", *parts[1:], axis=axis)


def stack(parts: Sequence[Tensor], axis: int) -> Tensor:
    return concatenate([part.op("Unsqueeze", [axis]) for part in parts], axis)


def look_up(table: Array, places: Tensor) -> Tensor:
    """table[places]"""
    return places.graph.constant(table).op("Gather", places)


def scan(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """The function of x[0], of x[1] and so on, stacked: a loop, with memory for one at a time."""
    graph = x.graph
    body = Graph([], graph.constants, graph.numbers)
    item = Tensor(body, graph.new_name("Item"), onnx.TypeProto())
    item.type.CopyFrom(x.type)
    first = item.type.tensor_type.shape.dim.pop(0)
    result = function(item)
    stacked = Tensor(graph, graph.new_name("Scan"), onnx.TypeProto())
    stacked.type.CopyFrom(result.type)
    stacked.type.tensor_type.shape.dim.insert(0, first)
    loop = helper.make_graph(body.nodes, stacked.name, [item.info], [result.info])
    graph.nodes.append(
        helper.make_node("Scan", [x.name], [stacked.name], body=loop, num_scan_inputs=1)
    )
    return stacked


def row_by_row(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """For a function of rows whose working arrays are far larger than its result."""
    return scan(lambda row: function(row.op("Unsqueeze", [0])).op("Squeeze", [0]), x)


def _code(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _is_float(values: Any) -> bool:
    return not isinstance(values, Tensor) and np.asarray(values).dtype.kind == "f"
