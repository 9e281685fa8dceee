"""What a model says of some rows, before any calibration."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nnlab.core.arrays import Array


class Answers(NamedTuple):
    y: Array  # its own decisions, like `Rows.y`
    class_scores: Array  # (rows, classes) float32, larger for a likelier class; no columns if none


def joined(parts: Iterable[Answers]) -> Answers:
    return Answers(*map(np.concatenate, zip(*parts, strict=True)))
