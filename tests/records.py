"""Run folders written from chosen predictions, so that tests know what each report must say."""

import numpy as np

from nnlab.config.loading import load_config
from nnlab.core.dataset import Dataset, Layout, Rows, Split
from nnlab.experiment.record import RunRecord, Validated
from nnlab.experiment.writing import write_run
from nnlab.scores.baseline import learn_baseline
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored
from nnlab.scores.validation import Pool
from nnlab.storage.folder import new_run_folder


def make_run(
    out, truth, predicted, *, classes=(), targets=(), unseen=(), model=None, name="toy", **fields
):
    """With `classes`, a run on 4 × 4 images; else a regression. `fields` go to the RunRecord."""
    truth, predicted = np.array(truth), np.array(predicted)
    if classes:
        layout = Layout("classification", 16, image=(1, 4, 4), classes=tuple(classes))
    else:
        truth, predicted = (y.reshape(len(y), -1).astype(float) for y in (truth, predicted))
        layout = Layout("regression", 16, targets=tuple(targets))
    pixels = np.random.default_rng(0).integers(256, size=(len(truth), 16), dtype=np.uint8)
    rows = Rows(pixels, truth, tuple(unseen))
    known = np.arange(len(classes))
    trained_on = Rows(255 - pixels[: len(known) or None], known if classes else truth)
    probabilities = None
    if classes:  # surer of each row than of the one before
        sureness = np.linspace(0.6, 0.9, len(truth))[:, None]
        probabilities = np.where(predicted[:, None] == known, sureness, (1 - sureness) / known[-1])
    scored = Scored(truth, predicted, probabilities)
    pool = Pool(rows, [Split(np.arange(0), np.arange(len(rows)))], len(classes))
    defaults = {
        "config": load_config({"data": "mnist.small", "model": model or {"type": "svm"}}),
        "dataset": Dataset(name, layout, trained_on, rows, "all", f"test {truth.tolist()}"),
        "model": {"weights": np.arange(1000.0)},
        "rule": Rule(learn_baseline(trained_on.y, len(classes))),
        "train": Scored(truth, predicted),
        "validation": Validated(pool, scored),
        "test": scored,
        "refitted": False,
        "seconds": {"load": 0.25, "fit": 1.0},
        "facts": {},
        "history": [],
        "weights": {},
        "first_layer": None,
        "notes": [],
    }
    with new_run_folder(out, name) as folder:
        write_run(folder, RunRecord(**defaults | fields))
    return folder


def sweep_extra(points, scores, strategy="grid", hints=()):
    """The report keys of a sweep whose trials had these values and scores; None is a failure."""
    trials = [
        {
            "trial": i,
            "values": values,
            "status": "failed" if value is None else "done",
            "validation": value,
            "spread": value and 0.01 * (i - 1),
            "epochs": None,
            "seconds": 0.5,
            "error": "Diverged at epoch 3: lower the rate." if value is None else None,
        }
        for i, (values, value) in enumerate(zip(points, scores, strict=True), 1)
    ]
    trials.sort(key=lambda trial: -(trial["validation"] or 0))
    keys = list({key: None for values in points for key in values})
    sweep = {"strategy": strategy, "metric": "accuracy", "keys": keys, "hints": list(hints)}
    return {"best": trials[0]["values"], "sweep": sweep | {"trials": trials}}
