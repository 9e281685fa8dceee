"""One side of one cell of the wide benchmark, as a process: it prints [seconds, test accuracy].

A peer does what the command does: load, scale, fit, test and save. Only nnlab also scores the
training rows and writes a report.
"""

import importlib
import json
import pickle
import sys
import time
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import numpy as np

from benchmarks import peers


class Model(NamedTuple):
    settings: dict
    peers: tuple[str, ...]  # the likely fastest first
    grid: tuple[str, list] = ("", [])


AS_THE_PEER = {"optimizer": {"learning_rate": 0.5}, "weight_decay": 0.005}
SVM_PEERS = ("precomputed", "intelex", "scikit-learn")
MODELS = {
    "svm": Model({"type": "svm", "C": 10}, SVM_PEERS, ("C", [0.1, 1, 10, 100])),
    "linear SVM, C 1000": Model({"type": "svm", "kernel": "linear", "C": 1000}, SVM_PEERS),
    "mlp": Model(
        {"type": "mlp", "hidden": [256, 128], "optimizer": "adam", "batch_size": 128, "epochs": 5},
        ("PyTorch", "scikit-learn"),
        ("hidden", [[64], [256], [256, 128], [512, 256]]),
    ),
    "cnn": Model({"type": "cnn", "batch_size": 100, "epochs": 1} | AS_THE_PEER, ("PyTorch",)),
    "linear": Model(
        {"type": "linear", "ridge": 1}, ("scikit-learn",), ("ridge", [1, 10, 100, 1e3])
    ),
}
IMPORTS = {"PyTorch": ["torch", "torch._dynamo"], "intelex": ["sklearnex.svm"]}
SKLEARN = {"svm": "sklearn.svm", "mlp": "sklearn.neural_network", "linear": "sklearn.linear_model"}


def config(file, model, command):
    data = {"path": str(file), "task": "classification"}
    plain = {"data": data, "model": MODELS[model].settings, "memory": "4GB"}
    key, values = MODELS[model].grid
    extra = {"sweep": {"space": {f"model.{key}": values}}}
    return plain | (extra if command == "sweep" else {"validation": "none"})


def ours(command, file, model, saved):
    import nnlab

    if command in ("predict", "evaluate"):
        run = nnlab.load("latest", results=saved)
        warm_up, work = (lambda: run.evaluate(file),) * 2
    else:
        few = file.with_name("few.npz")
        with np.load(file) as data:
            np.savez(few, **{name: data[name][:700] for name in data})

        def warm_up():  # loads the compiled code
            getattr(nnlab, command)(config(few, model, command), out=saved.with_suffix(".few"))

        def work():
            return getattr(nnlab, command)(config(file, model, command), out=saved).report["test"]

    warm_up()
    start = time.perf_counter()
    accuracy = work()["accuracy"]
    return time.perf_counter() - start, accuracy


def theirs(peer, command, file, model, saved):
    settings, (key, values) = MODELS[model].settings, MODELS[model].grid
    training = command in ("train", "sweep")
    for module in IMPORTS.get(peer, [SKLEARN.get(settings["type"])])[: 1 + training]:
        importlib.import_module(module)
    start, data = time.perf_counter(), np.load(file)
    if training:
        (x, x_test), y = peers.scaled(data["x_train"], data["x_test"]), data["y_train"]
        if command == "sweep":
            cut = len(x) * 4 // 5
            trials = [settings | {key: value} for value in values]
            settings = max(
                trials, key=lambda s: peers.score(fit(peer, s, x[:cut], y[:cut])(x[cut:]), y[cut:])
            )
        predict = fit(peer, settings, x, y)
        saved.write_bytes(cloudpickle.dumps(predict))
    else:
        predict, x_test = pickle.loads(saved.read_bytes()), data["x_test"] / np.float32(255)
    accuracy = peers.score(predict(x_test), data["y_test"])
    return time.perf_counter() - start, accuracy


def fit(peer, settings, x, y):
    settings = dict(settings)
    match settings.pop("type"):
        case "svm":
            return peers.svm(peer, x, y, **settings)[1]
        case "mlp":
            return (peers.torch_mlp if peer == "PyTorch" else peers.sklearn_mlp)(x, y, **settings)
        case "cnn":
            return peers.torch_cnn(x, y, (1, 28, 28), settings["batch_size"], settings["epochs"])
    from sklearn.linear_model import RidgeClassifier

    return RidgeClassifier(settings["ridge"]).fit(x, y).predict


if __name__ == "__main__":
    side, command, path, model = sys.argv[1:]
    cell = command, Path(path), model, Path(path).with_suffix(f".{model}.{side}")
    print(json.dumps(ours(*cell) if side == "nnlab" else theirs(side, *cell)))
