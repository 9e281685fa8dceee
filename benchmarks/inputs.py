"""The benchmarks' inputs. Each maker returns x_train, y_train, x_test, y_test."""

import gzip
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.harness import real_data
from benchmarks.internals import read_data

DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")  # the package dataset-fashion-mnist


@cache
def images(name: str, rows: int | None = None):
    """A named set, with 8-bit pixels."""
    if name == "fashion-mnist" and DEBIAN_FASHION.exists():
        x, y, x_test, y_test = (_idx(part, kind) for part in ("train", "t10k") for kind in (3, 1))
    else:
        data = read_data(real_data(name))
        x, y, x_test, y_test = data.train.x, data.train.y, data.test.x, data.test.y
    return np.array(x[:rows]), np.array(y[:rows]), np.array(x_test), np.array(y_test)


def table(rows, columns, shares, spread, seed=0):
    """Gaussian classes of three clusters each, whose centres lie about `spread` apart."""
    random = np.random.default_rng(seed)
    total = rows + rows // 4
    y = random.choice(len(shares), total, p=shares)
    centres = random.normal(0, spread / np.sqrt(2 * columns), (len(shares), 3, columns))
    x = centres[y, random.integers(3, size=total)] + random.normal(size=(total, columns))
    return x[:rows], y[:rows], x[rows:], y[rows:]


def curve(rows, columns, seed=0):
    """Friedman's first regression problem, with noise, and targets of variance 1."""
    random = np.random.default_rng(seed)
    x = random.random((rows + rows // 4, columns))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3]
    y += 5 * x[:, 4] + random.normal(size=len(x))
    y = (y - y[:rows].mean()) / y[:rows].std()
    return x[:rows], y[:rows], x[rows:], y[rows:]


def plane(rows, columns, seed=0):
    """A linear function, with noise."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows + rows // 4, columns))
    y = x @ random.normal(size=columns) / 20 + random.normal(size=len(x))
    return x[:rows], y[:rows], x[rows:], y[rows:]


def few(data, rows=400):
    """A small part of an input, to warm up on."""
    return tuple(array[:rows] for array in data)


def _idx(part: str, axes: int):
    file = DEBIAN_FASHION / f"{part}-{'images' if axes == 3 else 'labels'}-idx{axes}-ubyte.gz"
    values = np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=4 + 4 * axes)
    return values.reshape(-1, 784) if axes == 3 else values.astype(np.int64)


INPUTS = {
    "150 rows": lambda: table(120, 4, [1 / 3] * 3, 4),
    "fashion 6,000": lambda: images("fashion-mnist", 6000),
    "fashion 60,000": lambda: images("fashion-mnist"),
    "tall": lambda: table(100_000, 20, [0.5, 0.5], 2.5),
    "wide": lambda: table(500, 20_000, [0.5, 0.5], 25),
    "26 classes": lambda: table(16_000, 16, [1 / 26] * 26, 7),
    "99:1": lambda: table(50_000, 30, [0.99, 0.01], 4),
    "overlap": lambda: table(5000, 20, [0.5, 0.5], 2.5),
}
