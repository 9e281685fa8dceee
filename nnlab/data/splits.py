"""Seeded splits that cannot leak.

Rows that share a group stay on one side. Rows with times are scored only by a model of earlier
ones. Otherwise the draw is at random, and stratified by class.
"""

import logging
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nnlab.config.validation import Validation
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows, Split
from nnlab.core.errors import InputError
from nnlab.data.cells import listing

Random = np.random.Generator
SCORED_LATER = 1 / 3  # the share of the groups on both sides of a date that go to the later side

log = logging.getLogger("nnlab")


class Units(NamedTuple):
    """What is drawn: the groups, or else the single rows."""

    of_row: Array
    sizes: Array
    strata: list[Array]  # the units of each class, shuffled


def validation_splits(
    rows: Rows, layout: Layout, validation: Validation | None, seed: int
) -> list[Split]:
    if validation is None:
        return [_split(np.zeros(len(rows), bool))]
    strata = rows.y if layout.task == "classification" else np.zeros(len(rows), int)
    random, folds = np.random.default_rng([seed, 1]), validation.folds
    repeats = range(validation.repeats if rows.times is None else 1)  # time has only one order
    if folds is None:
        share = validation.holdout or 0.2
        return [
            hold_out(strata, share, random, "validation", rows.groups, rows.times) for _ in repeats
        ]
    if rows.times is not None:
        shares = np.arange(1, folds + 1) / (folds + 1)
        return _forward(rows.times, shares, rows.groups, random, "validation")
    splits = [split for _ in repeats for split in _folds(strata, folds, rows.groups, random)]
    counts = np.bincount(strata)
    if rare := [label for label, n in zip(layout.classes, counts, strict=False) if n < folds]:
        log.warning(
            f"Some classes ({listing(rare)}) have fewer training rows than the {folds} folds, "
            "so only some folds score them. A class of one row is trained on and never scored."
        )
    return splits


def hold_out(
    strata: Array,
    share: float,
    random: Random,
    key: str,
    groups: Array | None = None,
    times: Array | None = None,
) -> Split:
    """Hold out the latest rows, or a share of each class: at least one unit, and never the last."""
    if times is not None:
        return _forward(times, np.array([1 - share]), groups, random, key)[0]
    units = _units(strata, groups, random)
    running = [
        np.cumsum(units.sizes[each]) if groups is not None else np.arange(1, len(each) + 1)
        for each in units.strata
    ]
    totals = np.array([rows[-1] for rows in running])
    # Rounding the running total keeps the whole share exact.
    quotas = np.diff(np.round(np.cumsum(totals) * share), prepend=0)
    held = np.zeros(len(units.sizes), bool)
    for stratum, rows, quota in zip(units.strata, running, quotas, strict=True):
        nearest = int(np.abs(rows - quota).argmin())
        held[stratum[: min(nearest + 1, len(stratum) - 1)]] = True
    if not held.any():
        raise InputError(
            f"{_counted(units)} are too few to hold any out. Set {_remedy(key, groups)}"
        )
    return _split(held[units.of_row])


def _folds(strata: Array, folds: int, groups: Array | None, random: Random) -> list[Split]:
    units = _units(strata, groups, random)
    order = np.concatenate([each if units.sizes[each].sum() > 1 else [] for each in units.strata])
    if len(order) < folds:
        raise InputError(
            f"{_counted(units)} to train on are too few for {folds} folds. "
            f"Lower validation.folds, or set {_remedy('validation', groups)}"
        )
    fold = np.full(len(units.sizes), -1)
    fold[order.astype(int)] = np.arange(len(order)) % folds
    return [_split(fold[units.of_row] == number) for number in range(folds)]


def _units(strata: Array, groups: Array | None, random: Random) -> Units:
    """In an order that does not depend on what the classes and groups are called."""
    of_row = np.arange(len(strata))
    if groups is not None:
        _, first, of_row = np.unique(groups, return_index=True, return_inverse=True)
        of_row = np.argsort(np.argsort(first))[of_row]
        # A group of mixed classes counts for its rarest, which most needs to be shared out.
        rarest_first = np.argsort(np.bincount(strata)[strata], kind="stable")
        strata = strata[rarest_first[np.unique(of_row[rarest_first], return_index=True)[1]]]
    order = random.permutation(len(strata))
    shuffled = strata.astype(np.min_scalar_type(strata.max()))[order]  # small types sort faster
    edges = np.cumsum(np.bincount(strata))
    by_class = filter(len, np.split(order[np.argsort(shuffled, kind="stable")], edges))
    return Units(of_row, np.bincount(of_row), sorted(by_class, key=lambda units: int(units[0])))


def _forward(
    times: Array, shares: Array, groups: Array | None, random: Random, key: str
) -> list[Split]:
    """Cut after each share of the rows. A split scores the rows up to the next cut."""
    known = times == times  # a row without a time is never scored
    moments, rank, counts = np.unique(times[known], return_inverse=True, return_counts=True)
    if len(moments) <= len(shares):
        raise InputError(
            f"{len(moments)} different times are too few to score later rows "
            f"{'in so many folds' if len(shares) > 1 else 'by earlier ones'}. "
            f"Set data.time: none, or change {key}."
        )
    moment = np.full(len(times), -1)
    moment[known] = rank
    passed, cuts = np.cumsum(counts) / counts.sum(), [0]
    for left, share in zip(range(len(shares), 0, -1), shares, strict=True):
        nearest = int(np.abs(passed - share).argmin()) + 1
        cuts.append(min(max(nearest, cuts[-1] + 1), len(moments) - left))
    return [
        _keeping_groups_apart(moment < start, (moment >= start) & (moment < end), groups, random)
        for start, end in pairwise([*cuts[1:], len(moments)])
    ]


def _keeping_groups_apart(
    earlier: Array, later: Array, groups: Array | None, random: Random
) -> Split:
    """A group with rows on both sides keeps those on one side only."""
    if groups is not None:
        both = random.permutation(np.intersect1d(groups[earlier], groups[later]))
        wanted = round(len(both) * SCORED_LATER)
        if np.isin(groups[later], both).all():
            wanted = max(wanted, 1)
        earlier = earlier & ~np.isin(groups, both[:wanted])
        later = later & ~np.isin(groups, both[wanted:])
        if not earlier.any():
            raise InputError(
                "The earliest rows are all of one group, which the later rows share, so they "
                "cannot be split by both group and time. Set data.group or data.time to none."
            )
    return Split(np.flatnonzero(earlier), np.flatnonzero(later))


def _counted(units: Units) -> str:
    rows, groups = len(units.of_row), len(units.sizes)
    return f"{rows} rows" + (f" in {groups} groups or sets of copies" if groups < rows else "")


def _remedy(key: str, groups: Array | None) -> str:
    return f"{key}: none" + ("." if groups is None else ", or choose another data.group.")


def _split(held: Array) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))
