"""Every model type on many kinds of input, from Python and as a command, with peak memory.

Each side runs once, in a process of its own, on the same .npz file. "Python" is the time inside
that process once its imports are done; "command" is the whole process. A peer is stopped when it
cannot be the fastest any more, at ten times nnlab's time, or at the time limit. Its score is then
nan, and the ratio a lower bound.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import NNLAB, ROOT, Result
from benchmarks.inputs import INPUTS
from benchmarks.wide_sides import MODELS, config

LIMIT = float(os.environ.get("PEER_LIMIT", 300))  # seconds
SMALL = "fashion 6,000"
TOO_LARGE = {
    "precomputed": ("fashion 60,000", "tall", "99:1"),  # with its float64 copy, 30 GB or more
    "scikit-learn": ("fashion 60,000", "tall"),  # where it finishes, it is slower than intelex
}
TRAINING = [
    *[(data, model) for model in ("linear", "mlp") for data in INPUTS if data != "overlap"],
    *[(data, "cnn") for data in (SMALL, "fashion 60,000")],
    *[(data, "linear SVM, C 1000") for data in ("overlap", SMALL)],
    *[(data, "svm") for data in INPUTS if data != "overlap"],
]
CELLS = [("train", *cell) for cell in TRAINING] + [
    (command, SMALL, model)
    for command in ("predict", "evaluate", "sweep")
    for model in ("svm", "mlp", "cnn", "linear")
    if (command, model) != ("sweep", "cnn")
]


class Measured(NamedTuple):
    whole: float
    inside: float
    score: float
    megabytes: int


def run():
    """Set WIDE to a regular expression to run only the cells that it matches."""
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for cell in CELLS:
            if re.search(os.environ.get("WIDE", ""), ", ".join(cell)):
                for result in measure(Path(folder), *cell):
                    ratios += [result.ratio] * (result.target > 0)
                    yield result
    yield f"Geometric mean where the peer takes over 1 s: {statistics.geometric_mean(ratios):.2f}x"


def measure(folder, command, data, model):
    file = folder / f"{data}.npz"
    if not file.exists():
        names = ("x_train", "y_train", "x_test", "y_test")
        np.savez(file, **dict(zip(names, INPUTS[data](), strict=True)))

    def side(name, command=command, limit=10 * LIMIT):
        argv = [sys.executable, "-m", "benchmarks.wide_sides", name, command, file, model]
        return timed(argv, limit)

    saved = file.with_suffix(f".{model}.nnlab")
    if command in ("predict", "evaluate") and not saved.exists():
        side("nnlab", "train")
    inside = side("nnlab")
    if command in ("predict", "evaluate"):
        whole = timed([NNLAB, command, "latest", file, "--results", saved])
    else:
        (yaml := folder / "config.yaml").write_text(json.dumps(config(file, model, command)))
        whole = timed([NNLAB, command, yaml, "--out", saved])

    peers, limit = {}, min(LIMIT, 10 * whole.whole + 5)
    for peer in MODELS[model].peers:
        if model == "svm" and data in TOO_LARGE.get(peer, ()):
            continue
        if command in ("predict", "evaluate") and not file.with_suffix(f".{model}.{peer}").exists():
            side(peer, "train")
        peers[peer] = side(peer, limit=min([limit, *(m.whole + 3 for m in peers.values())]))

    for way, ours, field in [("Python", inside, "inside"), ("command", whole, "whole")]:
        best = min(peers, key=lambda peer: getattr(peers[peer], field))
        theirs = peers[best]
        seconds = {"nnlab": getattr(ours, field), best: getattr(theirs, field)}
        yield Result(
            f"{command}, {data}, {model}, {way}",
            seconds,
            target=1.5 if seconds[best] > 1 else 0,
            scores={"nnlab": inside.score, best: theirs.score},
            remark=f"{ours.megabytes} MB against {theirs.megabytes} MB",
        )


def timed(argv, limit=10 * LIMIT) -> Measured:
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(argv, cwd=ROOT, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            if time.perf_counter() - start > limit:
                process.kill()
            time.sleep(0.01)
        whole = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if process.returncode and whole < limit:
        raise RuntimeError(f"{argv} failed")
    inside, score = json.loads(text) if text.startswith(b"[") else (whole, np.nan)
    return Measured(whole, inside, score, peak * 1024 // 10**6)
