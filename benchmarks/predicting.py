"""Predicting MNIST's 10,000 test images from raw pixels, with models trained on 4,000."""

from functools import cache, partial
from tempfile import TemporaryDirectory

import nnlab
from benchmarks import internals, peers
from benchmarks.harness import race
from benchmarks.inputs import few, images

MODELS = {
    "SVM": {"type": "svm", "C": 10},
    "MLP": {
        "type": "mlp",
        "hidden": [256, 128],
        "optimizer": "adam",
        "batch_size": 64,
        "epochs": 10,
    },
}


def run():
    data = images("mnist", 4000)
    for model, target in ("SVM", 2), ("MLP", 1):
        rivals = peers.candidates(MODELS[model], data[0].shape)
        yield race(
            f"Predict 10,000 images, {model}",
            partial(lap, "nnlab", model),
            {peer: partial(lap, peer, model) for peer in rivals},
            target=target,
            repeats=9,
            given=data[2:],
            warm_up=few(data[2:]),
        )


def lap(side: str, model: str, x, y) -> float:
    return peers.score(trained(side, model)(x), y)


@cache
def trained(side: str, model: str):
    """`predict`, of a model in memory. The warm-up trains it."""
    x, y, _, _ = images("mnist", 4000)
    if side != "nnlab":
        scale = peers.scaling(side, x)
        predict = peers.fit(side, MODELS[model], scale(x), y)
        return lambda rows: predict(scale(rows))
    config = {
        "data": {"x": x, "y": y, "test": "none"},
        "validation": "none",
        "model": MODELS[model],
    }
    with TemporaryDirectory() as out:
        run = nnlab.train(config | internals.no_calibration(), out)
        run.predict(x[:1])  # reads the model, while its folder exists
    return run.predict
