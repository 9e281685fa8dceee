"""Seeded splits of the rows, stratified by class."""

import logging

import numpy as np

from nnlab.config.validation import Validation
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout, Rows, Split
from nnlab.core.errors import InputError
from nnlab.data.cells import listing

log = logging.getLogger("nnlab")


def validation_splits(
    rows: Rows, layout: Layout, validation: Validation | None, seed: int
) -> list[Split]:
    if validation is None:
        return [_split(np.zeros(len(rows), bool))]
    strata = rows.y if layout.task == "classification" else np.zeros(len(rows), int)
    random = np.random.default_rng([seed, 1])
    if validation.folds is None:
        return [hold_out(strata, validation.holdout or 0.2, random, "validation")]
    counts = np.bincount(strata)
    usable = int(counts[counts > 1].sum())
    if usable < validation.folds:
        raise InputError(
            f"{len(rows)} training rows are too few for {validation.folds} folds. "
            "Lower validation.folds, or set validation: none."
        )
    rare = [label for label, n in zip(layout.classes, counts, strict=False) if n < validation.folds]
    if rare:
        log.warning(
            f"Class {listing(rare)} has fewer training rows than the {validation.folds} folds, "
            "so only some folds score it. A class of one row is trained on and never scored."
        )
    order = np.concatenate([group for group in _shuffled_groups(strata, random) if len(group) > 1])
    fold = np.full(len(rows), -1)
    fold[order] = np.arange(usable) % validation.folds
    return [_split(fold == number) for number in range(validation.folds)]


def hold_out(strata: Array, share: float, random: np.random.Generator, key: str) -> Split:
    """Hold out a share of each class: at least one of its rows, and never the last."""
    groups = _shuffled_groups(strata, random)
    sizes = np.array([len(group) for group in groups])
    # Rounding the running total keeps the whole share exact.
    quotas = np.diff(np.round(np.cumsum(sizes) * share), prepend=0).astype(int)
    held = np.zeros(len(strata), bool)
    for group, quota in zip(groups, quotas, strict=True):
        held[group[: min(max(quota, 1), len(group) - 1)]] = True
    if not held.any():
        raise InputError(f"{len(strata)} rows are too few to hold any out. Set {key}: none.")
    return _split(held)


def _shuffled_groups(strata: Array, random: np.random.Generator) -> list[Array]:
    """The rows of each class, in an order that does not depend on what the classes are called."""
    order = random.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    groups = np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)
    return sorted(groups, key=lambda group: int(group[0]))


def _split(held: Array) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))
