"""The training loop of every network, from the perceptron to the CNN."""

import math
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from nnlab.compute.memory import aligned_zeros
from nnlab.compute.threads import parallel, pieces
from nnlab.config.models import Descent
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.core.errors import RunError
from nnlab.models.base import Problem, Session, TargetScale
from nnlab.models.network.architecture import Architecture
from nnlab.models.network.layers import Random
from nnlab.models.network.losses import LOSSES
from nnlab.models.network.network import Network, TrainedNetwork
from nnlab.models.network.optimizers import RULES, SCHEDULES, limit_columns

DIVERGED = 1000  # times the untrained network's loss, or 1 if that is larger


@dataclass(frozen=True)
class Plan:
    """What to train, and how to hold it back from overfitting."""

    architecture: Architecture
    dtype: type[np.floating] = np.float32
    weight_decay: float = 0.0
    max_norm: float | None = None
    label_smoothing: float = 0.0


@dataclass
class State:
    """All that training needs to go on from where it paused."""

    vectors: list[Array]  # the network's values, then the optimizer's running averages
    random: Random
    steps: int = 0
    first_loss: float | None = None
    history: list[dict[str, float]] = field(default_factory=list)
    best_loss: float = math.inf
    best_epoch: int = 0
    best_values: Array | None = None


