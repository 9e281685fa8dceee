"""The configs that `auto` starts from, and the trials that are made of them."""

import json
import random
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from nnlab.config.keys import resolve
from nnlab.config.loading import Draft, load_draft
from nnlab.config.naming import described
from nnlab.config.schema import Config
from nnlab.config.tidying import tidy
from nnlab.core.dataset import Dataset, Rows
from nnlab.core.errors import InputError
from nnlab.features.scaling import on_black
from nnlab.tuning.space import Trial

FOLDER = Path(__file__).parents[2] / "portfolio"
LARGE_TABLE = 10_000  # rows, from which one holdout is enough and exact kernels are too slow
SKEWED = 1.0  # from this skewness, a target is tried on a log scale too

Changes = dict[str, Any]  # dotted keys with their values


@dataclass(frozen=True, eq=False)
class Template:
    """A config of the portfolio, under the user's settings, with the values worth trying in it."""

    name: str
    draft: Draft
    space: dict[str, list[Any]]
    given: dict[str, Any]  # the user's settings
    start: Changes = field(default_factory=dict)  # of its first trial

    @property
    def place(self) -> str:
        """Files such as 3a-long and 3b-short share theirs, and only one of them is run."""
        return numbered[1] if (numbered := re.match(r"(\d+)[a-z]-", self.name)) else self.name

    def is_fixed(self, key: str) -> bool:
        return _is_set(self.given, key)

    def config(self, changes: Changes) -> Config:
        draft = self.draft
        for key, value in changes.items():
            draft = draft.set(key, tidy(value, resolve(key)[1]))
        return draft.check()[0]

    def path(self, changes: Changes) -> list[Changes]:
        """With each value of the key whose fits build on each other, and so come cheap."""
        model = self.config(changes).model
        key = f"model.{model.path_key}"
        values = [] if model.epoch_count() else self.space.get(key, [])
        return [changes | {key: value} for value in values] or [changes]

    def neighbour(self, changes: Changes, rng: random.Random) -> Changes:
        """One or two settings drawn afresh."""
        path_key = f"model.{self.config(changes).model.path_key}"
        keys = [key for key in self.space if key != path_key]
        drawn = rng.sample(keys, min(rng.choice([1, 2]), len(keys)))
        return changes | {key: rng.choice(self.space[key]) for key in drawn}


@dataclass(frozen=True, eq=False)
class AutoTrial(Trial):
    template: Template
    changes: Changes
    probe: bool  # a brief one, to learn how long the real one will take

    @classmethod
    def of(cls, number: int, template: Template, changes: Changes, probe: bool) -> AutoTrial:
        config = template.config(changes)
        return cls(number, {"member": described(config)}, config, template, changes, probe)

    @property
    def name(self) -> str:
        return json.dumps([self.template.name, self.changes, self.probe])


def kind_of(dataset: Dataset) -> str:
    """The folder of the portfolio that suits it, without outside data."""
    if dataset.layout.image:
        return "drawings" if on_black(dataset.train.x) else "photographs"
    return "large-tables" if len(dataset.train) > LARGE_TABLE else "tables"


def portfolio(kind: str, given: Draft, task: str) -> list[Template]:
    """The numbered configs, in order. The others serve when the user asks for their family."""
    wanted = given.tree.get("model", {}).get("type")
    templates, families = [], set()
    for path in sorted((FOLDER / kind).glob("*.yaml")):
        tree = load_draft(path).tree
        if tree.get("data", {}).get("task", task) != task:
            continue
        families.add(family := tree["model"]["type"])
        if family == wanted or (not wanted and path.name[0].isdigit()):
            templates.append(_template(path.stem, tree, given))
    if not templates:
        raise InputError(
            f"auto has no {wanted} for {task} of {kind.replace('-', ' ')}. "
            f"Set model.type to one of {', '.join(sorted(families))}, or leave it out."
        )
    return templates


def with_log_targets(templates: list[Template], rows: Rows) -> list[Template]:
    """For targets with a long upper tail, such as prices: each once more, on logarithms."""
    y = rows.y
    if y.ndim == 1 or y.min() < 0 or not np.ptp(y, axis=0).all():
        return templates
    if np.mean(((y - y.mean(axis=0)) / y.std(axis=0)) ** 3) < SKEWED:
        return templates
    return templates + [
        replace(each, name=f"{each.name}, log", draft=each.draft.set("log_target", True))
        for each in templates
        if not each.is_fixed("log_target")
    ]


def suggested(kind: str, family: str, key: str) -> Any:
    """A setting of the family's first config that has it, as a user would type it."""
    trees = (yaml.safe_load(path.read_bytes()) for path in sorted((FOLDER / kind).glob("*.yaml")))
    return next(tree[key] for tree in trees if tree["model"]["type"] == family and key in tree)


def _template(name: str, tree: dict[str, Any], given: Draft) -> Template:
    space = {
        str(key): json.loads(json.dumps(values))
        for key, values in tree.get("sweep", {}).get("space", {}).items()
        if not _is_set(given.tree, key)
    }
    own = {key: value for key, value in tree.items() if key not in ("name", "data", "sweep")}
    draft = Draft(_merged(own, given.tree), given.origin, retyped=True)
    template = Template(name, draft, space, given.tree)
    template.config({})  # a mistake of the user's is told before any work
    return template


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    kept = {key: value for key, value in under.items() if key not in over}
    return kept | {key: _merged(under.get(key), value) for key, value in over.items()}


def _is_set(tree: Any, key: str) -> bool:
    first, _, rest = key.partition(".")
    if not (key and isinstance(tree, dict)):
        return True
    return first in tree and _is_set(tree[first], rest)
