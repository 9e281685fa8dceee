"""Format 1's models and feature steps."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from nnlab.core.arrays import Array
from nnlab.features.patches import Patches
from nnlab.features.pipeline import Pipeline
from nnlab.features.step import Reorder, Step
from nnlab.models.base import TargetScale
from nnlab.models.network.architecture import build_network
from nnlab.models.network.model import NetworkModel
from nnlab.models.network.parameters import learnt
from nnlab.models.svm.kernels import KERNELS, Kernel
from nnlab.models.svm.points import Points

PADDED_TO = 16  # each of a network's arrays took a multiple of so many numbers
FILTERS_IN_A_BANK = 128  # patch features were (bank, cell down, cell across, sign, filter)


def _network(
    classes: int, architecture: dict[str, Any], values: Array, target_scale: TargetScale | None
) -> NetworkModel:
    """Its weights, then its other parameters, then its statistics lay in one vector."""
    loss, start = architecture.pop("loss"), 0
    network = build_network(**architecture, random=None)
    for kind in ("weights", "biases", "statistics"):
        for layer, name in learnt(network, kind):
            blank = getattr(layer, name)
            setattr(layer, name, values[start : start + blank.size].reshape(blank.shape))
            start += PADDED_TO * -(-blank.size // PADDED_TO)
    if start != len(values):
        raise ValueError("the weights do not fit the architecture")
    return NetworkModel(classes, architecture["inputs"], network.layers, loss, target_scale)


def _kernel(name: str, **numbers: float) -> Kernel:
    """Every kernel held every kernel's numbers."""
    kind: Any = KERNELS[name]
    return KERNELS[name](**{field.name: numbers[field.name] for field in fields(kind)})


def _pipeline(late: tuple[Step, ...], **others: Any) -> Pipeline:
    return Pipeline(late=tuple(new for step in late for new in _steps(step)), **others)


def _steps(step: Step) -> Iterator[Step]:
    """What follows patch features learnt their columns in the old order."""
    yield step
    if isinstance(step, Patches) and (filters := len(step.bias)) > FILTERS_IN_A_BANK:
        columns = np.arange(2 * len(step.pool_down) ** 2 * filters).reshape(-1, filters)
        banks = np.hsplit(columns, range(FILTERS_IN_A_BANK, filters, FILTERS_IN_A_BANK))
        yield Reorder(np.concatenate([bank.ravel() for bank in banks]))


MAKERS: dict[str, Callable[..., Any]] = {
    "Architecture": dict,
    "TrainedNetwork": _network,
    "Kernel": _kernel,
    "Points": lambda centred, square, lean: Points(centred, square, lean),
    "Pipeline": _pipeline,
}
