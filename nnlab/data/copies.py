"""Rows that occur more than once. A model that is scored on a copy has only to remember it."""

from functools import lru_cache

import numpy as np

from nnlab.compute.threads import parallel, pieces, using_threads
from nnlab.core.arrays import Array

FEW_VALUES = 12  # in a discrete column whose values are not consecutive whole numbers
FEW_ROWS = 20  # so few different rows of discrete columns are all the cases that there are
FIRST_LOOK = 32  # bytes of each row
COMMON = 20  # a row is the usual case if it has more copies than this, and is one row in this many
WIDEST_TAGGED = 200  # columns; in a wider table, the search for tags would slow loading
ENOUGH_ROWS = 3000  # to find tags in
FEWEST_PAIRS = 12  # that would differ by chance; fewer may all agree by luck


def first_copies(*parts: Array) -> Array:
    """For each row of the parts, counted through, the number of the first row that equals it."""
    parts = tuple(part.astype(np.result_type(*parts), copy=False) for part in parts)
    # A few columns from the middle tell most rows apart, and only the rest need a full look.
    width, few = parts[0].shape[1], max(FIRST_LOOK // parts[0].itemsize, 1)
    middle = slice(start := max(width - few, 0) // 2, start + few)
    brief = np.concatenate([_row_hashes(part[:, middle]) for part in parts]).astype(np.uint32)
    first, ordered = np.arange(len(brief)), np.sort(brief)
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        marked = np.zeros(2**20, bool)  # going by 20 bits needs no search, and adds few rows
        marked[repeated >> 12] = True
        alike = marked.take(brief >> 12)
        chosen = np.split(alike, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
        hashes = [_row_hashes(part[rows]) for part, rows in zip(parts, chosen, strict=True)]
        _, earliest, kind = np.unique(np.concatenate(hashes), True, True)
        first[alike] = np.flatnonzero(alike)[earliest[kind]]
    return first


def with_copies(x: Array, groups: Array | None, first: Array | None = None) -> Array | None:
    """The groups, joined so that copies share a number. None if every row stands alone.

    `first` is the rows' `first_copies`, if those are known.
    """
    copies = _copy_numbers([x], first)
    if copies is None or groups is None:
        return groups if copies is None else copies
    from scipy.sparse import coo_array, csgraph

    # Two subjects who share a row are one group: a component of the graph that links the two.
    nodes = np.unique(groups, return_inverse=True)[1], copies + len(x)
    links = coo_array((np.ones(len(x), bool), nodes), shape=(2 * len(x), 2 * len(x)))
    joined = np.asarray(csgraph.connected_components(links, directed=False)[1][nodes[0]])
    # Chains of shared rows can tie most subjects together, and leave no split at all.
    return groups if np.bincount(joined).max() > len(x) / 2 else joined


def copied_from(train: Array, test: Array, first: Array | None = None) -> Array:
    """For each test row, whether it is a copy of a training row."""
    copies = _copy_numbers([train, test], first)
    if copies is None:
        return np.zeros(len(test), bool)
    return np.isin(copies[len(train) :], copies[: len(train)])


def telling_columns(x: Array, y: Array) -> Array | None:
    """The columns of many values, if rows that are alike in them are copies but for a tag.

    A tag, such as `source` or `replicate`, has few values, and leaves the targets `y` as they are.
    """
    if x.shape[1] > WIDEST_TAGGED:
        return None
    some = np.sort(x[:: len(x) // 300 + 1], axis=0)
    variety = (some[1:] > some[:-1]).sum(axis=0) + 1
    columns = np.flatnonzero(variety > FEW_VALUES)
    if not 1 < len(columns) < x.shape[1]:
        return None
    if len(x) > 2 * ENOUGH_ROWS:  # a sample by value has a row's copies too
        finest = variety.argmax()
        rows = np.flatnonzero(x[:, finest] <= some[len(some) * ENOUGH_ROWS // len(x), finest])
        x, y = x[rows], y[rows]
    first = first_copies(x[:, columns])
    again = np.flatnonzero(first != np.arange(len(x)))
    if len(again) < FEWEST_PAIRS:
        return None
    again = again[first_copies(x)[again] == again]  # no exact copies
    return columns if share_targets(y[again], y[first[again]]) else None


def share_targets(one: Array, other: Array) -> bool:
    """Whether pairs of rows nearly always have the same targets, as random pairs would not."""
    differing = (one != other).any(axis=1).sum()
    if len(one) < max(FEWEST_PAIRS, 10 * differing):
        return False
    by_chance = (one != np.random.default_rng(0).permutation(other)).any(axis=1).sum()
    return bool(by_chance >= FEWEST_PAIRS and differing <= by_chance / 10)


def _copy_numbers(parts: list[Array], first: Array | None) -> Array | None:
    """As `first_copies`, but rows that repeat by nature keep their own. None if all do."""
    first = first_copies(*parts) if first is None else first
    own = np.arange(len(first))
    if (first == own).all():
        return None
    counts = np.bincount(first)
    if _repeat_by_nature(parts, counts[counts > 0]):
        return None
    usual = counts > max(COMMON, len(first) / COMMON)
    return np.where(usual[first], own, first)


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
    weights, hashes = _odd_numbers(words), np.empty(len(x), np.uint64)

    def fill(piece: slice) -> None:
        rows = x[piece]
        own = np.zeros((len(rows), words), np.uint64)
        if rows.dtype.kind == "f":  # -0 is 0, and every NaN is the same
            rows = rows + 0
            rows[np.isnan(rows)] = np.nan
        own.view(x.dtype)[:, : x.shape[1]] = rows
        own ^= own >> 32
        own *= weights
        own ^= own >> 32
        hashes[piece] = own @ weights

    with using_threads():
        parallel(fill, pieces(len(x), 2**16 // words))  # small enough to stay in cache
    return hashes


@lru_cache(4)
def _odd_numbers(count: int) -> Array:
    return np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64) | 1
