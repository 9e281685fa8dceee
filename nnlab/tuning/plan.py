"""What a sweep is to try, checked before any work, and kept on disk for resuming."""

import itertools
import json
import random
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nnlab.config.checking import validated, without_idle_keys
from nnlab.config.dumping import plain
from nnlab.config.loading import Draft, Source, load_draft, warn_of_idle_keys
from nnlab.config.schema import Config
from nnlab.config.sweep import Sweep
from nnlab.config.yaml_text import mistake
from nnlab.core.errors import InputError
from nnlab.storage.folder import FORMAT, PLAN_FILE, check_format
from nnlab.tuning.space import SearchSpace, Trial

if TYPE_CHECKING:
    from nnlab.core.dataset import Dataset

DEFAULT_TRIALS = 20


class BasePlan:
    """What every strategy has."""

    shared: Config  # for the keys that are the same in all trials
    trials: Sequence[Trial] = ()  # those that are known beforehand
    limit: int | None = None

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.settings = validated(Sweep, draft.tree, draft.origin, "sweep")
        warn_of_idle_keys(without_idle_keys(draft.tree["sweep"], self.settings, "sweep.")[1])

    @property
    def keys(self) -> list[str]:
        """The columns that tell its trials apart."""
        raise NotImplementedError

    def suit(self, dataset: Dataset) -> None:
        """Settle whatever depends on the data."""

    def checked(self, shared: Config) -> Config:
        if shared.validation is None:
            where = next(key for key in self.draft.tree if key == "validation")
            raise mistake(where, "a sweep chooses by validation. Use a holdout or folds.")
        return shared

    def to_json(self, fingerprint: str) -> str:
        tree = self.draft.tree | {"data": plain(self.shared.data)}  # which leaves out any arrays
        saved = {"config": tree, "retyped": self.draft.retyped, "data": fingerprint}
        return json.dumps({"format": FORMAT} | saved, indent=2, default=_as_list)


class Plan(BasePlan):
    """A sweep of the user's own space."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        sweep = self.settings
        if sweep.strategy == "tpe" and not find_spec("optuna"):
            raise InputError(f"{draft.origin}: tpe needs Optuna. Run: pip install optuna")
        self.is_grid = sweep.strategy == "grid" or (
            sweep.strategy == "halving" and not sweep.trials
        )
        self.space = SearchSpace(draft, sweep.space, discrete=self.is_grid)
        self.limit = sweep.trials or (None if self.is_grid or sweep.time else DEFAULT_TRIALS)

        self.shared = self.checked(self.space.config(next(self.space.grid())))
        self.points = (
            self.space.grid() if self.is_grid else self.space.draws(random.Random(self.shared.seed))
        )
        # The trials that are known beforehand: all of them, unless more are drawn on the way.
        self.open_ended = sweep.strategy == "tpe" or not (self.is_grid or self.limit)
        self.trials = [] if self.open_ended else list(itertools.islice(self.fresh(), self.limit))
        if not self.is_grid:
            for point in self.space.samples():
                self.space.config(point)
        warn_of_idle_keys(self.space.idle or {})

    def fresh(self) -> Iterator[Trial]:
        """The next trials of the grid, or of the seeded random sequence."""
        return filter(None, map(self.space.trial, self.points))

    @property
    def keys(self) -> list[str]:
        return [str(key) for key in self.space.kinds]


def load_plan(source: Source, overrides: Sequence[str] = ()) -> BasePlan:
    return plan_of(load_draft(source, overrides))


def plan_of(draft: Draft) -> BasePlan:
    match draft.tree.get("sweep"):
        case None:
            raise InputError(
                f"{draft.origin}: there is no sweep section. Add one, such as "
                "`sweep: {space: {model.C: [1, 10, 100]}}`, or use `nnlab train`."
            )
        case {"strategy": "auto"}:
            from nnlab.tuning.auto.plan import AutoPlan

            return AutoPlan(draft)
    return Plan(draft)


def saved_plan(folder: Path) -> tuple[BasePlan, str | None]:
    """The plan of a sweep that was begun and, from format 2 on, its data's fingerprint."""
    path = folder / PLAN_FILE
    try:
        saved = json.loads(path.read_bytes())
        check_format(saved.get("format", 1), path)
        draft = Draft(load_draft(dict(saved["config"])).tree, str(path), saved["retyped"])
        return plan_of(draft), saved["data"] if "format" in saved else None
    except FileNotFoundError:
        problem = f"{folder} has no {PLAN_FILE}: it is not a sweep, or stopped before any trial."
    except ValueError, KeyError, TypeError, AttributeError:
        problem = f"{path} is damaged."
    raise InputError(f"{problem} Start again with `nnlab sweep CONFIG`.")


def _as_list(value: object) -> object:
    """Values that were given from Python, such as a range or NumPy's numbers."""
    return list(value) if isinstance(value, range) else getattr(value, "tolist", value.__str__)()
