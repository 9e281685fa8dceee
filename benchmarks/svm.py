"""The RBF SVM (C 10, gamma scale) beside LIBSVM, a precomputed kernel, and Intel's oneDAL."""

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import rdata

import nnlab
from benchmarks import peers
from benchmarks.harness import NNLAB, arrays, command, fit, race, real_data
from benchmarks.inputs import curve
from nnlab.config.models import Svm

PEERS = ("scikit-learn", "precomputed", "intelex")
SCRIPT = """
import pickle, sys, numpy as np, rdata
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
data = rdata.read_rda(sys.argv[1])
x, x_test = (np.asarray(data[name]) / 255 for name in ("train.X", "test.X"))
y, y_test = (np.asarray(data[name]) for name in ("train.labels", "test.labels"))
x, x_held, y, y_held = train_test_split(x, y, test_size=0.2, stratify=y, random_state=0)
model = SVC(C=10).fit(x, y)
print(model.score(x, y), model.score(x_held, y_held), model.score(x_test, y_test))
with open(sys.argv[2], "wb") as file:
    pickle.dump(model, file)
"""


def run():
    # Plain LIBSVM takes half a minute on CIFAR-10, and is the slowest there by far.
    for name, sides in [("mnist.small", PEERS), ("cifar10-small", PEERS[1:])]:
        yield fit_and_predict(f"SVM fit and predict, {name}", arrays(name), sides, target=3)
        yield whole_call(name, sides)
    x, y, x_test, y_test = curve(10_000, 10)
    data = x, (y - y.mean()) / y.std(), x_test, (y_test - y.mean()) / y.std()
    yield fit_and_predict("SVM regression, 10,000 rows", data, PEERS, target=2, repeats=1)
    yield whole_command()


def full_mnist():
    name = "SVM fit and predict, all of MNIST"
    yield fit_and_predict(name, arrays("mnist"), ["intelex"], target=3, repeats=1, warm=False)


def fit_and_predict(name, data, sides, **options):
    x, y, x_test, y_test = data
    x, x_test = peers.scaled(x, x_test)
    fit(Svm(), x[:4000], y[:4000])(x_test)  # loads the compiled code

    def theirs(peer):
        return peers.score(peers.svm(peer, x, y)[1](x_test), y_test)

    def ours():
        return peers.score(fit(Svm(), x, y)(x_test), y_test)

    return race(name, ours, {peer: partial(theirs, peer) for peer in sides}, **options)


def whole_call(name, sides):
    """Both sides read the R file, fit, test and save. Only nnlab scores the training rows too."""
    path = real_data(name)
    config = {"data": str(path), "validation": "none", "model": {"type": "svm"}}

    def theirs(peer):
        data = rdata.read_rda(path)
        x, x_test = (np.asarray(data[f"{p}.X"], "f", "C") / 255 for p in ("train", "test"))
        model, predict = peers.svm(peer, x, np.asarray(data["train.labels"], int))
        with Path(out, "model.pickle").open("wb") as file:
            pickle.dump((model, x if peer == "precomputed" else None), file)
        return peers.score(predict(x_test), np.asarray(data["test.labels"], int))

    with tempfile.TemporaryDirectory() as out:
        return race(
            f"nnlab.train, {name}",
            lambda: nnlab.train(config, out=out).report["test"]["accuracy"],
            {peer: partial(theirs, peer) for peer in sides},
            target=2,
            repeats=3,
        )


def whole_command():
    with tempfile.TemporaryDirectory() as out:
        config, data = Path(out, "svm.yaml"), real_data("mnist.small")
        config.write_text("data: mnist.small\nmodel: {type: svm}\n")
        return race(
            "nnlab train as a command, mnist.small",
            lambda: command(NNLAB, "train", config, "--out", out),
            {"script": lambda: command(sys.executable, "-c", SCRIPT, data, Path(out, "model"))},
            target=2,
            repeats=3,
        )
