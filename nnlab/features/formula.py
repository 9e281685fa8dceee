"""A linear model's weights by column name, in the data's own units."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.features.basis import Polynomial
from nnlab.features.pipeline import Pipeline
from nnlab.features.scaling import Scale
from nnlab.features.step import Term
from nnlab.features.tables import column_names

Scaling = dict[str, tuple[Term, float, float]]  # a scaled value -> its source, offset and factor


def named_weights(
    pipeline: Pipeline, layout: Layout, weights: Array, intercept: Array
) -> dict[str, list[float]]:
    """Scaling is multiplied out of polynomials too. Components and bumps keep their own units."""
    terms: list[Term] = [(name,) for name in column_names(layout)]
    if pipeline.encoding:
        terms = pipeline.encoding.column_terms(layout)
    scalings: list[Scaling] = []
    unscaled = terms  # what they are called by steps that scaling cannot be multiplied out of
    for step in pipeline.late:
        unscaled = step.terms(unscaled)
        if isinstance(step, Scale):
            # Each scaled value gets a name of its own, until it is substituted below.
            names = [f"{len(scalings)}\0{k}" for k in range(len(terms))]
            offsets, factors = (
                np.resize(v, len(terms)).tolist() for v in (step.offset, step.factor)
            )
            scalings.append(
                dict(zip(names, zip(terms, offsets, factors, strict=True), strict=True))
            )
            terms = [(name,) for name in names]
        else:
            terms = step.terms(terms) if isinstance(step, Polynomial) else unscaled
    terms, weights = [(), *terms], np.vstack([intercept, weights])
    for scaling in reversed(scalings):
        terms, weights = _substitute(terms, weights, scaling)
    return dict(zip(map(_spell, terms), weights.tolist(), strict=True))


def _substitute(terms: list[Term], weights: Array, scaling: Scaling) -> tuple[list[Term], Array]:
    """The same sum of weighted terms, in the values from before the scaling."""
    numbers: dict[Term, int] = {}
    new, old, shares = [], [], []
    for number, term in enumerate(terms):
        for part, share in _expanded(term, scaling):
            new.append(numbers.setdefault(part, len(numbers)))
            old.append(number)
            shares.append(share)
    sums = np.zeros((len(numbers), weights.shape[1]))
    np.add.at(sums, new, np.array(shares)[:, None] * weights[old])
    return list(numbers), sums


def _expanded(term: Term, scaling: Scaling) -> Iterator[tuple[Term, float]]:
    """Replace each scaled value by (term - offset) × factor, and expand by the binomial theorem."""
    if len(term) == 1 and term[0] in scaling:  # the usual case, without the general one's cost
        source, offset, factor = scaling[term[0]]
        yield (), -offset * factor
        yield tuple(sorted(source)), factor
        return
    choices = []
    for name, power in Counter(term).items():
        source, offset, factor = scaling.get(name, ((name,), 0.0, 1.0))
        choices.append(
            [
                (source * k, math.comb(power, k) * (-offset) ** (power - k) * factor**power)
                for k in range(power + 1)
            ]
        )
    for choice in product(*choices):
        if share := math.prod(share for _, share in choice):
            yield tuple(sorted(n for part, _ in choice for n in part)), share


def _spell(term: Term) -> str:
    if len(term) == 1:
        return term[0]
    powers = [name if k == 1 else f"{name}^{k}" for name, k in Counter(term).items()]
    return " × ".join(powers) or "(intercept)"
