"""Search by Optuna's tree-structured Parzen estimator.

Trials are proposed in batches of a fixed size, from a seeded sampler. So the worker count changes
nothing, and a resumed sweep arrives at the same proposals by replaying its journal.
"""

import math
import warnings
from typing import Any

import optuna

from nnlab.tuning.axes import Axis, Range
from nnlab.tuning.plan import Plan
from nnlab.tuning.search import Search
from nnlab.tuning.space import Point, Trial

BATCH = 4
RANDOM_TRIALS = 8  # before there is anything to learn from


def search_by_tpe(plan: Plan, search: Search) -> None:
    study = _quiet_study(plan.shared.seed)
    left = plan.limit or math.inf
    while left:
        asked = dict(filter(None, (_propose(study, plan) for _ in range(int(min(BATCH, left))))))
        results = search.run(list(asked))
        if len(results) < BATCH:
            return
        for result in results:
            study.tell(asked[result.trial], result.loss)
        left -= BATCH


def _quiet_study(seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):  # of options that are called experimental
            sampler = optuna.samplers.TPESampler(
                seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS, constant_liar=True
            )
        return optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _propose(study: optuna.Study, plan: Plan) -> tuple[Trial, optuna.Trial] | None:
    """A new trial: Optuna's choice or, if that has been tried, a random one. None if all have."""
    asked = study.ask()
    if trial := plan.space.trial(_suggested(asked, plan)):
        return trial, asked
    study.tell(asked, state=optuna.trial.TrialState.FAIL)
    for point in plan.points:
        if trial := plan.space.trial(point):
            names = [f"{point.branch}:{key}" for key in plan.space.branches[point.branch]]
            positions = dict(zip(names, point.positions, strict=True))
            study.enqueue_trial({"branch": point.branch} | positions)
            asked = study.ask()
            _suggested(asked, plan)
            return trial, asked
    return None


def _suggested(asked: optuna.Trial, plan: Plan) -> Point:
    branch = asked.suggest_categorical("branch", range(len(plan.space.branches)))
    axes = plan.space.branches[branch].items()
    return Point(branch, tuple(_position(asked, f"{branch}:{key}", axis) for key, axis in axes))


def _position(asked: optuna.Trial, name: str, axis: Axis) -> Any:
    if isinstance(axis, Range):
        return asked.suggest_float(name, 0, 1)
    if all(type(value) in (int, float) for value in axis.values):  # neighbours score alike
        return asked.suggest_int(name, 0, len(axis.values) - 1)
    return asked.suggest_categorical(name, range(len(axis.values)))
