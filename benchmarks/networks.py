"""Training networks on 4,000 images, beside PyTorch and scikit-learn.

Each lap builds a network, trains it for a few epochs and predicts 1,000 images.
"""

from benchmarks import internals, peers
from benchmarks.cells import fit_and_predict
from benchmarks.harness import race
from benchmarks.inputs import images

DROPOUT = {"dropout": {"input": 0.2, "hidden": 0.5}}
SHAPES = [
    ("mnist.small", [100, 100, 100], "momentum", 32, {}),
    ("mnist.small", [256, 128], "adam", 128, {}),
    ("mnist.small", [800, 800], "momentum", 100, {}),
    ("mnist.small", [800, 800], "momentum", 100, DROPOUT),
    ("cifar10-small", [512, 256], "adam", 128, {}),
    ("cifar10-small", [512, 256], "adam", 128, DROPOUT),
]
CNNS = [
    ([16, 32, 64], "relu", 2),
    ([32, 64, 128], "relu", 2),
    ([32, 64, 128], "gelu", 2),
    ([64, 128, 256], "relu", 1),
]
AUGMENTATIONS = {"shift": 3, "flip": True, "rotate": 10, "zoom": 0.1, "elastic": 1, "cutout": 8}


def run():
    for shape in SHAPES:
        yield mlp(*shape)
    yield from cnns("CIFAR-10", images("cifar10-small"))
    yield augmentations()
    x, y, x_test, y_test = images("fashion-mnist", 4000)
    yield from cnns("Fashion-MNIST", (x, y, x_test[:1000], y_test[:1000]))


def mlp(name, hidden, optimizer, batch_size, dropout):
    data = images(name)
    model = {"type": "mlp", "hidden": hidden, "optimizer": optimizer, "batch_size": batch_size}
    layers = "-".join(map(str, (data[0].shape[1], *hidden, 10)))
    title = f"MLP {layers}, batch {batch_size}, {optimizer}" + ", dropout" * bool(dropout)
    return fit_and_predict(title, model | {"epochs": 8} | dropout, data, target=2)


def cnns(name, data):
    for channels, activation, epochs in CNNS:
        model = peers.CNN | {"epochs": epochs, "channels": channels, "activation": activation}
        title = f"CNN {'-'.join(map(str, channels))}, {activation}, {name}"
        yield fit_and_predict(title, model, data, target=1.5)


def augmentations():
    pixels, y, _, _ = images("cifar10-small")
    pixels = pixels.reshape(-1, 3, 32, 32)

    def epoch(pixels, y):
        internals.fit_model(peers.CNN | {"epochs": 1}, peers.scaling("nnlab", pixels)(pixels), y)

    return race(
        "All augmentations at once, CIFAR-10",
        lambda pixels, y: internals.augment(AUGMENTATIONS, pixels.reshape(-1, 100, 3, 32, 32)),
        {"an epoch of nnlab's CNN": epoch},
        target=10,
        given=(pixels, y),
        warm_up=(pixels[:200], y[:200]),
        patience=1000,
    )
