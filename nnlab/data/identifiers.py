"""Columns that count or name the rows, or their groups. As inputs they would give labels away."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from nnlab.core.arrays import Array
from nnlab.core.dataset import Label
from nnlab.data.cells import as_number, spaced
from nnlab.data.copies import share_targets
from nnlab.data.table import Table

_ROW_NAMES = re.compile(r"Unnamed: 0(\.\d)?|\.\.\.1|row\.?names")
_SUBJECTS = (
    "u?subj(ect)?|patient|participant|person|individual|respondent|speaker|writer|user|customer|"
    "client|student|employee|animal|mouse|rat|chick|donor|household|family"
)
_NUMBERED = "id|identifier|no|nr|nbr|num|number|code|key|#"
_SUBJECT = re.compile(rf"(id )?({_SUBJECTS})( ?({_NUMBERED}|name))?|(pat|pt|cust) ?({_NUMBERED})")
_ID = re.compile(
    rf"(.+ )?(id|identifier|uuid|guid|[upr]id|mrn)|id .+|"
    rf"(sample|specimen|case|record|serial|study|session|image|lesion) ?({_NUMBERED})"
)
_CODE = re.compile(r"(\D+)\d\d+")
_ROW_NUMBER = re.compile(r"idx|index|row|no|#")
_MEASURES = re.compile(
    r"\b(year|yr|quarter|month|week|day|hour|minute|second|time|period|age|dose|depth|height|"
    r"weight|length|distance|speed|size|temp|temperature)s?\b|^[tx]$"
)
FEWEST_GROUPS = 10  # with fewer values, an id such as class_id is a kind
FEWEST_SUBJECTS = 5
FEWEST_UNNAMED = 20  # for a group that only its values give away


def _are_whole(values: Array) -> bool:
    return not (values > np.floor(values)).any()


def row_labels(table: Table, spared: Collection[int] = ()) -> list[int]:
    """Columns that are named as row names or identifiers, and have a value for each row."""
    found = []
    for column, name in enumerate(table.names):
        words = spaced(name)
        # R calls the row names X when it reads them back in.
        reread = name == "X" and column == 0 and table.width > 3 and "Y" not in table.names
        if column in spared:
            continue
        if _ROW_NAMES.fullmatch(name):
            found.append(column)
        elif reread or any(each.fullmatch(words) for each in (_ID, _ROW_NUMBER, _SUBJECT)):
            values = table.values[:, column]
            values = np.sort(values[values == values])
            if len(values) > len(table) / 2 and _are_whole(values) and np.diff(values).all():
                found.append(column)
    return found


def repeated_ids(table: Table, spared: Collection[int], identifiers: Collection[int]) -> list[int]:
    """The group, if there is one, then any finer identifiers that lie within it.

    A subject's id comes before any other, and the finest before the coarser.
    """
    candidates, texts = [], {*identifiers, *table.levels}
    for column in range(table.width) if table.names else sorted(texts):
        words = spaced(table.name(column))
        is_subject, is_id = bool(_SUBJECT.fullmatch(words)), bool(_ID.fullmatch(words))
        if column in spared or not (is_subject or is_id or column in texts):
            continue
        values, index = table.distinct(column)
        if not (is_subject or is_id) and column not in identifiers and len(values) < FEWEST_UNNAMED:
            continue  # a few kinds
        sizes = np.bincount(index + 1, minlength=2)[1:]
        is_code = column in table.levels or words.endswith("id")
        if sizes.max() < 2 or not (is_code or _are_whole(table.values[:, column])):
            continue
        if is_subject and all(any(map(str.isdigit, str(value))) for value in values[:100]):
            fits = len(values) >= FEWEST_SUBJECTS
        elif is_subject or is_id:
            fits = len(values) >= FEWEST_GROUPS
        else:  # such as names: most must recur, and none be a stock phrase
            recur = sizes[sizes > 1].sum() > len(table) / 2 and sizes.max() < len(table) / 10
            fits = bool(recur) and (column in identifiers or _are_serial_codes(values))
        if fits:
            candidates.append((is_subject, is_id, len(values), -column))
    found: list[int] = []
    for is_subject, _, count, negated in sorted(candidates, reverse=True):
        # People within families, or images within lesions: the coarser id is the one that leaks.
        wider = found and (is_subject or count >= FEWEST_UNNAMED)
        if not found or (wider and _lies_within(table, found[0], -negated)):
            found.insert(0, -negated)
    return found


def _are_serial_codes(words: Sequence[Label]) -> bool:
    """Such as S01, S02 and so on: one prefix, then numbers of one length, with hardly a gap."""
    codes = [_CODE.fullmatch(str(word)) for word in words]
    if len({code and (code[1], len(code[0])) for code in codes}) > 1 or not codes[0]:
        return False
    numbers = [int(code[0][len(code[1]) :]) for code in codes if code]
    return len(words) >= FEWEST_UNNAMED and max(numbers) - min(numbers) < 1.5 * len(words)


def _lies_within(table: Table, fine: int, coarse: int) -> bool:
    (_, inner), (values, outer) = table.distinct(fine), table.distinct(coarse)
    return len(np.unique(inner * (len(values) + 1) + outer)) == len(np.unique(inner))


def numbered_subject(table: Table, spared: Collection[int], y: Array) -> int | None:
    """A column of whole numbers, whatever its name, of which each has several rows of one class."""
    # An id stands near an edge, and searching all of a wide table would slow its loading.
    edges = [column for column in range(table.width) if not 10 <= column < table.width - 10]
    # Runs of rows, from all over the table, as it may be sorted by class.
    starts = np.arange(0, len(table), max(len(table) // 40, 50))
    rows = (starts[:, None] + np.arange(50)).ravel()
    rows = rows[rows < len(table)]
    for column in edges:
        if column in spared or column in table.levels:
            continue
        values = table.values[:, column]
        likely = _are_whole(values[:20]) and _ties_share_targets(values[rows], y[rows])
        if likely and _numbers_subjects(table, values, y):
            return column
    return None


def _ties(values: Array, order: Array) -> tuple[Array, Array]:
    """The pairs of rows that have the same value, and are neighbours in that sorted order."""
    tied = np.flatnonzero(values[order[1:]] == values[order[:-1]])
    return order[tied], order[tied + 1]


def _ties_share_targets(values: Array, y: Array) -> bool:
    one, other = _ties(values, np.argsort(values))
    return share_targets(y[one], y[other])


def _numbers_subjects(table: Table, values: Array, y: Array) -> bool:
    rows = np.flatnonzero(_without_copies(table.values, values) & np.isfinite(values))
    values, y = values[rows].astype(np.float64), y[rows]
    numbers, first = np.unique(values, return_index=True)
    classes = np.unique(y[first], axis=0, return_inverse=True)[1].ravel()
    counts = np.bincount(classes)
    if not max(FEWEST_UNNAMED, 3 * len(counts)) <= len(numbers) <= len(values) / 2:
        return False
    if not (_are_whole(numbers) and np.median(np.diff(numbers)) == 1):
        return False
    # A measurement may settle the class too, but then neighbouring values mostly agree.
    by_chance = len(numbers) - counts @ counts / len(numbers)
    jumps = np.count_nonzero(np.diff(classes)) >= max(6, by_chance / 2)
    in_turn = values[0] in (0, 1) and np.isin(np.diff(values), (0, 1)).all()
    return bool(jumps or in_turn) and _ties_share_targets(values, y)


def group_numbers(table: Table, column: int) -> Array:
    """A hash of each group's name, so that two files agree. A row without one is below 0."""
    words, index = table.distinct(column)
    hashes = np.array([*(xxh3_64_intdigest(str(word).encode()) >> 1 for word in words), 0])
    return np.where(index < 0, -1 - np.arange(len(index)), hashes[index])


