"""Runs that are to be compared: what each is called, and what it said of its test rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array
from nnlab.reports.summary import main_metric
from nnlab.reports.tables import cell_text
from nnlab.scores.comparing import score_interval
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.scored import Scored
from nnlab.storage.archives import read_optional_arrays
from nnlab.storage.folder import STAMPED, Report, read_report
from nnlab.storage.predictions import read_predictions


class Estimate(NamedTuple):
    score: float
    low: float  # the ends of its 95% interval
    high: float


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    folder: Path
    report: Report

    @property
    def metric(self) -> str:
        return main_metric(self.report)

    @cached_property
    def test(self) -> tuple[Scored, Array]:
        """Its test rows, and which of them are new: no training row's copy, or in its group."""
        task, rows = self.report["task"], self.report["test"]["n"]
        y, truth = read_predictions(self.folder, task, rows)
        if task == "classification":
            labels = np.hstack([y, truth]).astype(str)
            y, truth = np.unique(labels, return_inverse=True)[1].reshape(rows, 2).T
        outputs = read_optional_arrays(self.folder / "outputs.npz")
        new = outputs.get("test.new", np.ones(rows, bool))
        return Scored(truth, y, groups=outputs.get("test.groups")), new

    @cached_property
    def estimate(self) -> Estimate | None:
        """Its main score on the new test rows."""
        if not self.report["test"] or not self.test[1].any():
            return None
        scored = self.test[0].take(self.test[1])
        return Estimate(FORMULAS[self.metric](scored), *score_interval(scored, self.metric))


def entrants(folders: Sequence[Path]) -> list[Entrant]:
    """Called by their configs' names or else their folders', and numbered where those repeat."""
    reports = list(map(read_report, folders))
    names = [
        cell_text(report["config"].get("name") or STAMPED.sub("", folder.resolve().name))
        for folder, report in zip(folders, reports, strict=True)
    ]
    counts = Counter(names)
    names = [name + f" #{number}" * (counts[name] > 1) for number, name in enumerate(names, 1)]
    return list(map(Entrant, names, folders, reports, strict=False))
