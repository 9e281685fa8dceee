"""Which trials did best, and what the leaderboard says of them."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nnlab.config.keys import resolve
from nnlab.scores.metrics import HIGHER_IS_BETTER
from nnlab.storage.csv_text import csv_text
from nnlab.tuning.journal import Entry
from nnlab.tuning.space import Trial

STATUSES = ("done", "stopped", "failed")


@dataclass(frozen=True)
class Result:
    """How far a trial has come, and its score there."""

    trial: Trial
    entry: Entry
    metric: str
    seconds: float  # over all of its stages

    @cached_property
    def scores(self) -> list[float]:
        scores = [fold[self.metric] for fold in self.entry.folds]
        return scores if all(map(math.isfinite, scores)) else []

    @cached_property
    def validation(self) -> float | None:
        return statistics.fmean(self.scores) if self.scores else None

    @cached_property
    def spread(self) -> float | None:
        return statistics.stdev(self.scores) if len(self.scores) > 1 else None

    @property
    def status(self) -> str:
        return "failed" if not self.scores else "stopped" if self.entry.stopped else "done"

    @property
    def error(self) -> str | None:
        return None if self.scores else self.entry.error or f"Its {self.metric} is not finite."

    @property
    def loss(self) -> float:
        """Lower is better. Means that differ only by the rounding of their sums are equal."""
        if self.validation is None:
            return math.inf
        return float(f"{self.validation:.12g}") * (-1 if HIGHER_IS_BETTER[self.metric] else 1)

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
            "status": self.status,
            "validation": self.validation,
            "spread": self.spread,
            "epochs": epochs if self.scores else None,
            "seconds": round(self.seconds, 4),
            "error": self.error,
        }


def ranked(results: Iterable[Result]) -> list[Result]:
    """Best first. A trial that was stopped early ranks below all that trained to their end."""
    return sorted(results, key=lambda result: (STATUSES.index(result.status), result.merit))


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
    """A sentence for each key whose best value is the least or greatest of three or more."""
    winner, hints = results[0].trial.values, []
    rivals = [
        result.trial.values
        for result in results
        if all(result.trial.values.get(k) == v for k, v in winner.items() if isinstance(v, str))
    ]
    for key, best in winner.items():
        tried = {values[key] for values in rivals if _is_number(values.get(key))}
        if not _is_number(best) or len(tried) < 3 or _is_limit(key, best):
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
