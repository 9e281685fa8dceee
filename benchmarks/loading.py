"""Reading data: all of MNIST from an R file, parsed and then cached, and a tall CSV file."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
import rdata

from benchmarks.harness import Result, race, real_data
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset


def run(name: str = "mnist", rows: int = 20_000) -> Iterator[Result]:
    with TemporaryDirectory() as scratch, patch.dict(os.environ, NNLAB_CACHE=f"{scratch}/cache"):

        def load(path: Path, cached: bool = False) -> None:
            if not cached:
                shutil.rmtree(f"{scratch}/cache", ignore_errors=True)
            load_dataset(Data(path=path), seed=0)

        small, tall = (_table(Path(scratch, f"{n}.csv"), n) for n in (rows, 10 * rows))
        yield race(
            f"CSV of {10 * rows:,} rows, first load",
            lambda: load(tall),
            {f"ten of {rows:,} rows": lambda: [load(small) for _ in range(10)]},
            target=0.7,
            repeats=3,
        )
        path = real_data(name)
        peers = {"rdata.read_rda": lambda: rdata.read_rda(path)}
        yield race(f"{name}, first load", lambda: load(path), peers, target=1 / 1.3)
        yield race(f"{name}, second load", lambda: load(path, cached=True), peers, target=10)


def _table(path: Path, rows: int) -> Path:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 10)).round(4))
    frame.add_prefix("x").assign(label=np.arange(rows) % 2).to_csv(path, index=False)
    return path
