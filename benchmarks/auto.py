"""`nnlab auto` in 30 s beside AutoGluon in 60 s, on real tables; and its budget at the extremes.

AUTOGLUON names the Python of an environment that has it. Its results are kept beside the tables,
since they take twenty minutes: delete them to measure it again.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import nnlab
from benchmarks.harness import ROOT, Skip, options, real_data, selected
from benchmarks.inputs import curve, table
from benchmarks.real_tables import DEVELOPMENT, KEPT_APART, RealTable, split_files

FOLDER = Path(os.environ.get("NNLAB_TABLES", ROOT / "results/real-tables"))
OUR_SECONDS, PEER_SECONDS = 30, 60


def run():
    for title, tables in ("Development tables", DEVELOPMENT), ("Tables kept apart", KEPT_APART):
        ratios = []
        yield f"| {title} | Rows | nnlab | Seconds | AutoGluon | Ratio |\n|{' --- |' * 6}"
        for each in filter(lambda each: selected(each.name), tables):
            train, test = split_files(each, FOLDER)
            theirs = _autogluon(each, train, test)
            settings = [f"data.test={test}", f"data.task={each.task}"]
            report, seconds, _ = _auto(train, OUR_SECONDS, settings, "--target", each.target)
            ours = report["test"]["rmse" if each.task == "regression" else "log_loss"]
            ratios.append(ours / theirs)
            rows = len(pd.read_csv(train))
            yield _row(each.name, f"{rows:,}", ours, f"{seconds:.1f}", theirs, f"{ratios[-1]:.3f}")
        if ratios:
            yield (
                f"\nAhead on {sum(ratio < 1 for ratio in ratios)} of {len(ratios)} (target: three "
                f"in four). Median {statistics.median(ratios):.3f}; worst {max(ratios):.3f} "
                "(target: 1.08).\n"
            )


def images():
    yield f"| Data | Budget, s | Seconds | Accuracy | Target |\n|{' --- |' * 5}"
    for name, budget, flags, target in [
        ("mnist.small", 60, [], 0.991),
        ("cifar10-small", 120, [], 0.80),
        ("cifar10-small", 600, [], 0.85),
        ("cifar10-small", 300, ["--pretrained"], 0.955),
    ]:
        if selected(label := " ".join([name, str(budget), *flags])):
            official = real_data("mnist") if name == "mnist.small" else None
            report, seconds, scores = _auto(real_data(name), budget, [], *flags, evaluate=official)
            accuracy = (scores or report["test"])["accuracy"]
            yield _row(label, budget, f"{seconds:.1f}", f"{accuracy:.2%}", f"{target:.1%}")


def budgets():
    """From the command's start to its end, which may be at most a tenth late."""
    yield f"| Data | Budget, s | Seconds | Ended | Test score |\n|{' --- |' * 5}"
    makers = {"classes": lambda n: table(n, 20, [0.5, 0.5], 2.5), "values": lambda n: curve(n, 20)}
    for rows, budget in (100, 5), (100, 60), (1_000_000, 20), (1_000_000, 60):
        for kind, make in makers.items():
            if not selected(label := f"{rows:,} rows, {kind}, {budget} s"):
                continue
            x, y, _, _ = make(rows)
            with tempfile.TemporaryDirectory() as folder:
                frame = pd.DataFrame(np.round(x, 4)).add_prefix("x").assign(target=y)
                frame.to_csv(file := Path(folder, "rows.csv"), index=False)
                report, seconds, _ = _auto(file, budget, [])
            ending = report["auto"]["ended"], report["headline"]["score"]
            yield _row(label, budget, f"{seconds:.1f}", *ending)


def _auto(data: Path, budget: float, settings: list[str], *flags: str, evaluate=None):
    """The report, the whole command's seconds, and any scores on other data."""
    budget = 3 if options.smoke else budget
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "nnlab", "auto", data, "--time", str(budget), *flags]
        command += ["--json", "--quiet", "--out", out, *(f"--set={each}" for each in settings)]
        began = time.perf_counter()
        report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        seconds = time.perf_counter() - began
        return report, seconds, evaluate and nnlab.load(report["run"]).evaluate(evaluate)


def _autogluon(table: RealTable, train: Path, test: Path) -> float:
    kept = FOLDER / f"{table.name}-autogluon.json"
    if not kept.exists():
        if not (python := os.environ.get("AUTOGLUON")):
            raise Skip("needs AutoGluon: run `make bench`, or name its Python in AUTOGLUON")
        script = Path(__file__).with_name("autogluon_side.py")
        command = [python, script, train, test, table.target, table.task, str(PEER_SECONDS)]
        kept.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return json.loads(kept.read_text().splitlines()[-1])["loss"]


def _row(*cells) -> str:
    return f"| {' | '.join(f'{c:.4g}' if isinstance(c, float) else str(c) for c in cells)} |"