class Training:
    def __init__(
        self, plan: Plan, settings: Descent, problem: Problem, split: Split, state: State | None
    ) -> None:
        self.plan, self.settings, self.problem, self.split = plan, settings, problem, split
        self.loss, self.rule = LOSSES[plan.architecture.loss], RULES[settings.optimizer.type]
        self.batch_size = settings.batch(len(split.train))
        self.total_steps = settings.steps(len(split.train))
        self._prepare_targets()

        self.network = network = Network(plan.architecture)
        self.gradients, *vectors = [
            aligned_zeros(network.size, plan.dtype) for _ in range(2 + self.rule.averages)
        ]
        network.use(vectors[0], self.gradients)
        if state is None:
            self.state = State(vectors, np.random.default_rng(problem.seed))
            network.initialise(self.state.random)
        else:
            for vector, paused in zip(vectors, state.vectors, strict=True):
                vector[:] = paused
            self.state = deepcopy(replace(state, vectors=[]))
            self.state.vectors = vectors

    def run(self, session: Session) -> None:
        settings, state = self.settings, self.state
        last = min(session.until_epoch or settings.epochs, settings.epochs)
        watched = len(self.split.held_out) and (settings.patience or not self.problem.many)
        with np.errstate(all="ignore"):  # overflow shows in the loss, which is checked
            while len(state.history) < last and not self._out_of_patience():
                row = {"epoch": len(state.history) + 1, "learning_rate": self._rate()}
                row["train_loss"] = self._epoch()
                if watched:
                    row |= self._validate()
                state.history.append(row)
                loss = row.get("validation_loss", row["train_loss"])
                if settings.patience and loss < state.best_loss:
                    state.best_loss, state.best_epoch = loss, len(state.history)
                    state.best_values = state.vectors[0].copy()
                session.progress(session.stage, len(state.history), last, f"loss {loss:.4g}")
            # The last step's effect has not shown in any loss yet.
            self._check(self._score(self.split.train[:256])[0], len(state.history))

    def model(self) -> TrainedNetwork:
        """With patience, the best epoch's network; otherwise the last."""
        best = self.state.best_values
        return self._model(self.state.vectors[0] if best is None else best)

    def _epoch(self) -> float:
        """One pass over the training rows. Returns the mean loss of its batches."""
        rows, state, total = self.split.train, self.state, 0.0
        if self.batch_size < len(rows):
            rows = state.random.permutation(rows)
        for start in range(0, len(rows), self.batch_size):
            batch = rows[start : start + self.batch_size]
            z = self.network.forward(self._inputs(batch), state.random)
            loss, gradient = self._loss(z, batch)
            self.network.backward(gradient)
            self._update()
            total += loss * len(batch)
            if state.first_loss is None:
                state.first_loss = loss
        self._check(total / len(rows), len(state.history) + 1)
        return total / len(rows)

    def _inputs(self, batch: Array) -> Array:
        x = self.problem.x[batch]
        if self.problem.distort:
            x = self.problem.distort(x, self.state.random)
        return np.ascontiguousarray(self.problem.prepare(x), self.plan.dtype)

    def _loss(self, z: Array, rows: Array) -> tuple[float, Array]:
        """The mean loss over these rows, and its derivative by z."""
        losses, gradient = self.loss(z, self.targets[rows])
        if self.row_weights is not None:
            losses *= self.row_weights[rows]
            gradient *= self.row_weights[rows, None]
        gradient /= len(rows)
        return float(losses.sum()) / len(rows), gradient

    def _update(self) -> None:
        state, network, number = self.state, self.network, self.plan.dtype
        constants = self.rule.constants(self.settings.optimizer, self._rate(), state.steps + 1)
        values, *averages = state.vectors

        def update(part: slice) -> None:
            decay = self.plan.weight_decay if part.start < network.weights_end else 0
            vectors = [vector[part] for vector in (values, self.gradients, *averages)]
            self.rule.update(*vectors, *map(number, (decay, *constants)))

        parallel(update, pieces(network.weights_end, 200_000, multiple=16))
        update(slice(network.weights_end, network.parameters_end))
        if longest := self.plan.max_norm:
            parallel(lambda weights: limit_columns(weights.value, longest), network.weights)
        state.steps += 1

    def _rate(self) -> float:
        factor = SCHEDULES[self.settings.schedule](self.state.steps / self.total_steps)
        return self.settings.optimizer.learning_rate * factor

    def _validate(self) -> dict[str, float]:
        rows = self.split.held_out
        loss, z = self._score(rows)
        if not self.problem.classes:
            return {"validation_loss": loss}
        accuracy = float(np.mean(z.argmax(axis=1) == self.problem.y[rows]))
        return {"validation_loss": loss, "validation_accuracy": accuracy}

    def _score(self, rows: Array) -> tuple[float, Array]:
        z = self.problem.through(self._model(self.state.vectors[0]).last_layer, rows)
        return self._loss(z, rows)[0], z

    def _check(self, loss: float, epoch: int) -> None:
        if not loss < DIVERGED * max(self.state.first_loss or 0, 1):
            rate = self.settings.optimizer.learning_rate
            raise RunError(
                f"Diverged at epoch {epoch}: the learning rate {rate:g} is too large for these "
                f"inputs. Scale them, if you have not, or lower model.optimizer.learning_rate "
                f"to {min(rate, 1) / 10:g}."
            )

    def _out_of_patience(self) -> bool:
        patience = self.settings.patience
        return patience is not None and len(self.state.history) - self.state.best_epoch >= patience

    def _prepare_targets(self) -> None:
        problem, plan, train = self.problem, self.plan, self.split.train
        targets = problem.targets(np.arange(len(problem.y)))
        self.target_scale = None
        if problem.classes:
            targets += plan.label_smoothing * (1 / len(problem.classes) - targets)
        else:
            bounded = plan.architecture.loss == "sigmoid"
            self.target_scale = TargetScale.learn(targets[train], to_unit_interval=bounded)
            targets = self.target_scale.apply(targets)
        self.targets = targets.astype(plan.dtype)
        weights = problem.class_weights(self.settings, train)
        self.row_weights = None
        if weights is not None:  # with mean 1, so that the learning rate keeps its meaning
            self.row_weights = weights[problem.y] / weights[problem.y[train]].mean()

    def _model(self, values: Array) -> TrainedNetwork:
        classes = len(self.problem.classes)
        return TrainedNetwork(classes, self.plan.architecture, values, self.target_scale)
