"""A model's training inputs, kept as what they are made from."""

from dataclasses import dataclass

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.saved import Saved
from nnlab.features.augmentation import Distortions
from nnlab.features.pipeline import Pipeline
from nnlab.features.scaling import Scale


@dataclass(frozen=True)
class Examples(Saved, tag="examples"):
    """Example k is the raw row `sources[k]`, distorted if it is virtual, through the pipeline.

    An 8-bit image takes 3 KB in this form, where its copies' patch features can take 250 KB.
    """

    pipeline: Pipeline
    raw: Array
    sources: Array  # (examples,) row numbers in `raw`
    distortions: Distortions | None
    distortion_of: Array  # (examples,) numbers in `distortions`, or -1 for the row as it is

    @classmethod
    def of(cls, pipeline: Pipeline, raw: Array) -> Examples:
        return cls(pipeline, raw, np.arange(len(raw)), None, np.full(len(raw), -1))

    def with_copies(self, rows: Array, distortions: Distortions) -> Examples:
        """These examples, then virtual ones: the raw `rows`, once or more, each distorted."""
        sources = np.append(self.sources, np.resize(rows, len(distortions)))
        distortion_of = np.append(self.distortion_of, np.arange(len(distortions)))
        return Examples(self.pipeline, self.raw, sources, distortions, distortion_of)

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, examples: Array | slice) -> Array:
        x = self.pipeline.begin(self.raw[self.sources[examples]])
        if self.distortions is not None:
            numbers = self.distortion_of[examples]
            x, virtual = x.astype(np.result_type(x, np.float32), copy=False), numbers >= 0
            x[virtual] = self.distortions[numbers[virtual]](x[virtual])
        return self.pipeline.finish(x)

    def byte_unit(self) -> float | None:
        """If the examples are the raw rows' bytes times one number, that number."""
        pipeline, [scale, *others] = self.pipeline, self.pipeline.late
        changed = others or pipeline.early or pipeline.embedding or self.distortions is not None
        if changed or self.raw.dtype != np.uint8 or not isinstance(scale, Scale):
            return None
        return None if scale.factor.ndim or scale.offset.any() else float(scale.factor)

    def size(self, examples: Array) -> int:
        """About how many bytes `take` would hold."""
        return len(np.unique(self.sources[examples])) * int(self.raw[0].nbytes) + 16 * len(examples)

    def take(self, examples: Array) -> Examples:
        """These examples alone, with only the raw rows that they need."""
        rows, sources = np.unique(self.sources[examples], return_inverse=True)
        numbers, distortions = self.distortion_of[examples], self.distortions
        if distortions is not None:
            distortions = distortions[numbers[numbers >= 0]]
            numbers = np.where(numbers >= 0, np.cumsum(numbers >= 0) - 1, -1)
        return Examples(self.pipeline, self.raw[rows], sources, distortions, numbers)
