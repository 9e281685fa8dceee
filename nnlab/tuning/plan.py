"""What a sweep is to try, checked before any work, and kept on disk for resuming."""

import itertools
import json
import random
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from nnlab.config.checking import validated
from nnlab.config.dumping import plain
from nnlab.config.loading import Draft, Source, load_draft, warn_of_idle_keys
from nnlab.config.sweep import Sweep
from nnlab.config.yaml_text import mistake
from nnlab.core.errors import InputError
from nnlab.storage.folder import FORMAT, PLAN_FILE, check_format
from nnlab.tuning.space import SearchSpace, Trial

DEFAULT_TRIALS = 20


class Plan:
    def __init__(self, draft: Draft) -> None:
        if draft.tree.get("sweep") is None:
            raise InputError(
                f"{draft.origin}: there is no sweep section. Add one, such as "
                "`sweep: {space: {model.C: [1, 10, 100]}}`, or use `nnlab train`."
            )
        self.draft = draft
        self.settings = sweep = validated(Sweep, draft.tree, draft.origin, "sweep")
        if sweep.strategy == "tpe" and not find_spec("optuna"):
            raise InputError(f"{draft.origin}: tpe needs Optuna. Run: pip install optuna")
        self.is_grid = sweep.strategy == "grid" or (
            sweep.strategy == "halving" and not sweep.trials
        )
        self.space = SearchSpace(draft, sweep.space, discrete=self.is_grid)
        self.limit = sweep.trials or (None if self.is_grid or sweep.time else DEFAULT_TRIALS)

        # The data, validation, seed and memory of any trial are those of all.
        self.shared = self.space.config(next(self.space.grid()))
        if self.shared.validation is None:
            where = next(key for key in draft.tree if key == "validation")
            raise mistake(where, "a sweep chooses by validation. Use a holdout or folds.")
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

    def to_json(self, fingerprint: str) -> str:
        tree = self.draft.tree | {"data": plain(self.shared.data)}  # which leaves out any arrays
        saved = {"config": tree, "retyped": self.draft.retyped, "data": fingerprint}
        return json.dumps({"format": FORMAT} | saved, indent=2, default=_as_list)


def load_plan(source: Source, overrides: Sequence[str] = ()) -> Plan:
    return Plan(load_draft(source, overrides))


def saved_plan(folder: Path) -> tuple[Plan, str | None]:
    """The plan of a sweep that was begun and, from format 2 on, its data's fingerprint."""
    path = folder / PLAN_FILE
    try:
        saved = json.loads(path.read_bytes())
        check_format(saved.get("format", 1), path)
        draft = Draft(load_draft(dict(saved["config"])).tree, str(path), saved["retyped"])
        return Plan(draft), saved["data"] if "format" in saved else None
    except FileNotFoundError:
        problem = f"{folder} has no {PLAN_FILE}: it is not a sweep, or stopped before any trial."
    except (ValueError, KeyError, TypeError, AttributeError):
        problem = f"{path} is damaged."
    raise InputError(f"{problem} Start again with `nnlab sweep CONFIG`.")


def _as_list(value: object) -> object:
    """Values that were given from Python, such as a range or NumPy's numbers."""
    return list(value) if isinstance(value, range) else getattr(value, "tolist", value.__str__)()
