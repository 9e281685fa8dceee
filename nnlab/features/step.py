"""What every step between raw rows and the model has in common."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved

Term = tuple[str, ...]  # the names of the columns whose product a feature is; () is the constant


@dataclass(frozen=True)
class Step(Saved):
    """Learnt from training rows, then applied to any rows, each on its own.

    Rows are (n, columns), or (n, channels, height, width) for as long as they are images.
    """

    needs_images: ClassVar[bool] = False
    before_augmenting: ClassVar[bool] = False  # for a step that would undo augmentation
    takes_raw_images: ClassVar[bool] = False  # for a costly one, which scaling then follows

    @classmethod
    def learn(cls, settings: Any, x: Array, random: np.random.Generator) -> Self:
        return cls()

    @staticmethod
    def width(settings: Any, shape: tuple[int, ...]) -> int | None:
        """At most how many columns it makes, known before learning; None if it keeps the shape."""
        return None

    def __call__(self, x: Array) -> Array:
        raise NotImplementedError

    def terms(self, before: list[Term]) -> list[Term]:
        """What its outputs are called, given its inputs."""
        return before


@dataclass(frozen=True)
class Reorder(Step, tag="reorder"):
    """The same columns in another order. Only models migrated from format 1 have this step."""

    columns: Array

    def __call__(self, x: Array) -> Array:
        return x.take(self.columns, axis=1)
