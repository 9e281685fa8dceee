"""`model.type: svm`"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from nnlab.config.models import Svm
from nnlab.core.dataset import Split
from nnlab.core.errors import RunError
from nnlab.experiment.learners.base import Fit, Problem, Session, own_keys
from nnlab.models.svm.cache import KernelCache
from nnlab.models.svm.fitting import svm_path
from nnlab.models.svm.kernels import KERNELS
from nnlab.models.svm.machine import SupportVectorMachine
from nnlab.models.svm.path import Solution

SCALE_THE_INPUTS = "Scale the inputs (scale: standard)"


class SvmLearner:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.cache = KernelCache(
            problem.x,
            problem.y,
            classes=len(problem.classes),
            memory=problem.memory,
            keep_products=problem.reused,
        )

    @staticmethod
    def memory_needed(settings: Svm, rows: int, shape: tuple[int, ...], outputs: int) -> int:
        points, duals = 4 * rows * math.prod(shape), 8 * rows * (16 + 3 * outputs)
        return 5 * points // 2 + duals + 2 * rows * outputs**2

    def fit(self, path: Sequence[Svm], split: Split, session: Session) -> list[Fit]:
        settings, usual_gamma = path[0], self.cache.scale_gamma(split.train)
        keys = own_keys(settings)
        if keys.get("gamma") == "scale":
            keys["gamma"] = usual_gamma
        try:
            solutions = svm_path(
                self.cache,
                KERNELS[settings.kernel](**keys),
                [each.C for each in path],
                split,
                sample_weight=self.problem.sample_weight(settings, split.train, slice(None)),
                epsilon=settings.epsilon,
                tolerance=settings.tolerance,
                progress=partial(session.progress, session.stage),
            )
        except OverflowError as error:
            raise RunError(
                f"The kernel's values overflow. {SCALE_THE_INPUTS}, or lower gamma or the degree."
            ) from error
        return [
            Fit(
                model=partial(self._machine, solution),
                held_out=solution.held_out,
                trained=solution.trained,
                facts=_facts(solution, keys.get("gamma")),
                notes=_notes(each, solution, keys.get("gamma"), usual_gamma),
            )
            for each, solution in zip(path, solutions, strict=True)
        ]

    def _machine(self, solution: Solution) -> SupportVectorMachine:
        """It keeps the rows that its vectors were made from instead, if they are much smaller."""
        machine, examples = solution.machine(), self.problem.examples
        if examples and examples.pipeline.embedding:  # making them again would take minutes
            return machine
        if examples and 2 * examples.size(solution.support) < machine.points.centred.nbytes:
            return machine.with_vectors(examples.take(solution.support))
        return machine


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
