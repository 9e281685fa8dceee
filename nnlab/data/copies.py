"""Rows that occur more than once. A model that is scored on a copy has only to remember it."""

import numpy as np

from nnlab.core.arrays import Array

FEW_VALUES = 12  # in a discrete column whose values are not consecutive whole numbers
FEW_ROWS = 20  # so few different rows of discrete columns are all the cases that there are
FIRST_LOOK = 32  # bytes of each row
COMMON = 20  # a row is the usual case if it has more copies than this, and is one row in this many


def with_copies(x: Array, groups: Array | None) -> Array | None:
    """The groups, joined so that copies share a number. None if every row stands alone."""
    copies = _copy_numbers([x])
    if copies is None or groups is None:
        return groups if copies is None else copies
    from scipy.sparse import coo_array, csgraph

    # Two subjects who share a row are one group: a component of the graph that links the two.
    nodes = np.unique(groups, return_inverse=True)[1], copies + len(x)
    links = coo_array((np.ones(len(x), bool), nodes), shape=(2 * len(x), 2 * len(x)))
    joined = np.asarray(csgraph.connected_components(links, directed=False)[1][nodes[0]])
    # Chains of shared rows can tie most subjects together, and leave no split at all.
    return groups if np.bincount(joined).max() > len(x) / 2 else joined


def copied_from(train: Array, test: Array) -> Array:
    """For each test row, whether it is a copy of a training row."""
    dtype = np.result_type(train, test)
    copies = _copy_numbers([train.astype(dtype, copy=False), test.astype(dtype, copy=False)])
    if copies is None:
        return np.zeros(len(test), bool)
    return np.isin(copies[len(train) :], copies[: len(train)])


def _copy_numbers(parts: list[Array]) -> Array | None:
    """For each row, the number of its first copy. Rows that repeat by nature keep their own."""
    # A few columns from the middle tell most rows apart, and only the rest need a full look.
    width, few = parts[0].shape[1], max(FIRST_LOOK // parts[0].itemsize, 1)
    middle = slice(start := max(width - few, 0) // 2, start + few)
    hashes = np.concatenate([_row_hashes(part[:, middle]) for part in parts])
    if (alike := _repeated(hashes)).any() and few < width:
        chosen = np.split(alike, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
        doubtful = (part[rows] for part, rows in zip(parts, chosen, strict=True))
        hashes[alike] = np.concatenate(list(map(_row_hashes, doubtful)))
        alike = _repeated(hashes)
    if not alike.any():
        return None
    _, first, kind, counts = np.unique(hashes, True, True, True)
    if _repeat_by_nature(parts, counts):
        return None
    usual = counts > max(COMMON, len(hashes) / COMMON)
    return np.where(usual[kind], np.arange(len(hashes)), first[kind])


def _repeated(hashes: Array) -> Array:
    ordered = np.sort(hashes)
    return np.isin(hashes, ordered[1:][np.diff(ordered) == 0])


def _repeat_by_nature(parts: list[Array], copies: Array) -> bool:
    """Whether the columns are so few, and so coarse, that chance explains the copies."""
    pairs = copies.sum() * (copies.sum() - 1.0)
    observed, by_chance, few_cases = copies @ (copies - 1.0) / pairs, 1.0, len(copies) <= FEW_ROWS
    if np.gcd.reduce(copies) > 1 and parts[0].shape[1] > 3 and not few_cases:
        return False  # chance does not give every row twice or three times
    for column in range(parts[0].shape[1]):
        cells = np.concatenate([part[:, column] for part in parts], dtype=float)
        values, counts = np.unique(cells, return_counts=True)
        ties, gaps = counts @ (counts - 1.0), np.nan_to_num(np.diff(values), nan=np.inf)
        consecutive = not (values % 1 > 0).any() and gaps[gaps < np.inf].sum() < 2 * len(values)
        if not (consecutive or len(values) <= FEW_VALUES):
            # Rounding makes two values equal about as often as it puts them one step apart.
            neighbours = counts[1:] * counts[:-1] @ (gaps < 1.5 * gaps.min())
            ties, few_cases = min(ties, neighbours), False
        by_chance *= ties / pairs
        if observed > 2 * by_chance and not few_cases:
            return False
    return True


def _row_hashes(x: Array) -> Array:
    """64 bits a row: its bytes as words, each scrambled, then summed with random odd weights."""
    words = -(-x.shape[1] * x.itemsize // 8)
    weights = np.random.default_rng(0).integers(2**64, size=words, dtype=np.uint64) | 1
    block = np.zeros((max(2**15 // words, 1), words), np.uint64)  # small enough to stay in cache
    hashes = np.empty(len(x), np.uint64)
    for start in range(0, len(x), len(block)):
        rows = x[start : start + len(block)]
        if rows.dtype.kind == "f":  # -0 is 0, and every NaN is the same
            rows = np.where(np.isnan(rows), np.nan, rows + 0)
        own = block[: len(rows)]
        own.view(x.dtype)[:, : x.shape[1]] = rows
        scrambled = (own ^ (own >> 32)) * weights
        hashes[start : start + len(rows)] = (scrambled ^ (scrambled >> 32)) @ weights
    return hashes
