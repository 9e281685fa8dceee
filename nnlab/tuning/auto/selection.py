"""Choosing a blend by held-out outputs: greedy forward selection (Caruana et al., 2004)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nnlab.core.arrays import Array
from nnlab.experiment.blend import mean_of
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.registry import METRICS
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored

ROUNDS = 25
SHORTLIST = 12  # the candidates for a metric that is scored one blend at a time
PARTS = 5  # of the held-out rows, when the choice itself is validated

Losses = Callable[[Array], Array]  # from the evidence of some blends to the loss of each


class Selector:
    """`outputs` are each candidate's probabilities or values for the rows of `like`."""

    def __init__(self, like: Scored, metric: str, rule: Rule, most: int) -> None:
        self.like, self.metric, self.rule, self.most = like, metric, rule, most

    def weights(self, outputs: Sequence[Array]) -> Array:
        """Each round adds the candidate that helps most, again if need be. The best round wins."""
        evidence, losses, listed = self._evidence(outputs)
        counts, total = np.zeros(len(evidence)), np.zeros_like(evidence[0])
        best, least = counts, np.inf
        for size in range(1, (ROUNDS if self.most > 1 else 1) + 1):
            is_full = np.count_nonzero(counts) >= self.most
            open_to = np.flatnonzero(counts) if is_full else np.arange(len(counts))
            tried = np.nan_to_num(losses((total + evidence[open_to]) / size), nan=np.inf)
            chosen = open_to[tried.argmin()]
            counts[chosen] += 1
            total += evidence[chosen]
            if tried.min() < least - 1e-7 * abs(tried.min()) or size == 1:
                best, least = counts.copy(), tried.min()
        weights = np.zeros(len(outputs))
        weights[listed] = best / best.sum()
        return weights

    def score(self, output: Array) -> float:
        """By the metric, of one candidate's or blend's output."""
        return FORMULAS[self.metric](self._scored(output))

    def loss(self, output: Array) -> float:
        return self.score(output) * METRICS[self.metric].sign

    def validated(self, outputs: Sequence[Array], decisions: Sequence[Array | None]) -> Scored:
        """Each row's prediction from a blend that was chosen without that row, or its group.

        The chosen blend's own score is too good: among many candidates, some are lucky.
        A candidate that would be saved as itself, if chosen alone, has its own `decisions`.
        """
        part = self.like.blocks(PARTS)
        result, labels = np.empty_like(outputs[0]), np.zeros(len(part), int)
        for inside in (part == number for number in np.unique(part)):
            others = np.flatnonzero(inside if inside.all() else ~inside)
            selector = Selector(self.like.take(others), self.metric, self.rule, self.most)
            weights = selector.weights([output[others] for output in outputs])
            result[inside] = mean_of([output[inside] for output in outputs], weights)
            own = decisions[int(weights.argmax())] if weights.max() == 1 else None
            labels[inside] = result[inside].argmax(axis=1) if own is None else own[inside]
        return self._scored(result, labels)

    def _scored(self, output: Array, labels: Array | None = None) -> Scored:
        """Without `labels` or a threshold, the likeliest class is predicted."""
        if not self.like.are_classes:
            return replace(self.like, y=output)
        y = self.rule.labels(output.argmax(axis=1) if labels is None else labels, output)
        return replace(self.like, y=y, probabilities=output)

    def _evidence(self, outputs: Sequence[Array]) -> tuple[Array, Losses, Array]:
        """What of each output the loss needs, which blends as the outputs do; and whose it is."""
        truth, everyone = self.like.truth, np.arange(len(outputs))
        if self.metric == "log_loss":
            of_truth = np.array([each[np.arange(len(truth)), truth] for each in outputs])
            return np.maximum(of_truth, 1e-15, dtype=np.float32), _log_losses, everyone
        if self.metric in ("rmse", "mae"):
            errors = np.array([each - truth for each in outputs])
            return errors, partial(_errors, 2 if self.metric == "rmse" else 1), everyone
        listed = np.argsort(list(map(self.loss, outputs)), kind="stable")[:SHORTLIST]
        evidence = np.array([outputs[each] for each in listed])
        return evidence, lambda blends: np.array(list(map(self.loss, blends))), listed


def _log_losses(of_truth: Array) -> Array:
    return np.asarray(-np.log(of_truth).mean(axis=1, dtype=np.float64))


def _errors(power: int, errors: Array) -> Array:
    return np.asarray(((np.abs(errors) ** power).mean(axis=1) ** (1 / power)).mean(axis=1))
