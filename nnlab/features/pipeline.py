"""The whole way from raw rows to a model's inputs:

encode → pretrained or deskew → (augmentation, in training) → scale → other feature steps
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from nnlab.compute.rows import map_rows, rows_in_cache
from nnlab.config.features import AnyFeature
from nnlab.config.features import Pretrained as PretrainedSettings
from nnlab.config.recipe import Recipe
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.core.errors import InputError, RunError
from nnlab.core.registry import Registry
from nnlab.core.saved import Saved
from nnlab.features.pretrained import Pretrained
from nnlab.features.scaling import SCALINGS, SoftClip
from nnlab.features.step import Step
from nnlab.features.tables import Encoding

STEPS = Registry[type[Step]](
    "nnlab.features",
    deskew="warping:Deskew",
    standardize="scaling:Scale",
    whiten="whitening:Whiten",
    pca="pca:Pca",
    patches="patches:Patches",
    gradients="gradients:Gradients",
    pretrained="pretrained:Pretrained",
    polynomial="basis:Polynomial",
    gaussian="basis:Gaussian",
    piecewise_linear="ramps:PiecewiseLinear",
)


@dataclass(frozen=True)
class Pipeline(Saved, tag="pipeline"):
    image: tuple[int, int, int] | None
    encoding: Encoding | None  # none after 8-bit images, where a missing pixel counts as 0
    early: tuple[Step, ...]
    late: tuple[Step, ...]  # scaling first
    embedding: Pretrained | None = None  # it turns raw images into a table, in batches of its own

    @classmethod
    def learn(
        cls,
        x: Array,
        layout: Layout,
        scale: str,
        features: Sequence[AnyFeature],
        seed: int,
        encoding: Encoding | None = None,
    ) -> Pipeline:
        """From training rows alone."""
        random = np.random.default_rng(seed)
        if encoding is None and x.dtype.kind == "f":
            encoding = Encoding.of(x, layout.categories)
        embedding = None
        if features and isinstance(features[0], PretrainedSettings):
            embedding, features = Pretrained.of(features[0], layout), features[1:]
        early = tuple(STEPS[f.type]() for f in features if STEPS[f.type].before_augmenting)
        x = cls(layout.image, encoding, early, (), embedding).begin(x)
        if scale == "auto":
            scale = "pixels" if x.ndim == 4 else "standard"
        numbers = encoding.numbers if encoding and not layout.image else x.shape[1]
        late: list[Step] = [SCALINGS[scale](x).sparing(numbers)]
        if scale == "robust":
            late.append(SoftClip())
        applied = 0
        for settings in features[len(early) :]:
            x, applied = within_range(through(late[applied:], x)), len(late)
            late.append(STEPS[settings.type].learn(settings, x, random))
        return cls(layout.image, encoding, early, tuple(late), embedding)

    def begin(self, x: Array) -> Array:
        """Up to where augmentation happens."""
        if x.dtype.kind == "f":
            x = self.encoding(x) if self.encoding else np.nan_to_num(x)
        if not self.image:
            return x
        x = x.reshape(len(x), *self.image)
        return self.embedding(x) if self.embedding else through(self.early, x)

    def finish(self, x: Array) -> Array:
        return through(self.late, x)

    def finish_in_float32(self, x: Array) -> Array:
        return through([*self.late, np.float32], x)


def through(steps: Sequence[Callable[[Array], Any]], x: Array) -> Array:
    """Apply steps a few rows at a time, so that memory is needed for the result alone."""
    if not steps:
        return x
    most = min(max(2 * rows_in_cache(math.prod(x.shape[1:])), 32), 1024)
    return map_rows(lambda rows: reduce(lambda rows, step: step(rows), steps, rows), x, most)


def within_range(x: Array) -> Array:
    """Refuse features whose sums of squares would overflow."""
    if not max(x.max(), -x.min()) < np.sqrt(np.finfo(x.dtype).max) / 1e4:
        raise RunError(
            "The features are too large to compute with. "
            "Use scale: minmax, or lower the polynomial's degree."
        )
    return x


def shapes(layout: Layout, recipe: Recipe) -> list[tuple[int, ...]]:
    """One row's shape, at most, before the feature steps and after each. Checks their order."""
    encoded = (Encoding.most_columns(recipe.encoding, layout),)
    found: list[tuple[int, ...]] = [layout.image or encoded]
    for number, settings in enumerate(recipe.features):
        step, shape = STEPS[settings.type], found[-1]
        if (step.before_augmenting or step.takes_raw_images) and number:
            raise InputError(f"features: {settings.type} must be the first step; move it there")
        if step.needs_images and len(shape) != 3:
            remedy = "move it forward" if layout.image else "give their shape in data.image"
            raise InputError(f"features: {settings.type} needs images; {remedy}")
        width = step.width(settings, shape)
        found.append(shape if width is None else (width,))
    return found
