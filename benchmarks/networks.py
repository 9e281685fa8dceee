"""Training networks on 4,000 images, beside PyTorch and scikit-learn.

Each lap builds a network, trains it for a few epochs and predicts 1,000 images.
"""

import time

import numpy as np

from benchmarks import peers
from benchmarks.harness import Result, arrays, fit, race
from nnlab.config.features import Augment
from nnlab.config.models import Cnn, Mlp
from nnlab.features.augmentation import distort

EPOCHS = 8
SHAPES = [
    ("mnist.small", (100, 100, 100), "momentum", 32, (0, 0)),
    ("mnist.small", (256, 128), "adam", 128, (0, 0)),
    ("mnist.small", (800, 800), "momentum", 100, (0, 0)),
    ("cifar10-small", (512, 256), "adam", 128, (0, 0)),
    ("mnist.small", (800, 800), "momentum", 100, (0.2, 0.5)),
    ("cifar10-small", (512, 256), "adam", 128, (0.2, 0.5)),
]


def run():
    yield from mlps()
    yield from cnn()


def mlps():
    for shape in SHAPES:
        yield mlp(*shape)


def mlp(name, hidden, optimizer, batch_size, dropout):
    x, y, x_test, y_test = arrays(name)
    x, x_test = peers.scaled(x, x_test)
    shared = {"hidden": hidden, "optimizer": optimizer, "batch_size": batch_size, "epochs": EPOCHS}
    settings = Mlp(**shared, dropout={"input": dropout[0], "hidden": dropout[1]})

    def lap(train):
        return lambda: peers.score(train()(x_test), y_test)

    others = {"PyTorch": lap(lambda: peers.torch_mlp(x, y, **shared, dropout=dropout))}
    if not any(dropout):  # scikit-learn has none
        others["scikit-learn"] = lap(lambda: peers.sklearn_mlp(x, y, **shared))
    layers = "-".join(map(str, (x.shape[1], *hidden, 10)))
    title = f"MLP {layers}, batch {batch_size}, {optimizer}" + ", dropout" * any(dropout)
    return race(title, lap(lambda: fit(settings, x, y)), others, target=2, repeats=3)


def cnn(epochs=2):
    pixels, y, x_test, y_test = arrays("cifar10-small")
    (x, x_test), shape = peers.scaled(pixels, x_test), (3, 32, 32)
    settings = Cnn(
        epochs=epochs, batch_size=100, optimizer={"learning_rate": 0.5}, weight_decay=0.005
    )

    def ours():
        predict = fit(settings, x.reshape(-1, *shape), y)
        return peers.score(predict(x_test.reshape(-1, *shape)), y_test)

    def theirs():
        return peers.score(peers.torch_cnn(x, y, shape, 100, epochs)(x_test), y_test)

    result = race("CNN, CIFAR-10", ours, {"PyTorch": theirs}, target=1, repeats=3)
    yield result

    everything = Augment(shift=3, flip=True, rotate=10, zoom=0.1, elastic=1, cutout=8)
    start, random = time.perf_counter(), np.random.default_rng(0)
    for batch in pixels.reshape(-1, 100, *shape):
        distort(everything, batch, random)
    seconds = {"nnlab": time.perf_counter() - start, "epoch": result.seconds["nnlab"] / epochs}
    yield Result("All augmentations at once, against a CNN epoch", seconds, target=10)
