"""A first config for a data set, with a sweep whose ranges suit it."""

from typing import Any

import numpy as np

from nnlab.config.dumping import inline
from nnlab.core.dataset import Dataset
from nnlab.core.errors import InputError
from nnlab.scores.baseline import is_lopsided, learn_baseline

MODELS = {
    "svm": """\
  kernel: rbf  # or linear, polynomial, exponential, laplacian
  C: 10  # larger fits the training rows more closely
  gamma: scale  # larger makes each row's influence more local""",
    "mlp": """\
  hidden: [256, 128]  # units in each hidden layer
  dropout: 0.0  # the share of hidden units silenced at each step
  optimizer: {type: adam, learning_rate: 0.001}
  epochs: 40""",
    "cnn": """\
  channels: [32, 64, 128]  # in each block of convolutions
  epochs: 15""",
    "linear": """\
  ridge: 0  # larger shrinks the weights""",
}
SPACES = {
    "svm": """\
    model.C: {log: [0.1, 1000], steps: 5}
    model.gamma: {log: GAMMAS, steps: 5}""",
    "mlp": """\
    model.optimizer.learning_rate: [0.0003, 0.001, 0.003]
    model.dropout: [0, 0.25, 0.5]""",
    "cnn": """\
    model.optimizer.learning_rate: [0.2, 0.5, 1]""",
    "linear": """\
    model.ridge: {log: [0.001, 1000], steps: 7}""",
}
WEIGHTS = "\n  class_weight: balanced  # most rows are of one class; this makes the others count"
TEMPLATE = """\
# {summary}
# `nnlab train` runs this config as it stands; `nnlab sweep` searches the space at its end.
data:
{data}
validation: {validation}  # training rows held out to judge settings
model:
  type: {model}
{settings}{weights}
sweep:
  strategy: grid  # or random, tpe, halving
  space:
{space}
"""


def starter_config(dataset: Dataset, data: dict[str, Any], model: str) -> str:
    """The config's text. `data` is its data section."""
    layout, classes = dataset.layout, len(dataset.layout.classes)
    if model == "cnn" and not layout.image:
        raise InputError(
            f"A cnn needs images, and {dataset.name} is a table. Choose another --model, or "
            'give the shape, as in --set "data.image=[1, 28, 28]".'
        )
    inputs = f"{layout.width:,} columns"
    if layout.image:
        inputs = f"{' x '.join(map(str, layout.image))} pixels"
    outputs = f"{classes:,} classes" if classes else "regression"
    lopsided = classes and is_lopsided(learn_baseline(dataset.train.y, classes))
    gamma = _usual_gamma(dataset)
    gammas = inline([float(f"{gamma * factor:.1g}") for factor in (0.05, 5)])
    return TEMPLATE.format(
        summary=f"{len(dataset.train):,} training rows of {inputs}; {outputs}.",
        data="\n".join(f"  {key}: {inline(value)}" for key, value in data.items()),
        validation=inline(_validation(dataset, model)),
        model=model,
        settings=MODELS[model],
        weights=WEIGHTS if lopsided else "",
        space=SPACES[model].replace("GAMMAS", gammas),
    )


def _validation(dataset: Dataset, model: str) -> Any:
    """Folds where they are cheap and a holdout would be noisy."""
    rows = len(dataset.train)
    folds = 5 if rows <= 1000 else 3 if rows <= 10_000 and model in ("svm", "linear") else 0
    rarest = np.bincount(dataset.train.y).min() if dataset.layout.classes else rows
    folds = min(folds, int(rarest))
    for ties in (dataset.train.groups, dataset.train.times):
        folds = folds if ties is None else min(folds, len(np.unique(ties)) - 1)
    return {"folds": folds} if folds >= 2 and model != "cnn" else {"holdout": 0.2}


def _usual_gamma(dataset: Dataset) -> float:
    """Roughly what `gamma: scale` comes to: tables are standardised, images taken to [0, 1]."""
    variance = 1.0
    if dataset.layout.image:
        pixels = dataset.train.x[:1000].astype(float)
        variance = np.nanvar(pixels) / ((np.nanmax(pixels) - np.nanmin(pixels)) or 1) ** 2
    return 1 / (dataset.layout.width * (variance or 1))
