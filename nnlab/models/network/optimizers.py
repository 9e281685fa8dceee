"""How a gradient g changes the parameters p, and how the learning rate α changes over time.

The loops run in the parameters' own precision, to which `real` converts a number. Weight decay
adds `decay` × p to each gradient.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnlab.compute.elementwise import elementwise, flush
from nnlab.compute.jit import compiled
from nnlab.compute.orthogonal import each_orthogonalised
from nnlab.core.arrays import Array
from nnlab.models.network.parameters import Parameters

State = dict[str, Array]


@dataclass(frozen=True)
class Optimizer:
    # The names of the numbers that it keeps for each parameter. They start at 0.
    state: ClassVar[tuple[str, ...]] = ()

    learning_rate: float = 0.1

    def step(
        self, parameters: Parameters, state: State, alpha: float, t: int, decay: float
    ) -> None:
        """Take step number t, counted from 1. A rule for whole matrices overrides this."""
        for part, part_decay in (parameters.weights, decay), (parameters.biases, 0.0):
            p, g = parameters.values[part], parameters.gradients[part]
            self.update(p, g, {name: state[name][part] for name in state}, alpha, t, part_decay)

    def update(self, p: Array, g: Array, state: State, alpha: float, t: int, decay: float) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Sgd(Optimizer):
    """p ← p - α g"""

    def update(self, p: Array, g: Array, state: State, alpha: float, t: int, decay: float) -> None:
        _sgd(p, g, decay, alpha)


@elementwise
def _sgd(p: Array, g: Array, decay: float, alpha: float) -> None:
    real = p.dtype.type
    for i in range(len(p)):
        gradient = g[i] + real(decay) * p[i]
        p[i] = flush(p[i] - real(alpha) * gradient)


@dataclass(frozen=True)
class Momentum(Optimizer):
    """m ← μ m + (1 - μ) g, then p ← p - α m. Nesterov's step is α (μ m + (1 - μ) g) instead."""

    state = ("m",)

    momentum: float = 0.9
    nesterov: bool = False

    def update(self, p: Array, g: Array, state: State, alpha: float, t: int, decay: float) -> None:
        _momentum(p, g, state["m"], decay, alpha, self.momentum, self.nesterov)


@elementwise
def _momentum(
    p: Array, g: Array, m: Array, decay: float, alpha: float, mu: float, nesterov: bool
) -> None:
    real = p.dtype.type
    for i in range(len(p)):
        gradient = g[i] + real(decay) * p[i]
        m[i] = flush(real(mu) * m[i] + real(1 - mu) * gradient)
        if nesterov:
            p[i] = flush(p[i] - real(alpha * mu) * m[i] - real(alpha * (1 - mu)) * gradient)
        else:
            p[i] = flush(p[i] - real(alpha) * m[i])


@dataclass(frozen=True)
class Adam(Optimizer):
    """m ← β₁ m + (1 - β₁) g, v ← β₂ v + (1 - β₂) g², p ← p - α m / (√v + ε)

    m and v start at 0. As in Kingma and Ba (2015), the correction for that is folded into α and ε.
    """

    state = ("m", "v")

    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999

    def update(self, p: Array, g: Array, state: State, alpha: float, t: int, decay: float) -> None:
        m_correction, v_correction = 1 - self.beta1**t, math.sqrt(1 - self.beta2**t)
        alpha, epsilon = alpha * v_correction / m_correction, 1e-8 * v_correction
        _adam(p, g, state["m"], state["v"], decay, alpha, (self.beta1, self.beta2), epsilon)


@dataclass(frozen=True)
class AdamW(Adam):
    """Adam, with weight decay apart from the gradient: p ← (1 - α decay) p before each step."""

    def update(self, p: Array, g: Array, state: State, alpha: float, t: int, decay: float) -> None:
        if decay:
            p *= 1 - alpha * decay
        super().update(p, g, state, alpha, t, 0.0)


@elementwise
def _adam(
    p: Array,
    g: Array,
    m: Array,
    v: Array,
    decay: float,
    alpha: float,
    betas: tuple[float, float],
    epsilon: float,
) -> None:
    real, (beta1, beta2) = p.dtype.type, betas
    for i in range(len(p)):
        gradient = flush(g[i] + real(decay) * p[i])
        m[i] = flush(m[i] + real(1 - beta1) * (gradient - m[i]))
        v[i] = max(v[i] + real(1 - beta2) * (gradient * gradient - v[i]), np.float32(1e-30))
        p[i] = flush(p[i] - real(alpha) * m[i] / (np.sqrt(v[i]) + real(epsilon)))


@dataclass(frozen=True)
class Muon(Optimizer):
    """Nesterov's step for each hidden layer's matrix, made orthogonal (Jordan et al., 2024).

    Before a step, the matrix is scaled so that a unit's weights have length 1 on average, which
    takes the place of weight decay. The last layer and the biases take plain momentum steps,
    after their gradients are multiplied by their gains.
    """

    state = ("m",)

    momentum: float = 0.6
    output_gain: float = 1.0
    bias_gain: float = 1.0

    def step(
        self, parameters: Parameters, state: State, alpha: float, t: int, decay: float
    ) -> None:
        vectors = parameters.values, parameters.gradients, state["m"]
        *hidden, last = zip(*map(parameters.matrices, vectors), strict=True)
        mu = self.momentum
        for _, g, m in hidden:
            m += (1 - mu) * (g - m)
        steps = each_orthogonalised([mu * m + (1 - mu) * g for _, g, m in hidden])
        for (W, _, _), step in zip(hidden, steps, strict=True):
            W *= math.sqrt(W.shape[1]) / np.linalg.norm(W)
            W -= alpha * step
        biases = [vector[parameters.biases] for vector in vectors]
        for (p, g, m), gain, own_decay in (
            (last, self.output_gain, decay),
            (biases, self.bias_gain, 0.0),
        ):
            _momentum(p, gain * g, m, own_decay, 3 * alpha, 0.9, True)


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": Sgd,
    "momentum": Momentum,
    "adam": Adam,
    "adamw": AdamW,
    "muon": Muon,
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
