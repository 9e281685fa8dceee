"""A run made of kept models: a blend of them, or one by itself."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnlab.compute.threads import using_threads
from nnlab.config.naming import described
from nnlab.config.recipe import Blend
from nnlab.config.schema import Config
from nnlab.core.arrays import Array
from nnlab.core.dataset import Dataset, Layout
from nnlab.core.progress import Progress
from nnlab.experiment.blend import blended, mean_of
from nnlab.experiment.calibrating import threshold_of
from nnlab.experiment.importance import column_importance
from nnlab.experiment.keeping import Kept, validate_and_keep
from nnlab.experiment.predictor import Predictor
from nnlab.experiment.record import RunRecord, Validated
from nnlab.experiment.testing import tested
from nnlab.experiment.workbench import TrainingSet, Workbench
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.scored import Scored


def train_blend(
    config: Config, dataset: Dataset, bench: Workbench, progress: Progress
) -> RunRecord:
    assert isinstance(config.model, Blend)
    began, members, kept = time.perf_counter(), config.model.members, []
    for number, member in enumerate(members, 1):
        of_member = _under(f"member {number} of {len(members)}", progress)
        [outcome] = validate_and_keep(bench, [config.of_member(member)], of_member)
        kept.append(outcome.kept)
    seconds = time.perf_counter() - began
    record = record_of(config, dataset, bench.training, kept)
    importance = importance_of(config, bench.training, kept, max(seconds / 5, 0.5))
    return replace(
        record, seconds={"fit": seconds} | record.seconds, extra=record.extra | importance
    )


def _under(heading: str, progress: Progress) -> Progress:
    def report(stage: str, done: int, total: int, detail: str = "") -> None:
        progress(f"{heading}, {stage}", done, total, detail)

    return report


def record_of(
    config: Config,
    dataset: Dataset,
    training: TrainingSet,
    kept: Sequence[Kept],
    validated: Scored | None = None,
) -> RunRecord:
    """`kept` goes with the config's members. `validated` replaces its own held-out predictions."""
    pool, first = training.pool(), kept[0]
    predictor, held_out, extra = first.predictors[0], first.held_out, {}
    facts, history = first.facts, list(first.history)
    if isinstance(config.model, Blend):
        predictor = _blend(config, training.layout, [each.predictors for each in kept])
        outputs = mean_of((each.expected() for each in kept), _weights(config))
        held_out = predictor.model.answers(outputs)
        facts, history, extra = {"members": len(kept)}, [], _listing(config, training, kept)
    rule = pool.rule(held_out, threshold_of(config, training.layout), config.log_target)
    predictor = replace(predictor, rule=rule)
    with using_threads():
        record = tested(
            config,
            dataset,
            predictor,
            train=lambda: predictor.scored(training.rows.take(train_sample(training))),
            validation=Validated(pool, validated or pool.scored(held_out, rule)),
            facts=facts,
            history=history,
            notes=list(dict.fromkeys(note for each in kept for note in each.notes)),
            refitted=first.refitted is not None,
        )
    earlier = list(first.validation_history) if history else []
    return replace(record, extra=record.extra | extra, validation_history=earlier)


def train_sample(training: TrainingSet) -> Array:
    """The rows of the training scores. Predicting all of them could take as long as training."""
    train, most = training.splits[-1].train, 200 if training.layout.image else 1000
    return np.sort(np.random.default_rng(0).permutation(train)[:most])


def importance_of(
    config: Config, training: TrainingSet, kept: Sequence[Kept], seconds: float
) -> dict[str, Any]:
    """For the report. The latest split comes first, as by time it has the most to learn from."""
    if training.layout.image:
        return {}
    splits = []
    for number, split in enumerate(training.splits):
        predictor = _blend(config, training.layout, [[each.by_split[number]] for each in kept])
        splits.append((predictor, training.rows.take(split.held_out)))
    importance = column_importance(splits[::-1], training.layout, seconds)
    return {"importance": importance} if importance else {}


def _weights(config: Config) -> list[float]:
    model = config.model
    weights = [member.weight for member in model.members] if isinstance(model, Blend) else [1.0]
    return [weight / sum(weights) for weight in weights]


def _blend(config: Config, layout: Layout, members: Sequence[Sequence[Predictor]]) -> Predictor:
    return blended(layout, list(zip(_weights(config), members, strict=True)))


def _listing(config: Config, training: TrainingSet, kept: Sequence[Kept]) -> dict[str, Any]:
    assert isinstance(config.model, Blend)
    pool, metric = training.pool(), "log_loss" if training.layout.classes else "rmse"
    names = list(map(described, config.model.members))
    listed = zip(config.model.members, names, _weights(config), kept, strict=True)
    members = [
        {
            "name": name + f", member {number}" * (names.count(name) > 1),
            "family": member.model.type,
            "weight": weight,
            "validation": FORMULAS[metric](pool.scored(each.held_out, each.by_split[0].rule)),
        }
        for number, (member, name, weight, each) in enumerate(listed, 1)
    ]
    return {"blend": sorted(members, key=lambda each: -each["weight"]), "blend_metric": metric}
