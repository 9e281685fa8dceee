"""Changes to the colour and sharpness of images, which are (n, channels, height, width)."""

from collections.abc import Callable

import numpy as np

from nnlab.core.arrays import Array


def toned(x: Array, amounts: Array) -> Array:
    """Add to each image its amount, from -1 to 1, of each of `TONES`. It overwrites x."""
    for tone, amount in zip(TONES.values(), amounts.T, strict=True):
        if len(some := np.flatnonzero(amount)):
            x[some] += amount[some, None, None, None] * tone(x[some])
    return x


def _cast(x: Array, half_turns: int) -> Array:
    """Over red, green and blue, one half turn of a cosine is (1, 0, -1), and two are (1, -1, 1)."""
    gains = np.cos(np.linspace(0, half_turns * np.pi, x.shape[1], dtype=np.float32))
    return np.asarray(0.25 * (gains - gains.mean())[:, None, None] * x)


def _detail(x: Array) -> Array:
    """What a blur over each pixel's four neighbours takes away."""
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
    down, across = padded[..., 1:-1], padded[..., 1:-1, :]
    around = down[..., :-2, :] + down[..., 2:, :] + across[..., :-2] + across[..., 2:]
    return np.asarray(x / 2 - around / 8)


# Each is in proportion to the pixels, so it suits any units.
TONES: dict[str, Callable[[Array], Array]] = {
    "brightness": lambda x: 0.6 * x,
    "contrast": lambda x: 0.7 * (x - x.mean(axis=(1, 2, 3), keepdims=True)),
    "saturation": lambda x: x - x.mean(axis=1, keepdims=True),
    "warmth": lambda x: _cast(x, 1),
    "tint": lambda x: _cast(x, 2),
    "sharpness": _detail,
}
