"""The settings that all kernel machines share: the kernel, and learnt column weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from nnlab.compute.rows import Inputs
from nnlab.config.models import KernelModel
from nnlab.core.arrays import Array
from nnlab.core.errors import RunError
from nnlab.experiment.learners.base import SCALE_THE_INPUTS, Problem, own_keys
from nnlab.models.base import Advance, phase
from nnlab.models.column_weights import GRADIENTS_A_ROW, next_column_weights
from nnlab.models.kernel_machine import KernelMachine
from nnlab.models.svm.kernels import KERNELS, Kernel, median_gamma


class KernelLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._rounds: dict[object, list[Array | None]] = {}  # weights, by all they depend on

    def sample(self, train: Array, most: int) -> Array:
        """Places in `train`, in random order."""
        random = np.random.default_rng(self.problem.seed)
        return random.choice(len(train), min(most, len(train)), replace=False)

    def column_weights(
        self, settings: KernelModel, train: Array, progress: Advance
    ) -> Array | None:
        """They depend on no kernel and no cost, and each round builds on the last."""
        if not settings.column_weights:
            return None
        problem, rows = self.problem, train[self.sample(train, settings.weight_rows)]
        sample_weight = problem.sample_weight(settings, train, rows)
        key = settings.column_weights, settings.weight_ridge, repr(settings.class_weight)
        rounds = self._rounds.setdefault((*key, rows.tobytes()), [None])
        while (done := len(rounds) - 1) < (total := settings.weight_rounds):
            weights = next_column_weights(
                problem.x[rows],
                problem.y[rows],
                rounds[-1],
                full=settings.column_weights == "full",
                ridge=settings.weight_ridge,
                classes=len(problem.classes),
                sample_weight=sample_weight,
                progress=phase(progress, done / total, (done + 1) / total),
            )
            rounds.append(weights)
        return rounds[settings.weight_rounds]

    def for_saving(
        self, machine: KernelMachine, rows: Array, weights: Array | None
    ) -> KernelMachine:
        """A machine that was fitted to weighted rows, made to take them as they come.

        It keeps the raw `rows` that its vectors were made from instead, if they are much smaller.
        """
        machine, examples = replace(machine, column_weights=weights), self.problem.examples
        if examples and examples.pipeline.embedding:  # making them again would take minutes
            return machine
        if examples and 2 * examples.size(rows) < machine.points.centred.nbytes:
            return machine.with_vectors(examples.take(rows))
        return machine


def make_kernel(settings: KernelModel, x: Inputs, scale_gamma: Callable[[], float]) -> Kernel:
    """For the training rows x."""
    keys = own_keys(settings)
    bandwidth = keys.pop("bandwidth", None)
    if keys.get("gamma") == "median":
        keys["gamma"] = median_gamma(settings.kernel, x, bandwidth)
    elif keys.get("gamma") == "scale":
        keys["gamma"] = scale_gamma()
    return KERNELS[settings.kernel](**keys)


def memory_for_weights(settings: KernelModel, rows: int, columns: int) -> int:
    """Bytes for a fit to the sample, its gradients and, if `full`, their decomposition."""
    if not settings.column_weights:
        return 0
    rows = min(rows, settings.weight_rows)
    directions = min(columns, GRADIENTS_A_ROW * rows) * (settings.column_weights == "full")
    return 4 * rows**2 + 8 * columns * ((4 + GRADIENTS_A_ROW) * rows + 6 * directions)


@contextmanager
def explaining_overflow() -> Iterator[None]:
    try:
        yield
    except OverflowError as error:
        raise RunError(
            f"The kernel's values overflow. {SCALE_THE_INPUTS}, or lower gamma or the degree."
        ) from error