def counters(
    table: Table,
    spared: Collection[int],
    targets: Sequence[int],
    y: Array | None,
    *,
    regression: bool,
) -> list[int]:
    """Columns that count the rows, in any order and perhaps with gaps, whatever their names."""
    with np.errstate(invalid="ignore", over="ignore"):
        whole = np.flatnonzero(~(table.values[:5] % 1 > 0).any(axis=0))
        if not len(whole):
            return []
        rows = {row.tobytes(): row[whole] for row in table.values[:200]}
        first = np.sort([*rows.values()], axis=0)
        likely = (np.diff(first, axis=0) == 0).sum(axis=0) <= len(first) / 10
        likely &= ~(first % 1 > 0).any(axis=0)
    found = []
    for column in whole[likely].tolist():
        if column in spared:
            continue
        name, values = spaced(table.name(column)), table.values[:, column].astype(np.float64)
        if column in table.levels:  # such as 001, 002
            words, index = table.distinct(column)
            values = np.array([*map(as_number, words), None], np.float64)[index]
        kept = _without_copies(table.values, values)
        known = kept & np.isfinite(values)
        if not known.sum() > kept.sum() / 2:
            continue
        values = values[known]
        counts = _counts(values, table.width)
        if not counts and not _MEASURES.search(name) and _has_even_steps(values):
            # An experimenter's settings may have those too, so it must also be seen to leak.
            by_class = y is not None and not regression and _runs_by_class(values, y[known, 0])
            counts = by_class or _hides_copies(table.values[known], column)
        if counts:
            # Years count up too, as does what an experimenter varies in even steps.
            years = re.search("year|yr", name) and 1500 < values.min() < values.max() < 2200
            designed = _MEASURES.search(name) or _is_a_design(table, values, targets)
            if not (years or (regression and designed)):
                found.append(column)
    return found


