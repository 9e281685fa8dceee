"""Piecewise-linear encoding of numeric columns (Gorishniy et al., 2022)."""

import math
from dataclasses import dataclass

import numpy as np

from nnlab.compute.rows import flat
from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.features.scaling import sample_of
from nnlab.features.step import Step, Term


@dataclass(frozen=True)
class PiecewiseLinear(Step, tag="piecewise_linear"):
    """height × clip((x - start) / (end - start), 0, 1), for each bin of each column.

    The heights put a column's ends 2 apart, however many bins it has. Two values stay 1 apart.
    """

    sources: Array  # for each ramp, its column
    starts: Array
    ends: Array
    heights: Array

    @classmethod
    def learn(
        cls, settings: features.PiecewiseLinear, x: Array, random: np.random.Generator
    ) -> PiecewiseLinear:
        shares, ramps = np.linspace(0, 1, settings.bins + 1), []
        x = flat(x)
        quantiles = np.quantile(sample_of(x), shares, axis=0, method="nearest")
        quantiles[0], quantiles[-1] = x.min(axis=0), x.max(axis=0)
        for column, edges in enumerate(map(np.unique, quantiles.T)):
            bins = len(edges) - 1
            height = 2 / math.sqrt(bins) if bins > 1 else 1
            ramps += [(column, edges[k], edges[k + 1], height) for k in range(bins)]
        sources, starts, ends, heights = np.array(ramps or [(0, 0, 1, 0)]).T
        return cls(sources.astype(np.intp), starts, ends, heights.astype(np.float32))

    @staticmethod
    def width(settings: features.PiecewiseLinear, shape: tuple[int, ...]) -> int:
        return settings.bins * math.prod(shape)

    def __call__(self, x: Array) -> Array:
        along = (flat(x).take(self.sources, axis=1) - self.starts) / (self.ends - self.starts)
        return np.asarray(np.multiply(along.clip(0, 1, out=along), self.heights, dtype=np.float32))

    def terms(self, before: list[Term]) -> list[Term]:
        numbers = np.arange(len(self.sources)) - self.sources.searchsorted(self.sources) + 1
        pairs = zip(self.sources, numbers, strict=True)
        return [(f"{' × '.join(before[column])}, ramp {number}",) for column, number in pairs]
