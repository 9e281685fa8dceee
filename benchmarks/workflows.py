"""The wide benchmark's other jobs, from Python: each is several steps of a user's script."""

import importlib
import warnings
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

import nnlab
from benchmarks import convex, peers
from benchmarks.harness import race, selected
from benchmarks.inputs import INPUTS, curve, few, images

SVM = {"type": "svm", "C": 10}
MLP = {"type": "mlp", "hidden": [256, 128], "optimizer": "adam", "batch_size": 128, "epochs": 5}
COSTS = [0.3, 1, 3, 10]


def run():
    overlap = INPUTS["overlap"]()
    svms = peers.candidates(SVM, overlap[0].shape)
    estimators = [peer for peer in svms if peer != peers.PRECOMPUTED]
    yield cell("probabilities, SVM", our_probabilities, their_probabilities, estimators, overlap)
    yield cell("sweep, SVM, grouped folds", our_groups, their_groups, svms, overlap)
    yield cell("train, kernel ridge", our_ridge, their_ridge, [peers.PLAIN], curve(6000, 20))
    yield cell("an estimator in GridSearchCV", partial(grid, "nnlab"), grid, estimators, overlap)
    yield cell("predict, blend", partial(blend, "nnlab"), blend, estimators, INPUTS["tall"]()[2:])
    yield picture_folder()


def cell(name, ours, theirs, rivals, data):
    others = {peer: partial(theirs, peer) for peer in rivals}
    warm_up = few(data, 1000)
    return race(f"{name}, Python", ours, others, target=1.5, given=data, warm_up=warm_up, repeats=3)


def our_score(command, data: dict, metric: str, **config) -> float:
    with TemporaryDirectory() as out:
        return command({"data": data, **config}, out=out).report["test"][metric]


def arrays(x, y, x_test, y_test) -> dict:
    return {"x_train": x, "y_train": y, "x_test": x_test, "y_test": y_test}


def svc(peer: str, **settings):
    module = importlib.import_module("sklearnex.svm" if peer == peers.INTELEX else "sklearn.svm")
    return module.SVC(cache_size=2000, **settings)


def our_probabilities(*data) -> float:
    return our_score(nnlab.train, arrays(*data), "log_loss", model=SVM)


def their_probabilities(peer, *data) -> float:
    """As nnlab does: one fit, calibrated on a fifth of the rows that it did not see."""
    from sklearn.metrics import log_loss

    x, y, x_test, y_test = convex.standardised(data)
    return float(log_loss(y_test, calibrated(svc(peer, C=10), x, y).predict_proba(x_test)))


def calibrated(model, x, y):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator

    held = np.arange(len(y)) % 5 == 0
    with warnings.catch_warnings(action="ignore"):  # that a few epochs do not converge
        frozen = FrozenEstimator(model.fit(x[~held], y[~held]))
    return CalibratedClassifierCV(frozen, ensemble=False, cv=2).fit(x[held], y[held])


def with_subjects(x, first: int = 0) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(subject=first + np.arange(len(x)) // 10)


def our_groups(x, y, x_test, y_test) -> float:
    data = arrays(with_subjects(x), y, with_subjects(x_test, len(x)), y_test) | {"group": "subject"}
    search = {"validation": {"folds": 5}, "sweep": {"space": {"model.C": COSTS}}}
    return our_score(nnlab.sweep, data, "accuracy", model="svm", **search)


def their_groups(peer, *data) -> float:
    from sklearn.model_selection import GroupKFold

    x, y, x_test, y_test = convex.standardised(data)
    splits = list(GroupKFold(5).split(x, groups=with_subjects(x)["subject"]))
    return peers.score(peers.search(peer, SVM, {"C": COSTS}, x, y, splits)(x_test), y_test)


def our_ridge(*data) -> float:
    model = {"type": "kernel_ridge", "kernel": "rbf", "gamma": convex.GAMMA, "ridge": 0.1}
    return our_score(nnlab.train, arrays(*data), "rmse", model=model, validation="none")


def their_ridge(_, *data) -> float:
    *given, y_test = convex.standardised(data)
    return peers.score(convex.their_kernel_ridge("float32", [0.1], *given), y_test)


def grid(side, x, y, x_test, y_test) -> float:
    """In threads, which start no process. intelex has threads of its own instead."""
    from joblib import parallel_config
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    from nnlab.estimators import SVMClassifier

    model = SVMClassifier() if side == "nnlab" else svc(side)
    pipeline = Pipeline([("scale", StandardScaler()), ("svm", model)])
    with nullcontext() if side == peers.INTELEX else parallel_config("threading", n_jobs=-1):
        search = GridSearchCV(pipeline, {"svm__C": COSTS}, cv=3).fit(x, y)
    return peers.score(search.predict(x_test), y_test)


def blend(side, x_new, y_new) -> float:
    """Of an SVM, an MLP and logistic regression. The warm-up trains it, on 5,000 rows."""
    return peers.score(trained_blend(side)(x_new), y_new)


@cache
def trained_blend(side: str):
    x, y = (part[:5000] for part in INPUTS["tall"]()[:2])
    if side == "nnlab":
        members = [{"weight": 1, "model": model} for model in (SVM, MLP, "logistic")]
        data = {"x": x, "y": y, "test": "none"}
        with TemporaryDirectory() as out:
            run = nnlab.train({"data": data, "model": {"type": "blend", "members": members}}, out)
            run.predict(x[:1])  # reads the model, while its folder exists
        return run.predict
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier

    scale, network = peers.scaling(side, x), MLPClassifier(MLP["hidden"], max_iter=MLP["epochs"])
    models = [calibrated(m, scale(x), y) for m in (svc(side, C=10), network, LogisticRegression())]
    return lambda rows: sum(model.predict_proba(scale(rows)) for model in models).argmax(axis=1)


def picture_folder():
    if not selected(f"{(name := 'train, SVM, a folder of 7,000 pictures')}, Python"):
        return None
    x, y, x_test, y_test = images("fashion-mnist", 6000)
    with TemporaryDirectory() as scratch:
        whole, small = Path(scratch, "whole"), Path(scratch, "small")
        for root, count in (whole, 6000), (small, 300):
            write_pictures(root / "train", x[:count], y)
            write_pictures(root / "test", x_test[: count // 6], y_test)
        others = {peers.PRECOMPUTED: their_pictures}
        rules = {"target": 1.5, "given": (whole,), "warm_up": (small,), "repeats": 3}
        return race(f"{name}, Python", our_pictures, others, **rules)


def write_pictures(folder: Path, x, y) -> None:
    for number, (pixels, label) in enumerate(zip(x, y, strict=False)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.reshape(28, 28)).save(folder / str(label) / f"{number}.png")


def our_pictures(root: Path) -> float:
    settings = {"model": SVM, "validation": "none", "calibrate": False}
    return our_score(nnlab.train, {"path": str(root)}, "accuracy", **settings)


def their_pictures(root: Path) -> float:
    def read(part: str):
        files = sorted(root.glob(f"{part}/*/*.png"))
        x = np.stack([np.asarray(Image.open(file)).ravel() for file in files])
        return x * np.float32(1 / 255), np.array([int(file.parent.name) for file in files])

    (x, y), (x_test, y_test) = read("train"), read("test")
    return peers.score(peers.fit(peers.PRECOMPUTED, SVM, x, y)(x_test), y_test)
