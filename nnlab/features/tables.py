"""Making a table all numbers: missing cells are filled, and categories become 0/1 columns."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.features.step import Step, Term


@dataclass(frozen=True)
class Encoding(Step, tag="encoding"):
    """The numeric columns come first. A missing or unknown category is 0 in all its columns."""

    numeric: Array  # column numbers
    means: Array  # what fills each of them
    sources: Array  # for each 0/1 column, the column that it comes from...
    levels: Array  # ...and the level that it stands for

    @classmethod
    def of(cls, x: Array, categorical: Collection[int]) -> "Encoding":
        numeric = np.delete(np.arange(x.shape[1]), list(categorical))
        means = x.mean(axis=0, dtype=np.float64)[numeric]
        for k in np.flatnonzero(np.isnan(means)):
            known = _known(x[:, numeric[k]])
            means[k] = known.mean() if len(known) else 0.0
        pairs = [(j, level) for j in sorted(categorical) for level in np.unique(_known(x[:, j]))]
        sources, levels = np.array(pairs, np.int64).reshape(-1, 2).T
        return cls(numeric, means.astype(x.dtype), sources, levels)

    def __call__(self, x: Array) -> Array:
        numbers = x if len(self.numeric) == x.shape[1] else x[:, self.numeric]
        if (missing := np.isnan(numbers)).any():
            numbers = np.where(missing, self.means, numbers)
        if not len(self.sources):
            return numbers
        return np.hstack([numbers, x[:, self.sources] == self.levels])

    def column_terms(self, layout: Layout) -> list[Term]:
        names = column_names(layout)
        pairs = zip(self.sources, self.levels, strict=True)
        indicators = [f"{names[j]} = {layout.categories[j][level]}" for j, level in pairs]
        return [(name,) for name in [names[j] for j in self.numeric] + indicators]


def column_names(layout: Layout) -> list[str]:
    """Distinct names, numbered where the data has none or repeats one."""
    if len(set(layout.columns)) == layout.width:
        return list(layout.columns)
    return [f"{name} ({j + 1})" for j, name in enumerate(layout.columns or ["x"] * layout.width)]


def _known(column: Array) -> Array:
    return np.asarray(column[~np.isnan(column)])
