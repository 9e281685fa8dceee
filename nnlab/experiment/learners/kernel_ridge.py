"""`model.type: kernel_ridge`"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from nnlab.compute.rows import subset
from nnlab.compute.threads import core_count
from nnlab.config.models import KernelRidge
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.experiment.learners.base import Fit, Session
from nnlab.experiment.learners.kernels import (
    KernelLearner,
    explaining_overflow,
    make_kernel,
    memory_for_weights,
)
from nnlab.models.base import phase
from nnlab.models.kernel_machine import weighted
from nnlab.models.kernel_ridge import KernelRidgeModel, kernel_ridge_path, path_outputs
from nnlab.models.svm.cache import KernelCache


class KernelRidgeLearner(KernelLearner):
    @staticmethod
    def memory_needed(
        settings: KernelRidge, rows: int, shape: tuple[int, ...], outputs: int
    ) -> int:
        columns, centers = math.prod(shape), _center_count(settings, rows)
        if centers == rows:
            # Kernels without a bound, and small ridges, usually need float64.
            single = settings.ridge >= 1e-3 and settings.kernel not in ("linear", "polynomial")
            solving = (4 if single else 8) * rows * (rows + columns + 1024)
        else:
            at_once = (4 + 4 * core_count()) * centers + 3072 * core_count()
            solving = 8 * centers * (at_once + 2 * columns) + 12 * 2048 * core_count() * columns
        return solving + 32 * rows * outputs + memory_for_weights(settings, rows, columns)

    def fit(self, path: Sequence[KernelRidge], split: Split, session: Session) -> list[Fit]:
        problem, settings, train = self.problem, path[0], split.train
        start = 0.4 if settings.column_weights else 0
        weights = self.column_weights(settings, train, phase(session.advance, 0, start))
        rows = weighted(problem.x, weights)
        x, y, classes = subset(rows, train), problem.y[train], len(problem.classes)
        kernel = make_kernel(settings, x, lambda: KernelCache(x, y, classes=classes).scale_gamma())
        sample_weight = problem.sample_weight(settings, train, train)
        count = _center_count(settings, len(train))
        centers = np.sort(self.sample(train, count)) if count < len(train) else None
        with explaining_overflow():
            models = kernel_ridge_path(
                x,
                y,
                kernel,
                [each.ridge for each in path],
                centers=centers,
                classes=classes,
                sample_weight=sample_weight,
                progress=phase(session.advance, start, 0.9),
            )
        held_out = path_outputs(
            models, subset(rows, split.held_out), phase(session.advance, 0.9, 1)
        )

        def trained(model: KernelRidgeModel) -> Array:
            if centers is None:
                return model.answers(model.training_outputs(y, sample_weight)).y
            return model.predict(x).y

        vectors = train if centers is None else train[centers]
        facts = {"centers": count} | ({"gamma": kernel.gamma} if hasattr(kernel, "gamma") else {})
        return [
            Fit(
                model=partial(self.for_saving, model, vectors, weights),
                held_out=model.answers(outputs),
                trained=partial(trained, model),
                facts=facts | ({"ridge": model.ridge} if model.ridge != each.ridge else {}),
            )
            for each, model, outputs in zip(path, models, held_out, strict=True)
        ]


def _center_count(settings: KernelRidge, rows: int) -> int:
    return rows if settings.centers == "all" else min(settings.centers, rows)
