"""What `auto` is asked for: the user's settings, which hold for every member."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnlab.config.loading import Draft, Overrides, load_draft
from nnlab.config.schema import Config
from nnlab.core.dataset import Dataset, Rows
from nnlab.core.errors import InputError
from nnlab.tuning.auto.portfolio import kind_of
from nnlab.tuning.plan import BasePlan

USUAL_SECONDS = 60
USUAL_MEMBERS = 10
FEW_IMAGES = 250  # a holdout from so few would choose and calibrate badly
FOR_IMPORTANCE = 0.04  # the share of the budget that ranking the columns may take, up to...
MOST_FOR_IMPORTANCE = 5  # seconds


class AutoPlan(BasePlan):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.began = time.monotonic()
        self.budget = float(self.settings.time or USUAL_SECONDS)
        self.for_importance = min(FOR_IMPORTANCE * self.budget, MOST_FOR_IMPORTANCE)
        self.most_members = self.settings.members or USUAL_MEMBERS
        self.given = replace(draft, tree={k: v for k, v in draft.tree.items() if k != "sweep"})
        self.shared = self._shared()

    @property
    def keys(self) -> list[str]:
        return ["member"]

    def suit(self, dataset: Dataset) -> None:
        own = self.given.tree.get("validation", {})
        if own.keys() <= {"repeats"}:
            self.given = self.given.set("validation", _validation(dataset) | own)
        validation = self._shared().validation
        if self.most_members == 1 and validation and (validation.folds or validation.repeats > 1):
            self.given = self.given.set("refit", True)  # or it would be a mean of several
        self.shared = self._shared()

    def _shared(self) -> Config:
        """Any model will do, as only the keys that all trials share are read."""
        tree = self.given.tree | {"model": {"type": "linear"}}
        return self.checked(Draft(tree, self.given.origin).check()[0])


def auto_plan(
    data: Any, target: Any, sweep: Mapping[str, Any], overrides: Overrides, began: float
) -> AutoPlan:
    """From the arguments of `nnlab auto`, which began at that reading of `time.monotonic`."""
    if isinstance(data, tuple) or np.ndim(sweep["time"]) or hasattr(target, "shape"):
        raise InputError('Give inputs and labels together, as in nnlab.auto({"x": X, "y": y}).')
    if isinstance(data, str | Path) and Path(data).suffix.lower() in (".yaml", ".yml"):
        raise InputError(
            f"{data} is a config, and auto takes data. `nnlab train` or `nnlab sweep` runs it."
        )
    section = dict(data) if isinstance(data, Mapping) else {"path": data}
    tree = {
        "data": section | ({} if target is None else {"target": target}),
        "sweep": {key: value for key, value in sweep.items() if value is not None},
    }
    draft = replace(load_draft(tree, overrides), origin="auto").set("sweep.strategy", "auto")
    plan = AutoPlan(draft)
    plan.began = began
    return plan


def most_folds(rows: Rows) -> int:
    """That its groups and times leave room for."""
    ties = (each for each in (rows.groups, rows.times) if each is not None)
    return min((len(np.unique(each)) - 1 for each in ties), default=len(rows))


def _validation(dataset: Dataset) -> dict[str, Any]:
    """Folds where they are cheap. Every held-out row is one that a long training goes without."""
    rows, kind = dataset.train, kind_of(dataset)
    if kind == "large-tables":
        return {"holdout": round(min(0.15, max(20_000 / len(rows), 0.01)), 3)}
    if kind != "tables" and len(rows) > FEW_IMAGES:
        return {"holdout": round(min(max(400 / len(rows), 0.04), 0.2), 2)}
    folds = 8 if kind == "tables" and len(rows) <= 1000 and rows.times is None else 5
    folds = min(folds, len(rows) // 2, most_folds(rows))
    return {"folds": folds} if folds >= 2 else {"holdout": 0.2}
