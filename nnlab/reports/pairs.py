"""Whether the differences between runs, on the same test rows, are more than chance."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nnlab.reports.entrants import Entrant
from nnlab.reports.tables import Rounded, TextTable
from nnlab.scores.chance import mcnemar, paired_t
from nnlab.scores.comparing import holm

LEVEL = 0.05  # a smaller p counts as more than chance


class Pair(NamedTuple):
    ahead: Entrant
    behind: Entrant
    tied: bool  # neither is ahead after all
    rows: int
    wins: tuple[int, int]  # the rows on which each does better than the other
    test: str
    p: float

    @property
    def of_classes(self) -> bool:
        return bool(self.ahead.report["task"] == "classification")


def tested_pair(first: Entrant, second: Entrant) -> Pair | str:
    """The test of two runs, or the reason why there is none."""
    one, other = (
        (run.report["task"], run.report["data"]["test_fingerprint"]) for run in (first, second)
    )
    if one != other or not first.report["test"]:
        return "were not scored on the same test rows"
    (a, new_to_a), (b, new_to_b) = first.test, second.test
    if not (new := new_to_a & new_to_b).any():
        return "have no test rows that are new to both"
    a, b = a.take(new), b.take(new)
    balanced = first.metric == second.metric == "balanced_accuracy"
    if a.are_classes:
        gains = (a.y == a.truth).astype(float) - (b.y == b.truth)
        if balanced:  # or else the run that never names the rare class could be called the better
            gains /= np.bincount(a.truth)[a.truth]
    else:
        gains = np.mean((b.y - b.truth) ** 2 - (a.y - a.truth) ** 2, axis=1)
        if np.allclose(a.y, b.y, rtol=0, atol=1e-9 * a.truth.std(axis=0)):
            gains[:] = 0  # rounding errors can lean one way
    if gains.sum() < 0:
        first, second, gains = second, first, -gains
    wins = int(np.sum(gains > 0)), int(np.sum(gains < 0))
    groups = a.groups if b.groups is None else b.groups
    by_group = gains if groups is None else np.bincount(np.unique_inverse(groups)[1], gains)
    if len(by_group) < len(gains):
        p, test = paired_t(by_group), f"paired t-test over {len(by_group):,} groups"
    elif a.are_classes and not balanced:
        p, test = mcnemar(*wins), "McNemar's exact test"
    else:
        p, test = paired_t(gains), "paired t-test"
    test += ", each class counting alike" * balanced
    tied = bool(gains.sum() <= 1e-12 * np.abs(gains).sum())
    return Pair(first, second, tied, len(gains), wins, test, p)


def verdict(first: Entrant, second: Entrant) -> tuple[str, str]:
    """For two runs: the finding, and its evidence."""
    pair, both = tested_pair(first, second), f"{first.name} and {second.name}"
    if isinstance(pair, str):
        return f"{both} {pair}, so their difference is not tested.", ""
    ahead, behind = pair.ahead.name, pair.behind.name
    if pair.tied:
        finding = f"{both} do equally well."
    elif pair.p < LEVEL:
        finding = f"{ahead} is better than {behind}, by more than chance."
    else:
        finding = f"{ahead} is ahead of {behind}, but the difference could be chance."
    if pair.of_classes:
        evidence = (
            f"Of {pair.rows:,} test rows, {pair.wins[0]:,} are right only in {ahead} and "
            f"{pair.wins[1]:,} only in {behind}"
        )
    else:
        evidence = f"The squared errors of {pair.rows:,} test rows were compared"
    return finding, f"{evidence} ({pair.test}, p {'= ' * (pair.p >= 1e-4)}{_p_text(pair.p)})."


def pairs_table(runs: Sequence[Entrant]) -> TextTable | None:
    """Every pair that can be tested."""
    tried = [tested_pair(*two) for two in combinations(runs, 2)]
    if not (pairs := [pair for pair in tried if isinstance(pair, Pair)]):
        return None
    corrected = holm(np.array([pair.p for pair in pairs])).tolist()
    rows = [
        [
            pair.ahead.name,
            pair.behind.name,
            "none" if pair.tied else "beyond chance" if p < LEVEL else "could be chance",
            _p_text(p),
            _p_text(pair.p),
            *pair.wins,
        ]
        for pair, p in zip(pairs, corrected, strict=True)
    ]
    errors = {"errors" if pair.of_classes else "squared errors": None for pair in pairs}
    note = (
        f"By their {' or '.join(errors)} on the test rows "
        f"({'; '.join(dict.fromkeys(pair.test for pair in pairs))}). "
        "Wins and losses count the rows on which the run ahead does better and worse."
    )
    if len(pairs) > 1:
        note += f" p is corrected for {len(pairs):,} pairs by Holm's method."
    if untested := len(tried) - len(pairs):
        note += f" Pairs without common new test rows are left out: {untested:,}."
    header = ["Ahead", "Behind", "Difference", "p", "Uncorrected", "Wins", "Losses"]
    return TextTable(header, rows, "Every pair", note, minor=header[-3:])


def _p_text(p: float) -> Rounded:
    return Rounded("< 0.0001" if p < 1e-4 else f"{p:.2g}", p)
