"""`nnlab list` over many runs, beside `nnlab --help`: it may take three times as long."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import nnlab
from benchmarks.harness import NNLAB, Result, command, race


def run(count: int = 1000) -> Iterator[Result]:
    with TemporaryDirectory() as results:
        first = nnlab.train({"data": "mnist.small", "model": {"type": "svm"}}, out=results).path
        for number in range(2, count + 1):
            copy = Path(f"{first}-{number}")
            copy.mkdir()
            shutil.copy(first / "report.json", copy)
        yield race(
            f"List {count:,} runs",
            lambda: command(NNLAB, "list", "--results", results),
            {"nnlab --help": lambda: command(NNLAB, "--help")},
            target=1 / 3,
            repeats=15,
        )
