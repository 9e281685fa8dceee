"""The settings that all models trained by gradient descent share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nnlab.compute.rows import subset
from nnlab.config.networks import Descent
from nnlab.core.dataset import Split
from nnlab.experiment.learners.base import DivergedRunError, Fit, Problem, Session, own_keys
from nnlab.models.base import Model
from nnlab.models.network.layers import Sequential
from nnlab.models.network.optimizers import OPTIMIZERS
from nnlab.models.network.parameters import parameter_count
from nnlab.models.network.training import Checkpoint, DivergedError, watched_loss


def descend(
    build: Callable[..., Sequential],
    train: Callable[..., tuple[Model, Checkpoint]],
    settings: Descent,
    problem: Problem,
    split: Split,
    session: Session,
) -> Fit:
    """`build` and `train` are `build_network` and `fit_network`, with a family's own arguments."""
    random = np.random.default_rng(problem.seed)
    x, augment = problem.augmentation or (problem.x, None)
    validation = None
    if len(rows := split.held_out) and (session.curves or settings.patience):
        weights = problem.sample_weight(settings, split.train, rows)
        validation = subset(problem.x, rows), problem.y[rows], weights
    last_epoch = min(session.until_epoch or settings.epochs, settings.epochs)
    last_epoch = min(last_epoch, settings.stop_after or last_epoch)

    def during_epoch(now: Checkpoint, share: float) -> None:
        done = len(now.history)
        loss = f"loss {watched_loss(now.history[-1]):.4g}, " if done else ""
        session.progress(session.stage, done, last_epoch, f"{loss}{share:.0%} of epoch {done + 1}")

    def after_epoch(now: Checkpoint) -> None:
        if session.after_epoch:
            session.after_epoch(session.stage, now)
        detail = f"loss {watched_loss(now.history[-1]):.4g}"
        session.progress(session.stage, len(now.history), last_epoch, detail)

    try:
        model, checkpoint = train(
            build(problem.shape, problem.outputs, random=random),
            subset(x, split.train),
            problem.y[split.train],
            classes=len(problem.classes),
            optimizer=OPTIMIZERS[settings.optimizer.type](**own_keys(settings.optimizer)),
            schedule=settings.schedule,
            epochs=settings.epochs,
            batch_size=settings.batch(len(split.train)),
            sample_weight=problem.sample_weight(settings, split.train, split.train),
            augment=augment,
            validation=validation,
            validation_epochs=session.curves,
            patience=settings.patience,
            random=random,
            resume=session.checkpoint,
            until_epoch=last_epoch,
            after_epoch=after_epoch,
            during_epoch=during_epoch,
        )
    except DivergedError as error:
        rate = settings.optimizer.learning_rate
        raise DivergedRunError(
            f"{error}: the learning rate {rate:g} is too large for these inputs. Scale them, if "
            f"you have not, or lower model.optimizer.learning_rate to {min(rate, 1) / 10:g}.",
            error.history,
        ) from error
    facts: dict[str, Any] = {
        "parameters": parameter_count(checkpoint.network),
        "epochs": len(checkpoint.history),
    }
    return Fit(
        model=lambda: model,
        held_out=problem.answers(model, split.held_out),
        trained=lambda: problem.answers(model, split.train).y,
        facts=facts | ({"best_epoch": checkpoint.best_epoch} if settings.patience else {}),
        history=checkpoint.history,
        checkpoint=checkpoint,
    )
