"""Update rules. Each is one compiled pass over the flat vectors of parameters p and gradients g."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.config.models import Optimizer
from nnlab.core.arrays import Array

TINY = 1e-18  # Averages that decay below this are set to zero: denormal numbers are slow.


class Rule(NamedTuple):
    """`update(p, g, *averages, decay, *constants(settings, rate, step))` takes one step."""

    update: Callable[..., None]
    averages: int  # how many running averages it keeps of each parameter
    constants: Callable[[Optimizer, float, int], tuple[float, ...]]


@compiled
def _sgd(p: Array, g: Array, decay: float, rate: float) -> None:
    """p ← p - α g"""
    for i in range(len(p)):
        p[i] = _flushed(p[i] - rate * (g[i] + decay * p[i]))


@compiled
def _momentum(
    p: Array, g: Array, m: Array, decay: float, keep: float, take: float, on_m: float, on_g: float
) -> None:
    """m ← μ m + (1 - μ) g, then p ← p - α m. Nesterov's step is α (μ m + (1 - μ) g) instead."""
    for i in range(len(p)):
        gradient = g[i] + decay * p[i]
        m[i] = average = _flushed(keep * m[i] + take * gradient)
        p[i] = _flushed(p[i] - on_m * average - on_g * gradient)


def _momentum_constants(settings: Optimizer, rate: float, step: int) -> tuple[float, ...]:
    mu = settings.momentum
    return (mu, 1 - mu, *((rate * mu, rate * (1 - mu)) if settings.nesterov else (rate, 0)))


@compiled
def _adam(
    p: Array,
    g: Array,
    m: Array,
    v: Array,
    decay: float,
    a: float,
    b: float,
    rate: float,
    eps: float,
) -> None:
    """m ← β₁ m + (1 - β₁) g, v ← β₂ v + (1 - β₂) g², p ← p - α m / (√v + ε)"""
    for i in range(len(p)):
        gradient = _flushed(g[i] + decay * p[i])
        m[i] = mean = _flushed(m[i] + a * (gradient - m[i]))
        v[i] = square = max(v[i] + b * (gradient * gradient - v[i]), np.float32(1e-30))
        p[i] = _flushed(p[i] - rate * mean / (np.sqrt(square) + eps))


def _adam_constants(settings: Optimizer, rate: float, step: int) -> tuple[float, ...]:
    """The averages start at zero; Kingma and Ba's correction for that is folded into α and ε."""
    first, second = 1 - settings.beta1**step, math.sqrt(1 - settings.beta2**step)
    return 1 - settings.beta1, 1 - settings.beta2, rate * second / first, 1e-8 * second


@compiled
def _flushed(value: float) -> float:
    return np.float32(0) if abs(value) < np.float32(TINY) else value  # type: ignore[return-value]


@compiled
def limit_columns(weights: Array, longest: float) -> None:
    """Max-norm: shorten each unit's incoming weights, a column, to at most this length."""
    factors = np.zeros(weights.shape[1], weights.dtype)
    for i in range(len(weights)):
        for j in range(len(factors)):
            factors[j] += weights[i, j] * weights[i, j]
    too_long = False
    for j in range(len(factors)):
        too_long |= factors[j] > longest**2
        factors[j] = min(longest / np.sqrt(factors[j]), 1)
    for i in range(len(weights) if too_long else 0):
        for j in range(len(factors)):
            weights[i, j] *= factors[j]


RULES = {
    "sgd": Rule(_sgd, 0, lambda settings, rate, step: (rate,)),
    "momentum": Rule(_momentum, 1, _momentum_constants),
    "adam": Rule(_adam, 2, _adam_constants),
}

# The learning rate's factor, by the share t of all steps that is done
SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda t: 1.0,
    "linear": lambda t: 1 - t,
    "cosine": lambda t: (1 + math.cos(math.pi * t)) / 2,
    "exponential": lambda t: math.pow(0.01, t),
    "step": lambda t: 1.0 if t < 0.5 else 0.1 if t < 0.75 else 0.01,
    "one_cycle": lambda t: min(0.1 + 0.9 * t / 0.2, (1 - t) / 0.8),
}
