"""A first config for a data set, with a sweep whose ranges suit it."""

import re
from typing import Any

import numpy as np

from nnlab.config.dumping import inline
from nnlab.core.dataset import Dataset
from nnlab.core.errors import InputError
from nnlab.scores.baseline import is_lopsided, learn_baseline
from nnlab.tuning.auto.plan import most_folds
from nnlab.tuning.auto.portfolio import kind_of, suggested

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
    "logistic": """\
  ridge: 1  # larger shrinks the weights""",
    "kernel_ridge": """\
  kernel: exponential  # or rbf, laplacian, polynomial, linear
  ridge: 0.01  # larger is smoother
  column_weights: none  # diagonal learns how much each column counts""",
}
SPACES = {
    "svm": """\
    - model.kernel: [rbf]
      model.gamma: {log: GAMMAS, steps: 5}
      model.C: {log: [0.1, 1000], steps: 5}
    - model.kernel: [exponential, laplacian]
      model.gamma: [median]  # suits the kernel to the distances between rows
      model.C: [1, 10, 100, 1000]
    - model.kernel: [polynomial]
      model.gamma: [scale]  # at its default of 1, C hardly matters
      model.degree: [2, 3]
      model.C: [0.01, 0.1, 1, 10]
    - model.kernel: [linear]
      model.C: LINEAR_COSTS
    - features: STEPS
      model.gamma: [median]
      model.C: [1, 10, 100]""",
    "kernel_ridge": """\
    - features: STEPS
      model.ridge: {log: [0.001, 1], steps: 4}
    - model.kernel: [exponential, rbf]
      model.column_weights: [none, diagonal]
      model.ridge: {log: [0.001, 1], steps: 4}""",
    "mlp": """\
    - model.optimizer.learning_rate: [0.0003, 0.001, 0.003]
      model.dropout: [0, 0.25, 0.5]
    - features: STEPS
      model.dropout: [0.25]""",
    "cnn": """\
    - model.optimizer.learning_rate: [0.2, 0.5, 1]
    - augment: AUGMENT
      model.optimizer: [muon]""",
    "linear": """\
    - model.ridge: {log: [0.001, 1000], steps: 7}
    - features: STEPS
      model.ridge: {log: [0.1, 1000], steps: 5}""",
}
SPACES["logistic"] = SPACES["linear"]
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
  space:  # each entry is a grid of its own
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
    if model == "logistic" and not classes:
        raise InputError(f"{dataset.name} is a regression, so choose --model linear, not logistic.")
    inputs = f"{layout.width:,} columns"
    if layout.image:
        inputs = f"{' x '.join(map(str, layout.image))} pixels"
    outputs = f"{classes:,} classes" if classes else "regression"
    lopsided = classes and is_lopsided(learn_baseline(dataset.train.y, classes))
    return TEMPLATE.format(
        summary=f"{len(dataset.train):,} training rows of {inputs}; {outputs}.",
        data="\n".join(f"  {key}: {inline(value)}" for key, value in data.items()),
        validation=inline(_validation(dataset, model)),
        model=model,
        settings=MODELS[model],
        weights=WEIGHTS if lopsided else "",
        space=_space(dataset, model),
    )


def _space(dataset: Dataset, model: str) -> str:
    """Its feature steps and augmentation are those that `auto` would take."""
    gamma, kind = _usual_gamma(dataset), kind_of(dataset)
    values = {
        "GAMMAS": [float(f"{gamma * factor:.1g}") for factor in (0.05, 5)],
        "LINEAR_COSTS": [float(f"{gamma * factor:.1g}") for factor in (0.1, 1, 10)],
        "STEPS": [suggested(kind, "svm", "features")],
        "AUGMENT": [suggested(kind, "cnn", "augment")] if dataset.layout.image else None,
    }
    return re.sub("|".join(values), lambda name: inline(values[name[0]]), SPACES[model])


def _validation(dataset: Dataset, model: str) -> Any:
    """Folds where they are cheap and a holdout would be noisy."""
    rows = len(dataset.train)
    folds = 5 if rows <= 1000 else 3 if rows <= 10_000 and model not in ("mlp", "cnn") else 0
    rarest = np.bincount(dataset.train.y).min() if dataset.layout.classes else rows
    folds = min(folds, int(rarest), most_folds(dataset.train))
    return {"folds": folds} if folds >= 2 and model != "cnn" else {"holdout": 0.2}


def _usual_gamma(dataset: Dataset) -> float:
    """Roughly what `gamma: scale` comes to: tables are standardised, images taken to [0, 1]."""
    variance = 1.0
    if dataset.layout.image:
        pixels = dataset.train.x[:1000].astype(float)
        variance = np.nanvar(pixels) / ((np.nanmax(pixels) - np.nanmin(pixels)) or 1) ** 2
    return 1 / (dataset.layout.width * (variance or 1))
