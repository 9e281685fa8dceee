"""Fitting MLPs and CNNs: from their settings to a plan for the training loop."""

import math
from collections.abc import Sequence

from nnlab.config.models import Cnn, Descent, Mlp
from nnlab.core.dataset import Split
from nnlab.core.errors import InputError
from nnlab.models.base import Fit, Problem, Session
from nnlab.models.network.architecture import Architecture
from nnlab.models.network.network import Network
from nnlab.models.network.training import Plan, Training


class NetworkLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @staticmethod
    def memory_needed(settings: Mlp | Cnn, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        architecture = _architecture(settings, shape, outputs, "identity")
        batch = settings.batch(rows)
        numbers = 6 * Network(architecture).size + 2 * batch * architecture.activations()
        return 4 * numbers + 24 * rows * outputs

    def fit(self, path: Sequence[Mlp | Cnn], split: Split, session: Session) -> list[Fit]:
        [settings], problem = path, self.problem
        loss: str = settings.output
        if loss == "auto":
            loss = "softmax" if problem.classes else "identity"
        if loss == "softmax" and not problem.classes:
            raise InputError("model.output: softmax needs classes; for regression use identity")
        if isinstance(settings, Mlp) and settings.batch_norm and settings.batch_size == 1:
            raise InputError("model.batch_norm needs several rows at once: raise model.batch_size")
        plan = Plan(
            _architecture(settings, problem.shape, problem.outputs, loss),
            weight_decay=_weight_decay(settings, len(split.train)),
            max_norm=settings.max_norm,
            label_smoothing=settings.label_smoothing,
        )
        return [descend(plan, settings, problem, split, session)]


def descend(plan: Plan, settings: Descent, problem: Problem, split: Split, session: Session) -> Fit:
    training = Training(plan, settings, problem, split, session.checkpoint)
    training.run(session)
    model, state = training.model(), training.state
    facts = {
        "parameters": sum(math.prod(each.shape) for each in training.network.parameters),
        "epochs": len(state.history),
    }
    return Fit(
        model=lambda: model,
        held_out=problem.answers(model, split.held_out),
        trained=lambda: problem.answers(model, split.train).y,
        facts=facts | ({"best_epoch": state.best_epoch} if settings.patience else {}),
        history=state.history,
        checkpoint=state,
    )


def _weight_decay(settings: Mlp | Cnn, rows: int) -> float:
    """What counts is decay × rate × steps; about 6 validated best for CNNs on CIFAR-10."""
    if settings.weight_decay != "auto":
        return settings.weight_decay
    if settings.optimizer.type == "adam":  # its steps are not in proportion to the gradient
        return 0.0
    return min(6 / (settings.optimizer.learning_rate * settings.steps(rows)), 0.02)


def _architecture(
    settings: Mlp | Cnn, shape: tuple[int, ...], outputs: int, loss: str
) -> Architecture:
    if isinstance(settings, Cnn) and len(shape) != 3:
        raise InputError(
            "model.type: cnn needs images. Give their shape, as in data.image: [1, 28, 28], "
            "and use no feature step that flattens them; or choose mlp."
        )
    blocks = (settings.channels, settings.convolutions) if isinstance(settings, Cnn) else ((), 0)
    return Architecture(
        shape,
        outputs,
        loss,
        settings.hidden,
        settings.activation,
        settings.batch_norm,
        settings.dropout.input,
        settings.dropout.hidden,
        *blocks,
    )
