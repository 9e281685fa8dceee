"""`model.type: svm`"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from nnlab.compute.rows import subset
from nnlab.config.models import Svm
from nnlab.core.arrays import Array
from nnlab.core.dataset import Split
from nnlab.experiment.learners.base import SCALE_THE_INPUTS, Fit, Session
from nnlab.experiment.learners.kernels import (
    KernelLearner,
    explaining_overflow,
    make_kernel,
    memory_for_weights,
)
from nnlab.models.kernel_machine import KernelMachine, weighted
from nnlab.models.svm.cache import KernelCache
from nnlab.models.svm.fitting import svm_path
from nnlab.models.svm.path import Solution


class SvmLearner(KernelLearner):
    # The latest column weights, and the cache of the rows weighted by them
    _weighted: tuple[Array | None, KernelCache] | None = None

    @staticmethod
    def memory_needed(settings: Svm, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        points, duals = 4 * rows * math.prod(shape), 16 * rows * (8 + outputs)
        duals += 32 * rows * outputs * (settings.multiclass == "one_vs_rest")  # the rows' outputs
        weights = memory_for_weights(settings, rows, math.prod(shape))
        return 5 * points // 2 + duals + 32 * outputs**2 + weights

    def fit(self, path: Sequence[Svm], split: Split, session: Session) -> list[Fit]:
        settings = path[0]
        weights = self.column_weights(settings, split.train, session.advance)
        cache = self._cache(weights)
        usual_gamma = cache.scale_gamma(split.train)
        kernel = make_kernel(settings, subset(cache.x, split.train), lambda: usual_gamma)
        gamma = getattr(kernel, "gamma", None)
        with explaining_overflow():
            solutions = svm_path(
                cache,
                kernel,
                [each.C for each in path],
                split,
                sample_weight=self.problem.sample_weight(settings, split.train, slice(None)),
                one_vs_rest=settings.multiclass == "one_vs_rest",
                epsilon=settings.epsilon,
                tolerance=settings.tolerance,
                progress=partial(session.progress, session.stage),
            )

        def machine(solution: Solution) -> KernelMachine:
            return self.for_saving(solution.machine(), solution.support, weights)

        return [
            Fit(
                model=partial(machine, solution),
                held_out=solution.held_out,
                trained=solution.trained,
                facts=_facts(solution, gamma),
                notes=_notes(each, solution, gamma, usual_gamma),
            )
            for each, solution in zip(path, solutions, strict=True)
        ]

    def _cache(self, weights: Array | None) -> KernelCache:
        if self._weighted is None or self._weighted[0] is not weights:
            problem, self._weighted = self.problem, None  # frees the last one first
            cache = KernelCache(
                weighted(problem.x, weights),
                problem.y,
                classes=len(problem.classes),
                memory=problem.memory,
                keep_products=problem.reused,
            )
            self._weighted = weights, cache
        return self._weighted[1]


def _facts(solution: Solution, gamma: float | None) -> dict[str, Any]:
    facts = {"support_vectors": len(solution.support), "converged": solution.converged}
    return facts | ({} if gamma is None else {"gamma": gamma})


def _notes(settings: Svm, solution: Solution, gamma: float | None, usual_gamma: float) -> list[str]:
    notes = []
    if not solution.converged:
        notes.append(
            f"The SVM solver did not converge ({settings.kernel} kernel, C {settings.C:g}), so the "
            f"model may be poor. {SCALE_THE_INPUTS}, or lower C, gamma or the degree."
        )
    if gamma is not None and solution.constant_kernel is not None:
        effect = ["no row resembles another", "all rows look alike"][solution.constant_kernel]
        if gamma == usual_gamma:
            remedy = f"{SCALE_THE_INPUTS}, or try other values of model.gamma."
        else:
            remedy = f"Try model.gamma: scale, which is {usual_gamma:.3g} for these scaled inputs."
        notes.append(
            f"With gamma {gamma:.3g}, the kernel is nearly {solution.constant_kernel} for all "
            f"pairs of different rows, so {effect} and the model may be poor. {remedy}"
        )
    return notes
