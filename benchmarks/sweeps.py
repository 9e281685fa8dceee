"""Grid searches on the same folds. Both sides then refit the winner, test it and save it."""

from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import yaml

import nnlab
from benchmarks.cells import whole_job
from benchmarks.harness import ROOT, race
from benchmarks.inputs import INPUTS, curve, images, plane

SVM, THREE_FOLDS = {"type": "svm"}, {"validation": {"folds": 3}}
MLP = {"type": "mlp", "optimizer": "adam", "epochs": 20, "batch_size": 128}
MLP_SPACE = {
    "hidden": [[128], [256, 128]],
    "optimizer.learning_rate": [0.0003, 0.001, 0.003],
    "dropout": [0.0, 0.2],
}


def run():
    yield from image_grid("mnist.small", 0.005, targets={"Python": 15, "command": 2})
    yield from table_grid("overlapping classes", INPUTS["overlap"], 20)
    yield from table_grid("regression", partial(curve, 5000, 10), 10)
    yield from grid(
        "20 ridge values × 5 folds, 20,000 × 200",
        partial(plane, 20_000, 200),
        {"type": "linear"},
        {"ridge": np.logspace(-2, 5, 20).tolist()},
        {"validation": {"folds": 5}, "scale": "none"},  # so that all solve the same problems
        {"Python": 2},
    )
    holdout, mnist = {"validation": {"holdout": 0.2}}, partial(images, "mnist.small")
    yield from grid("12 MLPs, mnist.small", mnist, MLP, MLP_SPACE, holdout, {"Python": 2.5})
    yield halving()
    yield from image_grid("cifar10-small", 0.00125, targets={"Python": 15})


def grid(name, make_data, model, space, extra, targets):
    return whole_job(name, "sweep", make_data, model, targets=targets, space=space, extra=extra)


def image_grid(name: str, least_gamma: float, targets: dict):
    """5 C x 5 gamma, as in configs/sweeps."""
    space = {"C": [0.1, 1, 10, 100, 1000], "gamma": [least_gamma * 2**k for k in range(5)]}
    return grid(f"SVM grid, {name}", partial(images, name), SVM, space, THREE_FOLDS, targets)


def table_grid(name: str, make_data, columns: int):
    """4 C x 3 gamma. nnlab scales each fold by itself; the peers scale once, to share a kernel."""
    space = {"C": [0.3, 1, 3, 10], "gamma": [each / columns for each in (0.25, 1, 4)]}
    title = f"SVM grid, 5,000 rows, {name}"
    return grid(title, make_data, SVM, space, THREE_FOLDS, {"Python": 10})


def halving():
    """The example of 27 networks, by halving and as a full grid. Scores are from validation."""
    x, y, _, _ = images("mnist.small")
    example = yaml.safe_load((ROOT / "configs/sweeps/mnist-mlp.yaml").read_text())

    def sweep(strategy: str, rows: int) -> float:
        data = {"x": x[:rows], "y": y[:rows], "test": "none"}
        config = example | {"data": data, "sweep": example["sweep"] | {"strategy": strategy}}
        with TemporaryDirectory() as out:
            return nnlab.sweep(config, out=out).report["sweep"]["trials"][0]["validation"]

    return race(
        "Halving over 27 MLPs",
        partial(sweep, "halving"),
        {"nnlab's full grid": partial(sweep, "grid")},
        target=3,
        given=(len(x),),
        warm_up=(80,),
    )
