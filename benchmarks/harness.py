"""Timing nnlab beside its peers, and the data to do it on."""

import gzip
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from nnlab.compute.memory import memory_budget
from nnlab.compute.threads import using_threads
from nnlab.config.data import Data
from nnlab.core.dataset import Split
from nnlab.data.loading import load_dataset
from nnlab.models.base import Problem, Session
from nnlab.models.families import LEARNERS

ROOT = Path(__file__).parents[1]
NNLAB = str(Path(sys.executable).with_name("nnlab"))
DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")  # the package dataset-fashion-mnist


class Skip(Exception):
    """This benchmark needs something that is not here."""


@dataclass
class Result:
    name: str
    seconds: dict[str, float]  # medians: nnlab's, then each peer's
    target: float  # the least ratio that passes
    scores: dict[str, float] = field(default_factory=dict)
    remark: str = ""

    @property
    def fastest_peer(self) -> str:
        return min(list(self.seconds)[1:], key=self.seconds.get)

    @property
    def ratio(self) -> float:
        return self.seconds[self.fastest_peer] / self.seconds["nnlab"]

    def __str__(self) -> str:
        sides = ", ".join(
            f"{side} {seconds:.3g} s"
            + (f" [{self.scores[side]:.4g}]" if side in self.scores else "")
            for side, seconds in self.seconds.items()
        )
        verdict = "ok" if self.ratio >= self.target else "MISSED"
        target = f", target {self.target:.2g}x, {verdict}" if self.target else ""
        return f"{self.name}: {self.ratio:.2f}x{target} ({sides}) {self.remark}"


def race(
    name: str,
    ours: Callable[[], object],
    peers: dict[str, Callable[[], object]],
    *,
    target: float,
    repeats: int = 5,
    warm: bool = True,
) -> Result:
    """Run the sides in turn. One that returns a float has it shown as its score."""
    sides = {"nnlab": ours, **peers}
    times, scores = {side: [] for side in sides}, {}
    for lap in range(-warm, repeats):
        for side, function in sides.items():
            time.sleep(0.15)  # the last side's idle threads spin for about 0.1 s
            start = time.perf_counter()
            value = function()
            if lap >= 0:
                times[side].append(time.perf_counter() - start)
            if isinstance(value, float):
                scores[side] = value
    return Result(name, {side: statistics.median(t) for side, t in times.items()}, target, scores)


def real_data(name: str) -> Path:
    for folder in (Path(os.environ.get("NNLAB_DATA", "data")), ROOT / "data"):
        if (path := folder / f"{name}.rdata").exists():
            return path.resolve()
    raise Skip(f"needs {name}: run `nnlab data get {name}`")


@cache
def arrays(name: str, rows: int | None = None):
    """x_train, y_train, x_test, y_test, with 8-bit pixels."""
    if name == "fashion-mnist" and DEBIAN_FASHION.exists():
        x, y, x_test, y_test = (_idx(part, kind) for part in ("train", "t10k") for kind in (3, 1))
    else:
        data = load_dataset(Data(path=str(real_data(name))), seed=0)
        x, y, x_test, y_test = data.train.x, data.train.y, data.test.x, data.test.y
    return np.array(x[:rows]), np.array(y[:rows]), np.array(x_test), np.array(y_test)


def fit(settings, x, y) -> Callable:
    """nnlab's counterpart of an estimator's `fit`, on scaled arrays. Returns `predict`."""
    classes = () if y.dtype.kind == "f" else tuple(map(str, range(y.max() + 1)))
    problem = Problem(x, y if classes else y[:, None], classes, memory=memory_budget("auto"))
    with using_threads():
        split = Split(np.arange(len(y)), np.arange(0))
        model = LEARNERS[settings.type](problem).fit([settings], split, Session())[0].model()

    def predict(rows):
        with using_threads():
            return model.answers(model.outputs(rows)).y

    return predict


def command(*argv) -> str:
    return subprocess.run(list(map(str, argv)), check=True, capture_output=True, text=True).stdout


def _idx(part: str, axes: int):
    file = DEBIAN_FASHION / f"{part}-{'images' if axes == 3 else 'labels'}-idx{axes}-ubyte.gz"
    values = np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=4 + 4 * axes)
    return values.reshape(-1, 784) if axes == 3 else values.astype(np.int64)
