"""Which function exports each kind of saved thing, and which kinds are refused."""

from collections.abc import Callable
from typing import Any, get_args, get_type_hints

from nnlab.core.errors import InputError
from nnlab.export.graph import Tensor
from nnlab.features.pretrained import Pretrained

# By exact type: a subclass computes something else, and so needs a converter of its own.
CONVERTERS: dict[type, Callable[..., Tensor]] = {}
REFUSED: dict[type, str] = {
    Pretrained: "the run names its model, but holds none of that model's weights",
}


def converter[Converter: Callable[..., Tensor]](function: Converter) -> Converter:
    """Lists a function under the type, or each type in the union, of its first parameter."""
    first = next(iter(get_type_hints(function).values()))
    CONVERTERS.update(dict.fromkeys(get_args(first) or [first], function))
    return function


def convert(thing: Any, *arguments: Any) -> Tensor:
    """Add what a step, layer, kernel or model computes to the graph of its inputs."""
    if function := CONVERTERS.get(type(thing)):
        return function(thing, *arguments)
    reason = REFUSED.get(type(thing), "it has no form in ONNX yet")
    raise InputError(
        f"`{thing.tag}` cannot be exported: {reason}. Train without it, or use `nnlab predict`."
    )


def through(things: Any, x: Tensor) -> Tensor:
    for thing in things:
        x = convert(thing, x)
    return x
