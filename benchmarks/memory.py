"""Peak memory should stay within 10% of `memory`, even of the least that nnlab accepts."""

import json
import math
import random
import re
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.commands import nnlab_command
from benchmarks.harness import options, selected

SMALLEST = 500  # megabytes; under about this, Python itself is too large a part
MODELS = {
    "svm": ({}, {"model.C": [1, 3, 10, 30]}),
    "linear": ({}, {"model.ridge": [0, 1, 100]}),
    "logistic": ({}, {"model.ridge": [1, 100]}),
    "kernel_ridge": ({}, {"model.ridge": [0.01, 1]}),
    "mlp": ({"epochs": 2}, {"model.dropout": [0, 0.1, 0.2]}),
    "cnn": ({"epochs": 1}, {"model.dropout": [0, 0.1]}),
}
PREDICT = ["predict", "latest", "data.npz", "--probabilities", "--out", "new.csv"]
MOST_ROWS = {"svm": 20_000, "kernel_ridge": 12_000, "cnn": 6000}


def cases():
    yield "svm", 6000, 20, 300
    for model in sorted(MODELS.keys() - {"cnn"}, reverse=True):
        yield model, 6000, 20, 1000
    for model in ("linear", "logistic", "mlp"):  # these need much only for much data
        yield model, 50_000, 20, 250
        yield model, 50_000, 1000, 3
    yield "linear", 2000, 4000, 3
    draws = random.Random(0)
    for model in [*MODELS] * (1 if options.smoke else 3):
        rows = between(draws, 4000, MOST_ROWS.get(model, 200_000))
        columns = between(draws, 10, min(2000, 2e7 / rows))
        if model == "cnn":  # a square image
            columns = between(draws, 8, 24) ** 2
        yield model, rows, columns, between(draws, 2, min(500, 5e6 / rows))


def between(draws, low, high):
    return round(math.exp(draws.uniform(math.log(low), math.log(high))))


def run():
    yield "| Model | Rows × columns, classes | Train | Sweep | Predict |\n" + "| --- " * 5 + "|"
    for model, rows, columns, classes in cases():
        if selected(name := f"{model} | {rows:,} × {columns:,}, {classes:,}"):
            with tempfile.TemporaryDirectory() as folder:
                write_case(Path(folder), model, rows, columns, classes)
                train, budget = tightest("train", folder)
                sweep = cell(*tightest("sweep", folder))
                predict = measured(folder, *PREDICT)
            yield f"| {name} | {cell(train, budget)} | {sweep} | {cell(predict, budget)} |"


def write_case(folder, model, rows, columns, classes):
    generator, y = np.random.default_rng(0), np.arange(rows) % classes
    centres = generator.normal(size=(classes, columns)) * 5 / math.sqrt(columns)
    x = (centres[y] + generator.normal(size=(rows, columns))).astype(np.float32)
    np.savez(folder / "data.npz", x=x, y=y)
    settings, space = MODELS[model]
    config = {
        "data": {"path": "data.npz", "task": "classification"},
        "validation": {"holdout": 0.2},
    }
    if model == "cnn":
        config["data"]["image"] = [1, math.isqrt(columns), math.isqrt(columns)]
    config |= {"model": {"type": model, **settings}, "sweep": {"space": space}}
    (folder / "config.yaml").write_text(json.dumps(config))


def tightest(command, folder):
    """The peak under the least budget that is accepted, and that budget."""
    budget = SMALLEST
    while True:
        try:
            return measured(folder, command, "config.yaml", "--set", f"memory={budget}MB"), budget
        except RuntimeError as refusal:
            if not (need := re.search(r"needs about ([\d.]+) (.)B", str(refusal))):
                raise
            budget = max(math.ceil(float(need[1]) * (1000 if need[2] == "G" else 1)), budget + 20)


def measured(folder, *arguments):
    """The compiler's own memory is not counted: a run that had to compile is made again."""
    while (finished := nnlab_command(*arguments, cwd=folder, workers_too=True)).compiled:
        pass
    return finished.megabytes


def cell(peak, budget):
    return f"{peak:.0f} of {budget} MB" + " (over)" * (peak > 1.1 * budget)
