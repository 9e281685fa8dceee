"""Mini-batch gradient descent: the training loop of every network, from perceptron to CNN."""

import math
import time
from collections.abc import Callable, Container
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nnlab.compute.rows import Inputs
from nnlab.compute.threads import parallel, staying_awake, using_threads
from nnlab.core.arrays import Array
from nnlab.models.base import EVERY_EPOCH, class_count
from nnlab.models.network.fusion import fused
from nnlab.models.network.layers import Random, Sequential
from nnlab.models.network.model import NetworkModel
from nnlab.models.network.objective import Objective, Targets
from nnlab.models.network.optimizers import SCHEDULES, Adam, Optimizer, limit_columns
from nnlab.models.network.parameters import Parameters, snapshot

DIVERGED = 1000  # times the untrained network's loss, or times 1 if that is larger
SECONDS_BETWEEN_REPORTS = 0.2  # within an epoch


class Batch(NamedTuple):
    inputs: Array
    targets: Targets
    done: float = 0.0  # the share of training that came before it


class DivergedError(ArithmeticError):
    def __init__(self, history: list[dict[str, float]]) -> None:
        super().__init__(f"Diverged at epoch {len(history)}")
        self.history = history


@dataclass
class Checkpoint:
    """Where training stands after an epoch: all that it needs to go on from there."""

    network: Sequential
    random: Random
    optimizer_state: dict[str, list[Array]] = field(default_factory=dict)
    steps: int = 0
    first_loss: float | None = None
    history: list[dict[str, float]] = field(default_factory=list)  # a row for each epoch
    best_loss: float = math.inf  # these three with `patience` only
    best_epoch: int = 0
    best_network: Sequential | None = None

    def check(self, loss: float) -> None:
        if not loss < DIVERGED * max(self.first_loss or 0, 1):
            raise DivergedError(self.history)


