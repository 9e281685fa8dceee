"""What is scored: predictions beside the truth."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnlab.core.arrays import Array


@dataclass(frozen=True)
class Scored:
    truth: Array  # (rows,) class indices, or (rows, targets) values
    y: Array  # like `truth`
    probabilities: Array | None = None  # (rows, classes)
    rare: int = 1  # of two classes, the one with fewer training rows
    groups: Array | None = None  # rows of one group are not independent evidence
    variance: Array | None = None  # R² is measured against this, in place of the truth's own

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def are_classes(self) -> bool:
        return self.truth.ndim == 1

    def group_index(self) -> Array:
        """Each row's group, numbered from 0. Without groups, each row is its own."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    def blocks(self, most: int) -> Array:
        """Each row's block, numbered from 0: whole groups, dealt out at random."""
        group = self.group_index()
        return np.asarray(np.random.default_rng(0).permutation(group.max() + 1)[group] % most)

    def take(self, rows: Array | slice) -> Self:
        return replace(
            self,
            truth=self.truth[rows],
            y=self.y[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            groups=None if self.groups is None else self.groups[rows],
        )
