"""Which trials did best, and what the leaderboard says of them."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nnlab.config.keys import resolve
from nnlab.scores.registry import METRICS
from nnlab.storage.csv_text import csv_text
from nnlab.tuning.journal import Entry
from nnlab.tuning.space import Trial

PLACES = {"done": 0, "unconverged": 0, "stopped": 1, "failed": 2}  # on the leaderboard


@dataclass(frozen=True)
class Result:
    """How far a trial has come, and its score there."""

    trial: Trial
    entry: Entry
    metric: str
    seconds: float  # over all of its stages

    @property
    def validation(self) -> float | None:
        score = self.entry.score
        return score if score is not None and math.isfinite(score) else None

    @cached_property
    def spread(self) -> float | None:
        scores = list(filter(math.isfinite, self.entry.folds))
        return statistics.stdev(scores) if len(scores) > 1 else None

    @property
    def status(self) -> str:
        if self.validation is None:
            return "failed"
        if self.entry.stopped:
            return "stopped"
        return "done" if self.entry.converged else "unconverged"

    @property
    def can_win(self) -> bool:
        """An unconverged model can: its score is as true as any other."""
        return PLACES[self.status] == 0

    @property
    def error(self) -> str | None:
        if self.validation is not None:
            return None
        return self.entry.error or f"Its {self.metric} is not finite."

    @property
    def loss(self) -> float:
        """Lower is better. Scores that differ only by the rounding of their sums are equal."""
        if self.validation is None:
            return math.inf
        return METRICS[self.metric].sign * float(f"{self.validation:.12g}")

    @cached_property
    def merit(self) -> tuple[Any, ...]:
        """Lower is better: the score, then the simpler model, fewer steps, the earlier trial."""
        config = self.trial.config
        return self.loss, config.model.complexity(), len(config.features), self.trial.number

    def row(self) -> dict[str, Any]:
        planned = self.trial.config.model.epoch_count()
        epochs = self.entry.until_epoch if self.entry.stopped else self.entry.best_epoch or planned
        return {
            "trial": self.trial.number,
            "values": self.trial.values,
            "family": self.trial.config.model.type,
            "kernel": getattr(self.trial.config.model, "kernel", None),
            "status": self.status,
            "validation": self.validation,
            "spread": self.spread,
            "epochs": None if self.error else epochs,
            "seconds": round(self.seconds, 4),
            "error": self.error,
        }


def ranked(results: Iterable[Result]) -> list[Result]:
    """Best first. A trial that was stopped early ranks below all that trained to their end."""
    return sorted(results, key=lambda result: (PLACES[result.status], result.merit))


def trials_csv(results: Sequence[Result], keys: list[str]) -> str:
    columns = ["status", "validation", "spread", "epochs", "seconds", "error"]
    rows = []
    for row in map(Result.row, results):
        values = [
            "none" if (value := row["values"].get(key, "")) is None else value for key in keys
        ]
        rows.append([row["trial"], *values, *(row[column] for column in columns)])
    return csv_text(["trial", *keys, *columns], rows)


def edge_hints(results: Sequence[Result]) -> list[str]:
    """A sentence for each key whose best value is the least or greatest of three or more.

    If another value scores the same, nothing says that going further would help.
    """
    winner, hints = results[0].trial.values, []
    rivals = [
        result
        for result in results
        if all(result.trial.values.get(k) == v for k, v in winner.items() if isinstance(v, str))
    ]
    for key, best in winner.items():
        having = [rival for rival in rivals if _is_number(rival.trial.values.get(key))]
        tried = {rival.trial.values[key] for rival in having}
        tied = {rival.trial.values[key] for rival in having if rival.loss == results[0].loss}
        if not _is_number(best) or len(tried) < 3 or len(tied) > 1 or _is_limit(key, best):
            continue
        if best in (min(tried), max(tried)):
            edge, further = ("smallest", "smaller") if best == min(tried) else ("largest", "larger")
            hints.append(f"The best {key}, {best:g}, is the {edge} tried. Try {further} values.")
    return hints


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_limit(key: str, value: float) -> bool:
    """Whether the key allows nothing beyond this value, as with a dropout of 0."""
    _, kind = resolve(key)
    if kind.sections and kind.sections[0].shorthand:
        _, kind = resolve(f"{key}.{kind.sections[0].shorthand}")
    return value in kind.bounds.values()
