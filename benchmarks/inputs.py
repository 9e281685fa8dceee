"""The inputs of the wide benchmark. Each maker returns x_train, y_train, x_test, y_test."""

import numpy as np

from benchmarks.harness import arrays


def table(rows, columns, shares, spread, seed=0):
    """Gaussian classes of three clusters each, whose centres lie about `spread` apart."""
    random = np.random.default_rng(seed)
    total = rows + rows // 4
    y = random.choice(len(shares), total, p=shares)
    centres = random.normal(0, spread / np.sqrt(2 * columns), (len(shares), 3, columns))
    x = centres[y, random.integers(3, size=total)] + random.normal(size=(total, columns))
    return x[:rows], y[:rows], x[rows:], y[rows:]


def curve(rows, columns, seed=0):
    """Friedman's first regression problem, with noise."""
    random = np.random.default_rng(seed)
    x = random.random((rows + rows // 4, columns))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3]
    y += 5 * x[:, 4] + random.normal(size=len(x))
    return x[:rows], y[:rows], x[rows:], y[rows:]


INPUTS = {
    "150 rows": lambda: table(120, 4, [1 / 3] * 3, 4),
    "fashion 6,000": lambda: arrays("fashion-mnist", 6000),
    "fashion 60,000": lambda: arrays("fashion-mnist"),
    "tall": lambda: table(100_000, 20, [0.5, 0.5], 2.5),
    "wide": lambda: table(500, 20_000, [0.5, 0.5], 25),
    "26 classes": lambda: table(16_000, 16, [1 / 26] * 26, 7),
    "99:1": lambda: table(50_000, 30, [0.99, 0.01], 4),
    "overlap": lambda: table(5000, 20, [0.5, 0.5], 2.5),
}
