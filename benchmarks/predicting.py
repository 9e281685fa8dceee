"""Predicting MNIST's 10,000 test images from raw pixels, with models trained on 4,000."""

from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryDirectory

import numpy as np

import nnlab
from benchmarks.harness import Result, arrays, race

HIDDEN = [256, 128]


def run(rows: int = 4000, images: int = 10_000) -> Iterator[Result]:
    x, y, x_test, y_test = arrays("mnist", rows)
    x_test, y_test = x_test[:images], y_test[:images]

    def scored(predict):
        return lambda: float(np.mean(predict(x_test) == y_test))

    with TemporaryDirectory() as out:
        np.savez(data := f"{out}/train.npz", x=x, y=y)
        config = {"data": {"path": data, "test": None}, "validation": None}
        for model, peers, target in (
            ({"type": "svm", "C": 10}, svm_peers, 2),
            ({"type": "mlp", "hidden": HIDDEN, "epochs": 10}, mlp_peers, 1),
        ):
            yield race(
                f"Predict {images:,} images, {model['type'].upper()}",
                scored(nnlab.train(config | {"model": model}, out).predict),
                {name: scored(predict) for name, predict in peers(x, y).items()},
                target=target,
            )


def svm_peers(x, y):
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    x = scaled(x)
    gamma = float(1 / (x.shape[1] * x.var()))
    precomputed = SVC(C=10, kernel="precomputed").fit(rbf_kernel(x, gamma=gamma), y)
    plain = SVC(C=10, gamma=gamma).fit(x, y)
    peers = {
        "scikit-learn": lambda new: plain.predict(scaled(new)),
        "precomputed": lambda new: precomputed.predict(rbf_kernel(scaled(new), x, gamma=gamma)),
    }
    with suppress(ImportError):  # it exists for x86-64 only
        from sklearnex.svm import SVC as IntelSVC

        intel = IntelSVC(C=10, gamma=gamma).fit(x, y)
        peers["intelex"] = lambda new: intel.predict(scaled(new))
    return peers


def mlp_peers(x, y):
    import torch
    from torch import nn

    torch.manual_seed(0)
    first, second = HIDDEN
    network = nn.Sequential(
        nn.Linear(784, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU(), nn.Linear(second, 10)
    )
    optimizer = torch.optim.Adam(network.parameters())
    inputs, labels = torch.from_numpy(scaled(x)), torch.from_numpy(y).long()
    for _ in range(10):
        for batch in torch.randperm(len(x)).split(64):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), labels[batch]).backward()
            optimizer.step()

    @torch.inference_mode()
    def predict(new):
        # In pieces that fit the cache, which is faster than all at once.
        pieces = torch.from_numpy(new).split(1000)
        return torch.cat([network(piece.float().div_(255)).argmax(1) for piece in pieces]).numpy()

    return {"PyTorch": predict}


def scaled(pixels):
    return pixels * np.float32(1 / 255)
