"""`nnlab list` over many runs, beside `nnlab --help`: it may take three times as long."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import nnlab
from benchmarks.commands import nnlab_command
from benchmarks.harness import race

RUNS = 1000


def run():
    with TemporaryDirectory() as scratch:
        yield race(
            f"List {RUNS:,} runs",
            lambda: nnlab_command("list", "--results", many_runs(scratch)),
            {"nnlab --help": lambda: nnlab_command("--help")},
            target=1 / 3,
            repeats=15,
        )


def many_runs(scratch: str) -> Path:
    """The warm-up makes them, so that each checkout lists runs of its own."""
    if not (results := Path(scratch, str(os.getpid()))).exists():
        first = nnlab.train({"data": "mnist.small", "model": "svm"}, out=results).path
        for number in range(2, RUNS + 1):
            (copy := Path(f"{first}-{number}")).mkdir()
            shutil.copy(first / "report.json", copy)
    return results
