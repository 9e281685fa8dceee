"""Whole jobs, from a data file to a saved model and its test score, or from that to predictions.

Each has two sides, and each side two ways: a call from Python, and a command. The peers' command is
this file. Every lap parses the data anew. Neither side calibrates probabilities. Only nnlab
also scores the training rows and writes a report, which counts against it.
"""

import json
import os
import pickle
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benchmarks import internals, peers
from benchmarks.commands import Finished, nnlab_command, python

PARTS = {
    ".npz": ("x_train", "y_train", "x_test", "y_test"),
    ".rdata": ("train.X", "train.labels", "test.X", "test.labels"),
}


@dataclass(frozen=True)
class Job:
    command: str  # train, sweep, predict or evaluate
    file: Path
    folder: Path  # for what the sides write
    task: str
    model: dict
    space: dict = field(default_factory=dict)  # of a sweep: values for keys of the model
    extra: dict = field(default_factory=dict)  # more of the config
    splits: list = field(default_factory=list)  # of a sweep: nnlab's, for the peers
    new_data: Path | None = None  # to predict or evaluate, with a model trained on `file`

    @property
    def trains(self) -> bool:
        return self.command in ("train", "sweep")

    @property
    def config(self) -> dict:
        config = {
            "data": {"path": str(self.file), "task": self.task},
            "model": self.model,
            "validation": "none",
            "memory": "4GB",
        }
        if self.space:
            config["sweep"] = {"space": {f"model.{key}": each for key, each in self.space.items()}}
        return config | self.extra | ({} if self.space else internals.no_calibration())


def our_call(job: Job):
    import nnlab

    if not job.trains:
        run = nnlab.load(_our_model(job))
        return (
            run.predict(job.new_data)
            if job.command == "predict"
            else run.evaluate(job.new_data)["accuracy"]
        )
    return _our_score(getattr(nnlab, job.command)(job.config, out=_fresh_start(job)).report)


def our_command(job: Job) -> Finished:
    if not job.trains:
        return nnlab_command(job.command, _our_model(job), job.new_data)
    out = _fresh_start(job)
    (config := out / "config.yaml").write_text(json.dumps(job.config))
    finished = nnlab_command(job.command, config, "--out", out)
    [report] = out.glob("*/report.json")
    return finished._replace(score=_our_score(json.loads(report.read_bytes())))


def their_call(peer: str, job: Job):
    if not job.trains:
        predict, (x_test, y_test) = _their_model(peer, job), _read(job.new_data, first=2)
        predicted = predict(x_test)
        return predicted if job.command == "predict" else peers.score(predicted, y_test)
    import cloudpickle

    x, y, x_test, y_test = _read(job.file)
    scale = np.asarray if job.extra.get("scale") == "none" else peers.scaling(peer, x)
    if job.space:
        predict = peers.search(peer, job.model, job.space, scale(x), y, job.splits)
    else:
        predict = peers.fit(peer, job.model, scale(x), y)
    (job.folder / f"{peer}.pickle").write_bytes(cloudpickle.dumps((scale, predict)))
    return peers.score(predict(scale(x_test)), y_test)


def their_command(peer: str, job: Job) -> Finished:
    (task := job.folder / "task.pickle").write_bytes(pickle.dumps((peer, vars(job))))
    finished = python("-m", "benchmarks.jobs", task)
    return finished._replace(score=float(finished.output)) if job.trains else finished


def _fresh_start(job: Job) -> Path:
    """A new folder for results, and in it an empty cache of parsed data."""
    out = Path(tempfile.mkdtemp(dir=job.folder))
    os.environ["NNLAB_CACHE"] = str(out / "cache")
    return out


def _our_score(report: dict) -> float:
    return float(report["test"]["accuracy" if report["task"] == "classification" else "rmse"])


def _our_model(job: Job) -> Path:
    """The first call, which is a warm-up, trains it."""
    import nnlab

    results = job.folder / f"model-{os.getpid()}"  # each checkout has its own
    if not results.exists():
        nnlab.train(job.config, out=results)
    _fresh_start(job)
    return next(results.glob("*/report.json")).parent


def _their_model(peer: str, job: Job):
    if not (saved := job.folder / f"{peer}.pickle").exists():
        their_call(peer, replace(job, command="train"))
    scale, predict = pickle.loads(saved.read_bytes())
    return lambda rows: predict(scale(rows))


def _read(file: Path, first: int = 0) -> list:
    parts = PARTS[file.suffix][first:]
    if file.suffix == ".npz":
        with np.load(file) as data:
            return [data[part] for part in parts]
    import rdata

    data = rdata.read_rda(file)
    return [np.asarray(data[part]).astype(np.uint8, order="C") for part in parts]


if __name__ == "__main__":
    peer, fields = pickle.loads(Path(sys.argv[1]).read_bytes())
    print("\n".join(map(str, np.ravel(their_call(peer, Job(**fields))).tolist())))
