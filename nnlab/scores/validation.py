"""Scoring a config by its answers for the held-out rows of all its splits, pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nnlab.core.answers import Answers
from nnlab.core.dataset import Rows, Split
from nnlab.scores.baseline import learn_baseline
from nnlab.scores.calibration import calibrate
from nnlab.scores.metrics import Scores, score, target_variance
from nnlab.scores.rule import Rule, Threshold
from nnlab.scores.scored import Scored


class Pool:
    """The held-out rows, split after split: the order in which their answers come."""

    def __init__(self, rows: Rows, splits: Sequence[Split], classes: int) -> None:
        self.rows = np.concatenate([split.held_out for split in splits])
        self.edges = np.cumsum([0, *(len(split.held_out) for split in splits)])
        self.classes, self.baseline = classes, learn_baseline(rows.y, classes)
        self.truth = rows.y[self.rows]
        # A row that is held out again is no new evidence.
        self.groups = self.rows if rows.groups is None else rows.groups[self.rows]
        self.variance = None if classes else target_variance(rows.y)

    def rule(self, answers: Answers, threshold: Threshold, log_target: bool = False) -> Rule:
        """With probabilities calibrated on these answers."""
        if log_target:  # exp(mean of the logarithms) falls short of the mean
            sums = answers.y.sum(axis=0)
            factor = np.divide(self.truth.sum(axis=0), sums, np.ones(len(sums)), where=sums > 0)
            return Rule(self.baseline, factor=factor)
        if not self.classes:
            return Rule(self.baseline)
        calibration = calibrate(answers.class_scores, self.truth, self.baseline)
        return Rule(self.baseline, calibration, threshold)

    def scored(self, answers: Answers, rule: Rule) -> Scored:
        return Scored(self.truth, *rule(answers), rule.rare, self.groups)

    def folds(self, scored: Scored) -> Iterator[Scored]:
        """A fold's R² is measured against all rows' variance: its own few may hardly vary."""
        scored = replace(scored, variance=self.variance)
        return (scored.take(slice(start, end)) for start, end in pairwise(self.edges))

    def scores(self, scored: Scored) -> Scores:
        pooled = score(scored)
        # A lone split's scores are the pooled ones, except for R².
        alike = self.classes and len(self.edges) == 2
        folds = [pooled] if alike else list(map(score, self.folds(scored)))
        return pooled | {"n": len(np.unique(self.rows)), "folds": folds}