def _is_a_design(table: Table, values: Array, targets: Sequence[int]) -> bool:
    """Even steps of more than 1, unless they only give the rank of the target."""
    steps = np.diff(np.sort(values))
    if not (targets and len(values) == len(table) and 1 < steps.min() == steps.max()):
        return False
    changes = np.diff(table.values[np.argsort(values), targets[0]].astype(np.float64))
    return bool((changes > 0).any() and (changes < 0).any())


def _without_copies(rows: Array, values: Array) -> Array:
    """Which rows to judge a column by: a row that was copied took its number with it."""
    first, again = _ties(values, np.argsort(values, kind="stable"))
    earlier, later = rows[first, :20], rows[again, :20]
    kept = np.ones(len(values), bool)
    kept[again] = ~((earlier == later) | (earlier != earlier)).all(axis=1)
    return kept


def _has_even_steps(values: Array) -> bool:
    """Whether different whole numbers lack the long gaps that chance would leave among them."""
    steps = np.diff(np.sort(values))
    if not (len(steps) and steps.all() and _are_whole(values)):
        return False
    return bool(len(steps) * np.exp(-steps.max() / steps.mean()) >= 10)


def _runs_by_class(values: Array, y: Array) -> bool:
    y = y[np.argsort(values)]
    return bool(0 < np.count_nonzero(y[1:] != y[:-1]) < len(np.unique(y)))


def _hides_copies(rows: Array, column: int) -> bool:
    """Whether many rows differ from another in this column alone."""
    return len({row.tobytes() for row in np.delete(rows, column, axis=1)}) < 0.9 * len(rows)


def _counts(values: Array, columns: int) -> bool:
    """Whether whole numbers lie so close together that measurements would have had ties."""
    steps = np.diff(np.sort(values))
    if not (steps.any() and _are_whole(values) and np.abs(values).max() < 2**53):
        return False
    ties, steps = int((steps == 0).sum()), steps[steps > 0].astype(np.int64)
    step = float(np.median(steps)) / int(np.gcd.reduce(steps))
    expected_ties = len(values) / (2 * step)
    in_order = abs(np.sign(np.diff(values)).sum()) > 0.9 * len(steps)
    enough = 4 if in_order else 10 + 2 * np.log(columns)  # among many, chance makes odd ones
    return bool((step <= 5 or in_order) and expected_ties >= enough and ties <= expected_ties / 10)
