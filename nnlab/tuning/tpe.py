"""Search by Optuna's tree-structured Parzen estimator.

Trials are proposed in batches of a fixed size, from a seeded sampler. So the worker count changes
nothing, and a resumed sweep arrives at the same proposals by replaying its journal. Another version
of Optuna would not, so the proposals are kept, and those that were made stand.
"""

import itertools
import json
import math
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import optuna

from nnlab.storage.folder import write_atomically
from nnlab.tuning.axes import Axis, Range
from nnlab.tuning.plan import Plan
from nnlab.tuning.search import Search
from nnlab.tuning.space import Point, Trial

BATCH = 4
RANDOM_TRIALS = 8  # before there is anything to learn from


def search_by_tpe(plan: Plan, search: Search) -> None:
    study, points = _quiet_study(plan.shared.seed), _read_points(search.journal.proposals)
    left, earlier = plan.limit or math.inf, iter(points.copy())
    while left:
        asked = {}
        for _ in range(int(min(BATCH, left))):
            if proposal := _propose(study, plan, settled := next(earlier, None)):
                point, trial, question = proposal
                asked[trial] = question
                points += [] if settled else [point]
        write_atomically(search.journal.proposals, json.dumps(points))
        results = search.run(list(asked))
        if len(results) < BATCH:
            return
        for result in results:
            study.tell(asked[result.trial], result.loss)
        left -= BATCH


def _read_points(path: Path) -> list[Point]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return [Point(branch, tuple(at)) for branch, at in json.loads(path.read_bytes())]
    return []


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


def _propose(
    study: optuna.Study, plan: Plan, settled: Point | None
) -> tuple[Point, Trial, optuna.Trial] | None:
    """A new trial: the `settled` one, Optuna's choice or a random one. None if all have been."""
    asked = study.ask()
    point = _suggested(asked, plan)
    if settled in (None, point) and (trial := plan.space.trial(point)):
        return point, trial, asked
    study.tell(asked, state=optuna.trial.TrialState.FAIL)
    for point in itertools.chain([settled] if settled else [], plan.points):
        if trial := plan.space.trial(point):
            names = [f"{point.branch}:{key}" for key in plan.space.branches[point.branch]]
            positions = dict(zip(names, point.positions, strict=True))
            study.enqueue_trial({"branch": point.branch} | positions)
            asked = study.ask()
            _suggested(asked, plan)
            return point, trial, asked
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
