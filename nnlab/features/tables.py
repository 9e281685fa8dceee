"""Making a table all numbers: missing cells are filled, and categories become 0/1 columns."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from nnlab.config import recipe
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows
from nnlab.features.level_means import MOST_CLASSES, LevelMeans, targets_to_average
from nnlab.features.step import Step, Term


@dataclass(frozen=True)
class Encoding(Step, tag="encoding"):
    """The numeric columns come first, then level means, categories and missing indicators.

    A missing or unknown category is 0 in all its 0/1 columns.
    """

    numeric: Array  # column numbers
    means: Array  # what fills each of them
    sources: Array  # for each 0/1 column, the column that it comes from...
    levels: Array  # ...and the level that it stands for
    level_means: tuple[LevelMeans, ...] = ()
    gapped: tuple[int, ...] = ()  # the columns that have a missing indicator

    @classmethod
    def of(cls, x: Array, categorical: Collection[int], most_levels: int | None = None) -> Encoding:
        numeric = np.delete(np.arange(x.shape[1]), list(categorical))
        means = x.mean(axis=0, dtype=np.float64)[numeric]
        for k in np.flatnonzero(np.isnan(means)):
            known = _known(x[:, numeric[k]])
            means[k] = known.mean() if len(known) else 0.0
        pairs = [(j, at) for j in sorted(categorical) for at in _commonest(x[:, j], most_levels)]
        sources, levels = np.array(pairs, np.int64).reshape(-1, 2).T
        return cls(numeric, means.astype(x.dtype), sources, levels)

    @classmethod
    def with_settings(
        cls, settings: recipe.Encoding, x: Array, y: Array, layout: Layout
    ) -> Encoding:
        encoding = cls.of(x, layout.categories, settings.most_levels)
        if many := _of_many_levels(settings, layout):
            targets = targets_to_average(y)
            means = [LevelMeans.of(x, j, len(layout.categories[j]), targets) for j in many]
            encoding = replace(encoding, level_means=tuple(means))
        if settings.missing_indicators and not layout.image:
            gapped = np.intersect1d(encoding.numeric, np.flatnonzero(np.isnan(x).any(axis=0)))
            encoding = replace(encoding, gapped=tuple(gapped.tolist()))
        return encoding

    @staticmethod
    def most_columns(settings: recipe.Encoding, layout: Layout) -> int:
        numeric, most = layout.width - len(layout.categories), settings.most_levels or math.inf
        levels = sum(min(len(levels), most) for levels in layout.categories.values())
        means = len(_of_many_levels(settings, layout)) * max(MOST_CLASSES, len(layout.targets))
        return int(numeric * (1 + settings.missing_indicators) + levels + means)

    @property
    def numbers(self) -> int:
        """How many of its columns are not 0/1."""
        return len(self.numeric) + sum(each.means.shape[1] for each in self.level_means)

    def __call__(self, x: Array) -> Array:
        numbers = x if len(self.numeric) == x.shape[1] else x[:, self.numeric]
        if (missing := np.isnan(numbers)).any():
            numbers = np.where(missing, self.means, numbers)
        if not (len(self.sources) or self.level_means or self.gapped):
            return numbers
        means = [each(x) for each in self.level_means]
        gaps = np.isnan(x[:, list(self.gapped)])
        return np.hstack([numbers, *means, x[:, self.sources] == self.levels, gaps])

    def for_training(self, rows: Rows, train: Array) -> Array:
        """The same, but the level means of the rows in `train` come from other rows."""
        encoded, x, targets = self(rows.x), rows.x[train], targets_to_average(rows.y[train])
        units = train if rows.groups is None else rows.groups[train]
        units = np.unique(units, return_inverse=True)[1]
        means = [each.from_other_rows(x, targets, units) for each in self.level_means]
        encoded[train, len(self.numeric) : self.numbers] = np.hstack(means)
        return encoded

    def column_terms(self, layout: Layout) -> list[Term]:
        names = column_names(layout)
        terms = [names[j] for j in self.numeric]
        for each in self.level_means:
            terms += [f"{names[each.column]}, mean {k + 1}" for k in range(each.means.shape[1])]
        pairs = zip(self.sources, self.levels, strict=True)
        terms += [f"{names[j]} = {layout.categories[j][level]}" for j, level in pairs]
        return [(name,) for name in terms + [f"{names[j]} is missing" for j in self.gapped]]


def column_names(layout: Layout) -> list[str]:
    """Distinct names, numbered where the data has none or repeats one."""
    if len(set(layout.columns)) == layout.width:
        return list(layout.columns)
    return [f"{name} ({j + 1})" for j, name in enumerate(layout.columns or ["x"] * layout.width)]


def _known(column: Array) -> Array:
    return np.asarray(column[~np.isnan(column)])


def _commonest(column: Array, most: int | None) -> Array:
    counts = np.bincount(_known(column).astype(np.intp))
    levels = np.argsort(-counts, kind="stable")[:most]
    return np.sort(levels[counts[levels] > 0])


def _of_many_levels(settings: recipe.Encoding, layout: Layout) -> list[int]:
    most = settings.most_levels or math.inf
    return [j for j, levels in sorted(layout.categories.items()) if len(levels) > most]
