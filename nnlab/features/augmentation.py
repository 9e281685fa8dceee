"""Changed copies of images, which are (n, channels, height, width)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from nnlab.config.augment import Augment
from nnlab.core.arrays import Array
from nnlab.core.saved import Saved
from nnlab.features.toning import TONES, toned

Random = np.random.Generator
KNOTS = 6  # random displacements a side, between which an elastic distortion is smooth
TURN, SHEAR = 30, 0.3  # the most that `trivial` does: degrees, and pixels for each pixel


@dataclass(frozen=True)
class Distortions(Saved, tag="distortions"):
    """A change for each of n images, as `warp` describes them."""

    linear: Array  # (n, 2, 2)
    shift: Array  # (n, 2)
    knots: Array  # (n, 2, KNOTS, KNOTS) displacements; without elastic bending, (n, 0)
    corners: Array  # (n, 2): the top and left of a square to blank
    cutout: int  # that square's side
    tones: Array = field(default_factory=lambda: np.zeros((0, 0)))  # (n, TONES), if there are any

    @classmethod
    def draw(
        cls, settings: Augment, shape: tuple[int, ...], random: Random, mirrored: bool | None = None
    ) -> Distortions:
        """For images of this shape. Half are mirrored, unless `mirrored` decides for all."""
        n, _, height, width = shape
        turn, shear, tones = _one_change_each(settings.trivial, n, random)
        angle = np.radians(random.uniform(-settings.rotate, settings.rotate, n) + turn)
        cos, sin = np.cos(angle), np.sin(angle)
        linear = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        linear[:, [0, 1], [1, 0]] += shear
        linear = linear * random.uniform(1 - settings.zoom, 1 + settings.zoom, (n, 1, 2))
        if settings.flip:
            linear[random.random(n) < 0.5 if mirrored is None else np.full(n, mirrored), :, 1] *= -1
        shift = random.integers(-settings.shift, settings.shift + 1, (n, 2))
        knots, corners = np.zeros((n, 0), np.float32), np.zeros((n, 2), np.int64)
        if settings.elastic:
            knots = settings.elastic * random.standard_normal((n, 2, KNOTS, KNOTS), np.float32)
        if settings.cutout:
            corners = random.integers(0, (height, width), (n, 2)) - settings.cutout // 2
        return cls(np.ascontiguousarray(linear), shift, knots, corners, settings.cutout, tones)

    def __len__(self) -> int:
        return len(self.linear)

    def __getitem__(self, some: Array) -> Distortions:
        linear, shift, knots, corners, tones = (a[some] if len(a) else a for a in self.arrays)
        return Distortions(linear, shift, knots, corners, self.cutout, tones)

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.linear, self.shift, self.knots, self.corners, self.tones

    def __call__(self, x: Array) -> Array:
        bend = None
        if self.knots.size:
            down, across = (_smoothing(side, self.knots.shape[-1]) for side in x.shape[2:])
            bend = down @ self.knots @ across.T
        out = _warp(x, self.linear, self.shift, bend)
        if self.tones.size:
            out = toned(out, self.tones)
        if side := self.cutout:
            grey = out.mean(axis=(2, 3), keepdims=True)
            for image, fill, (top, left) in zip(out, grey, self.corners.tolist(), strict=True):
                image[:, max(top, 0) : top + side, max(left, 0) : left + side] = fill
        return out


def _one_change_each(strength: float, n: int, random: Random) -> tuple[Array, Array, Array]:
    """A turn, two shears and the tones. As in TrivialAugment, all but one are 0 for an image."""
    if not strength:
        return np.zeros(n), np.zeros((n, 2)), np.zeros((0, 0))
    kinds = 3 + len(TONES)
    chosen = random.integers(0, kinds + 1, (n, 1)) == np.arange(kinds)  # the last is no change
    amounts = chosen * random.uniform(-strength, strength, (n, 1))
    return TURN * amounts[:, 0], SHEAR * amounts[:, 1:3], amounts[:, 3:].astype(np.float32)


def cutmix(x: Array, random: Random) -> float:
    """Give each image a box from the one before it (Yun et al., 2019). Returns the box's share."""
    sides = np.array(x.shape[2:])
    centre, half = random.random(2) * sides, np.sqrt(random.random()) * sides / 2
    (top, left), (bottom, right) = np.rint([centre - half, centre + half]).clip(0).astype(int)
    box = x[:, :, top:bottom, left:right]
    box[...] = np.roll(box, 1, axis=0)
    return box.size / x.size


def distort(settings: Augment, x: Array, random: Random) -> Array:
    """A fresh random copy of each image."""
    return Distortions.draw(settings, x.shape, random)(x)


def copy_count(settings: Augment) -> int:
    if not settings.moves:
        return int(settings.flip)
    return 4 if settings.copies == "auto" else settings.copies


def virtual_examples(settings: Augment, shape: tuple[int, ...], random: Random) -> Distortions:
    """For models that see their rows once: copies of all the images, every other one mirrored."""
    copies = [
        Distortions.draw(settings, shape, random, mirrored=number % 2 == 0).arrays
        for number in range(copy_count(settings))
    ]
    linear, shift, knots, corners, tones = map(np.concatenate, zip(*copies, strict=True))
    return Distortions(linear, shift, knots, corners, settings.cutout, tones)


def views(x: Array, *, mirrored: bool, shifted: bool) -> Iterator[Array]:
    """The images themselves, and the copies to average a prediction over."""
    shifts = [(0, 1), (0, -1), (1, 0), (-1, 0)] if shifted else []
    for image in [x, x[..., ::-1]] if mirrored else [x]:
        yield image
        for shift in shifts:
            yield _warp(image, np.tile(np.eye(2), (len(x), 1, 1)), np.tile(shift, (len(x), 1)))


def _warp(images: Array, linear: Array, shift: Array, bend: Array | None = None) -> Array:
    from nnlab.features.warping import warp  # it needs Numba, which is slow to import

    return warp(images, linear, shift, bend)


@cache
def _smoothing(side: int, knots: int) -> Array:
    """(side, knots): Gaussian interpolation that keeps the knots' variance."""
    distances = np.linspace(0, knots - 1, side)[:, None] - np.arange(knots)
    weights = np.exp(-(distances**2))
    return np.asarray(weights / np.linalg.norm(weights, axis=1, keepdims=True), np.float32)
