"""A linear model's weights by column name, in the data's own units."""

import math
from collections import Counter, defaultdict
from itertools import product

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.features.basis import Polynomial
from nnlab.features.pipeline import Pipeline
from nnlab.features.scaling import Scale
from nnlab.features.step import Term
from nnlab.features.tables import column_names

Formula = dict[Term, Array]  # a product of named columns -> its weight for each output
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
    formula: Formula = {(): intercept, **dict(zip(terms, weights, strict=True))}
    for scaling in reversed(scalings):
        formula = _substitute(formula, scaling)
    return {_spell(term): weight.tolist() for term, weight in formula.items()}


def _substitute(formula: Formula, scaling: Scaling) -> Formula:
    """Replace each scaled value by (term - offset) × factor, and expand by the binomial theorem."""
    expanded: Formula = defaultdict(float)  # type: ignore[arg-type]
    for term, weight in formula.items():
        if len(term) == 1 and term[0] in scaling:  # the usual case, without the general one's cost
            source, offset, factor = scaling[term[0]]
            expanded[()] -= offset * factor * weight
            expanded[tuple(sorted(source))] += factor * weight
            continue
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
                expanded[tuple(sorted(n for part, _ in choice for n in part))] += share * weight
    return expanded


def _spell(term: Term) -> str:
    if len(term) == 1:
        return term[0]
    powers = [name if k == 1 else f"{name}^{k}" for name, k in Counter(term).items()]
    return " × ".join(powers) or "(intercept)"
