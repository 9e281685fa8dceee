"""A linear model's weights by column name, in the data's own units."""

import math
from collections import Counter, defaultdict
from itertools import product

import numpy as np

from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.features.pipeline import Pipeline
from nnlab.features.scaling import Scale
from nnlab.features.step import Term
from nnlab.features.tables import column_names

Formula = dict[Term, Array]  # a product of named columns -> its weight for each output


def named_weights(
    pipeline: Pipeline, layout: Layout, weights: Array, intercept: Array
) -> dict[str, list[float]]:
    """Scaling is multiplied out of polynomials too. Components and bumps keep their own units."""
    encoding = pipeline.encoding
    terms = encoding.column_terms(layout) if encoding else [(n,) for n in column_names(layout)]
    scalings = []
    for step in pipeline.late:
        if isinstance(step, Scale):
            # Each scaled value gets a name of its own, until it is substituted below.
            scaled: list[Term] = [(f"{len(scalings)}\0{k}",) for k in range(len(terms))]
            lines = zip(terms, *np.broadcast_arrays(step.offset, step.factor, len(terms) * [0])[:2])
            scalings.append({name: line for (name,), line in zip(scaled, lines, strict=True)})
            terms = scaled
        else:
            terms = step.terms(terms)
    formula: Formula = {(): intercept, **dict(zip(terms, weights, strict=True))}
    for scaling in reversed(scalings):
        formula = _substitute(formula, scaling)
    return {_spell(term): weight.tolist() for term, weight in formula.items()}


def _substitute(formula: Formula, lines: dict[str, tuple[Term, float, float]]) -> Formula:
    """Replace each scaled value by (term - offset) × factor, and expand by the binomial theorem."""
    expanded: Formula = defaultdict(lambda: np.zeros_like(formula[()]))
    for term, weight in formula.items():
        choices = []
        for name, power in Counter(term).items():
            source, offset, factor = lines.get(name, ((name,), 0.0, 1.0))
            offset, factor = float(offset), float(factor)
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
    powers = [name if k == 1 else f"{name}^{k}" for name, k in Counter(term).items()]
    return " × ".join(powers) or "(intercept)"
