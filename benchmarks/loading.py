"""Reading data: R files, CSV files and folders of pictures, and matching a wide file's columns."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image

import nnlab
from benchmarks.harness import Result, options, race, real_data, selected
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset
from nnlab.data.readers import read_file


def run() -> Iterator[Result | None]:
    with TemporaryDirectory() as scratch, patch.dict(os.environ, NNLAB_CACHE=f"{scratch}/cache"):
        folder, shrink = Path(scratch), 100 if options.smoke else 1
        yield from _tables(folder, 1_000_000 // shrink)
        yield from _names(folder, 20_000 // shrink)
        yield from _pictures(folder, 10_000 // shrink)
        path = real_data("mnist")
        peers = {"rdata.read_rda": partial(_read_rda, path)}
        yield race("MNIST, first load", partial(_load, path), peers, target=1 / 1.3)
        yield race("MNIST, second load", partial(_load, path, cached=True), peers, target=10)


def _load(path: Path, *, cached: bool = False, **keys) -> None:
    if not cached:
        _forget()
    load_dataset(Data(path=path, **keys), seed=0)


def _forget() -> None:
    """Moves to an empty cache. Deleting the old one would be timed as loading."""
    os.environ["NNLAB_CACHE"] = mkdtemp(dir=Path(os.environ["NNLAB_CACHE"]).parent)


def _read_rda(path: Path) -> None:
    import rdata

    rdata.read_rda(path)


def _tables(folder: Path, rows: int) -> Iterator[Result | None]:
    """nnlab's data set is also described, searched for copies, split and encoded."""
    names = [f"CSV of {rows:,} rows, {work}" for work in ("to a table", "to a data set", "again")]
    if not any(map(selected, names)):
        return
    random, path = np.random.default_rng(0), folder / "tall.csv"
    frame = pd.DataFrame(random.normal(size=(rows, 5)).round(4)).add_prefix("x")
    frame["age"] = random.integers(18, 90, rows)
    for name, count in {"city": 200, "colour": 7, "plan": 3, "label": 2}.items():
        frame[name] = random.choice([f"{name} {level}" for level in range(count)], rows)
    frame.to_csv(path, index=False)
    peers = {"pandas.read_csv": partial(pd.read_csv, path)}
    sides = (lambda: _forget() or read_file(path), partial(_load, path))
    for name, side in zip(names, (*sides, partial(_load, path, cached=True)), strict=True):
        yield race(name, side, peers, target=0 if name == names[-1] else 1 / 1.5)


def _names(folder: Path, columns: int) -> Iterator[Result | None]:
    def predicting(width: int):
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, width))).add_prefix("Gene ")
        data = {"x": frame, "y": [0, 1] * 10, "test": "none"}
        run = nnlab.train({"data": data, "model": "svm", "validation": "none"}, out=folder)
        respelt = frame.rename(columns=lambda name: name.upper().replace(" ", "_")).iloc[:, ::-1]
        return lambda: nnlab.load(run.path).predict(respelt)

    if selected(name := f"Matching {columns:,} respelt names"):
        tenth = predicting(columns // 10)
        peers = {f"ten of {columns // 10:,}": lambda: [tenth() for _ in range(10)]}
        yield race(name, predicting(columns), peers, target=0.7)


def _pictures(folder: Path, count: int) -> Iterator[Result | None]:
    """Smooth random colours: small PNG files of one size, and JPEG files of mixed sizes."""
    random = np.random.default_rng(0)
    for kind, least, most, side in [("png", 32, 33, 32), ("jpg", 160, 260, 64)]:
        if not selected(name := f"{count:,} pictures, {kind}"):
            continue
        for number in range(count):
            path = folder / kind / f"class {number % 10}" / f"{number}.{kind}"
            path.parent.mkdir(parents=True, exist_ok=True)
            picture = Image.fromarray(random.integers(256, size=(12, 12, 3), dtype=np.uint8))
            picture.resize(tuple(random.integers(least, most, 2))).save(path)
        ours = partial(_load, folder / kind, image=(3, side, side))
        peers = {"a Pillow loop": partial(_pillow_loop, folder / kind, side)}
        yield race(name, ours, peers, target=1.5, repeats=3)


def _pillow_loop(folder: Path, side: int) -> None:
    pictures = (Image.open(path).convert("RGB") for path in sorted(folder.glob("*/*")))
    np.stack([np.asarray(picture.resize((side, side))) for picture in pictures])