def fit_network(
    start: Sequential,
    x: Inputs,
    y: Array,
    *,
    classes: int | None = None,
    loss: str | None = None,
    optimizer: Optimizer | None = None,
    schedule: str = "constant",
    epochs: int = 40,
    batch_size: int = 64,
    sample_weight: Array | None = None,
    weight_decay: float = 0.0,
    max_norm: float | None = None,
    label_smoothing: float = 0.0,
    augment: Callable[[Batch, Random], Batch] | None = None,
    validation: tuple[Inputs, Array, Array | None] | None = None,
    validation_epochs: Container[int] = EVERY_EPOCH,
    patience: int | None = None,
    random: Random | int = 0,
    dtype: DTypeLike = np.float32,
    mixed_precision: bool = False,
    resume: Checkpoint | None = None,
    until_epoch: int | None = None,
    after_epoch: Callable[[Checkpoint], None] = lambda _: None,
    during_epoch: Callable[[Checkpoint, float], None] = lambda *_: None,
    threads: int | None = None,
) -> tuple[NetworkModel, Checkpoint]:
    """Train a copy of the network `start`: by default with Adam, and for classes with softmax.

    `augment` makes each batch of x into the one that the network sees. `validation` is x, y and
    sample weights for other rows, whose loss joins the history after `validation_epochs` and the
    last. With `patience` it does so after every epoch: the model is then that of the epoch with the
    lowest loss, and training stops so many epochs after it. `until_epoch` pauses training; given
    that checkpoint to `resume`, the same call ends as if it had not paused.
    `during_epoch` is told now and then what share of a long epoch is done. With
    `mixed_precision`, the steps may round to bfloat16, as `fused` says.
    """
    optimizer = optimizer or Adam()
    now = deepcopy(resume) or Checkpoint(start, np.random.default_rng(random))
    network = now.network.copy()
    parameters = Parameters(network, dtype)
    state = {name: parameters.vector(now.optimizer_state.get(name, [])) for name in optimizer.state}
    # The checkpoint holds views, so it is always up to date.
    now.network = network.copy()
    now.optimizer_state = {name: parameters.arrays(state[name]) for name in state}
    network = fused(network, may_round=mixed_precision)
    matrices = parameters.matrices(parameters.values)

    classes = class_count(y, classes)
    loss = loss or ("softmax" if classes else "identity")
    objective = Objective(loss, y, sample_weight, classes, label_smoothing)
    targets = objective.targets(y, sample_weight, dtype)
    total_steps = epochs * math.ceil(len(y) / batch_size)

    def learning_rate() -> float:
        return optimizer.learning_rate * SCHEDULES[schedule](now.steps / total_steps)

    def batch_of(rows: Array, random: Random) -> Batch:
        batch = Batch(x[rows], targets.take(rows), now.steps / total_steps)
        return augment(batch, random) if augment else batch

    def step(batch: Batch) -> tuple[float, int]:
        """Returns the batch's mean loss, and how many of its rows had the right class."""
        z = network.forward(np.ascontiguousarray(batch.inputs, dtype), now.random)
        mean_loss, dz = objective(z, batch.targets)
        network.backward(dz)
        optimizer.step(parameters, state, learning_rate(), now.steps + 1, weight_decay)
        if max_norm:
            parallel(lambda W: limit_columns(W, max_norm), matrices)
        now.steps += 1
        if now.first_loss is None:
            now.first_loss = mean_loss
        right = z.argmax(axis=1) == batch.targets.values.argmax(axis=1)
        return mean_loss, int(np.count_nonzero(right))

    def epoch() -> dict[str, float]:
        """One pass over the training rows. Its scores are those of the batches as they came."""
        order = now.random.permutation(len(y)) if batch_size < len(y) else np.arange(len(y))
        total, all_right, reported = 0.0, 0, time.monotonic()
        for first in range(0, len(y), batch_size):
            rows = order[first : first + batch_size]
            mean_loss, right = step(batch_of(rows, now.random))
            total, all_right = total + mean_loss * len(rows), all_right + right
            if time.monotonic() - reported >= SECONDS_BETWEEN_REPORTS:
                during_epoch(now, (first + len(rows)) / len(y))
                reported = time.monotonic()
        accuracy = {"train_accuracy": all_right / len(y)} if classes else {}
        return {"train_loss": total / len(y)} | accuracy

    def model(network: Sequential) -> NetworkModel:
        return NetworkModel(classes, shape, network.layers, loss, objective.target_scale)

    # Overflow shows in the loss.
    with using_threads(threads), staying_awake(), np.errstate(all="ignore"):
        shape = batch_of(np.arange(1), np.random.default_rng(0)).inputs.shape[1:]
        for number in range(len(now.history) + 1, min(until_epoch or epochs, epochs) + 1):
            if patience and number > now.best_epoch + patience:
                break
            row = {"epoch": number, "learning_rate": learning_rate()} | epoch()
            now.history.append(row)
            now.check(row["train_loss"])
            if validation and (patience or number == epochs or number in validation_epochs):
                row |= _validate(model(now.network), objective, *validation)
            if patience and watched_loss(row) < now.best_loss:
                now.best_loss, now.best_epoch = watched_loss(row), number
                now.best_network = snapshot(now.network)
            after_epoch(now)
        # The last step's effect has not shown in any loss yet.
        some = batch_of(np.arange(min(len(y), 256)), np.random.default_rng(0))
        z = model(now.network).last_layer(some.inputs)
        now.check(objective(z, some.targets)[0])
    return model(now.best_network or now.network), now


def watched_loss(row: dict[str, float]) -> float:
    """Of an epoch in the history: the validation loss, or without one the training loss."""
    return row.get("validation_loss", row["train_loss"])


def _validate(
    model: NetworkModel, objective: Objective, x: Inputs, y: Array, sample_weight: Array | None
) -> dict[str, float]:
    z = model.last_layer(x)
    scores = {"validation_loss": objective(z, objective.targets(y, sample_weight, z.dtype))[0]}
    if model.classes:
        scores["validation_accuracy"] = float(np.mean(z.argmax(axis=1) == y))
    return scores
