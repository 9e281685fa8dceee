"""The ways to choose trials. None depends on the order or the place in which trials finish."""

import itertools
import math
from collections.abc import Callable

from nnlab.tuning.plan import Plan
from nnlab.tuning.ranking import ranked
from nnlab.tuning.search import Search

BATCH = 32  # random trials drawn at a time under a time budget
# Halving keeps one trial in this many, and trains it this many times as long. On the MNIST example
# the usual 3 takes half as many epochs again, for much the same winner.
REDUCTION = 4


def in_order(plan: Plan, search: Search) -> None:
    """Grid and random search."""
    search.run(plan.trials)
    while plan.open_ended and (batch := list(itertools.islice(plan.fresh(), BATCH))):
        if len(search.run(batch)) < len(batch):
            return


def halving(plan: Plan, search: Search) -> None:
    """Successive halving (Jamieson and Talwalkar, 2016), down to at most REDUCTION finalists."""
    networks = [trial for trial in plan.trials if trial.config.model.epoch_count()]
    sizes = [len(networks)]
    while sizes[-1] > REDUCTION:
        sizes.append(math.ceil(sizes[-1] / REDUCTION))
    search.total = len(plan.trials) + sum(sizes[1:])
    trials = plan.trials
    for stage, survivors in enumerate([*sizes[1:], 0], start=1):
        results = search.run(trials, REDUCTION ** (stage - len(sizes)), survivors)
        trials = [result.trial for result in ranked(results) if result.status == "stopped"]
        trials = trials[:survivors]

    # If time ran out or every finalist failed, the best of the others trains to its end.
    search.deadline = math.inf
    results = ranked(search.results[trial] for trial in networks if trial in search.results)
    for result in results:
        if result.status != "stopped" or search.run([result.trial])[0].can_win:
            return


def tpe(plan: Plan, search: Search) -> None:
    from nnlab.tuning.tpe import search_by_tpe  # Optuna is slow to import, and an extra

    search_by_tpe(plan, search)


STRATEGIES: dict[str, Callable[[Plan, Search], None]] = {
    "grid": in_order,
    "random": in_order,
    "halving": halving,
    "tpe": tpe,
}
