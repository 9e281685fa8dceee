"""The objective of logistic regression, with its gradient and its curvature."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.base import unwatched
from nnlab.models.pacing import in_batches

DIRECTIONS = 96  # of many columns, in which the curvature is worth computing
Preconditioner = Callable[[Array], Array]  # a gradient g -> about H⁻¹g, for the Hessian H


@dataclass(frozen=True)
class Evaluation:
    W: Array  # (logits, columns)
    loss: float
    gradient: Array  # like W
    p: list[Array]  # (logits, rows) for each part of the rows: the probabilities of those classes


class LogLoss:
    """-Σ wᵢ log softmax(Wφᵢ)[yᵢ] + ½ λ ‖W‖², where the last column of Φ is 1 and has no penalty.

    Of two classes only the second has a logit; the first one's is 0.
    """

    def __init__(self, phi: Array, y: Array, weights: Array, classes: int) -> None:
        self.phi, self.weights = phi, weights.astype(phi.dtype)
        self.truth = y == np.arange(classes == 2, classes)[:, None]
        self.shape = logits, columns = len(self.truth), phi.shape[1]
        self.parts = pieces(len(y), max(2**18 // (columns + 4 * logits), 256))
        self.penalised = np.append(np.ones(columns - 1), 0)
        self.rounding = 10 * float(np.finfo(phi.dtype).eps)

        # Rough counts of multiplications decide how, and how often, the curvature is computed.
        one_pass = len(y) * (4 * columns * max(logits, 4) + 100 * logits) + 1e6
        hessian = (len(y) + 4 * columns * logits) * (columns * logits) ** 2
        self.exact = hessian < (30 if logits == 1 else 12) * one_pass
        self.passes_a_hessian = int(hessian / one_pass) + 1

    def wants_curvature(self, step: int) -> bool:
        """Whether to compute it anew at this step. It changes most in the first few."""
        return step % self.passes_a_hessian == 0 if self.exact else step in (0, 4, 12, 36, 108, 324)

    def __call__(self, W: Array, ridge: float) -> Evaluation:
        rounded = W.astype(self.phi.dtype)

        def evaluate(rows: slice) -> tuple[float, Array, Array]:
            phi, truth, weights = self.phi[rows], self.truth[:, rows], self.weights[rows]
            z = rounded @ phi.T
            top = np.maximum(z[0], 0) if len(z) == 1 else z.max(axis=0)
            p = np.exp(np.maximum(z - top, -40))  # smaller numbers would become denormal, and slow
            total = p[0] + np.exp(-np.minimum(top, 40)) if len(z) == 1 else p.sum(axis=0)
            p /= total
            losses = top - (z * truth).sum(axis=0) + np.log(total)
            return (losses * weights).sum(dtype=float), ((p - truth) * weights) @ phi, p

        losses, gradients, p = zip(*parallel(evaluate, self.parts), strict=True)
        pull = ridge * self.penalised * W
        return Evaluation(W, sum(losses) + np.vdot(pull, W) / 2, sum(gradients, pull), list(p))

    def preconditioner(self, at: Evaluation, ridge: float) -> Preconditioner:
        """H = Σ wᵢ (diag(pᵢ) - pᵢpᵢᵀ) ⊗ φᵢφᵢᵀ + λI"""
        return (self._exact if self.exact else self._factored)(at, ridge)

    def _exact(self, at: Evaluation, ridge: float) -> Preconditioner:
        logits, columns = self.shape
        a, b = np.nonzero(np.tri(logits))

        def blocks(rows: slice, p: Array) -> Array:
            phi, factors = self.phi[rows], p[a] * ((a == b)[:, None] - p[b]) * self.weights[rows]
            if logits == 1:  # the same, as a symmetric product, which is half the work
                return _weighted_gram(phi, factors[0])[None]
            return np.asarray(factors[:, None] * phi.T.copy() @ phi)

        H: Array = np.empty((logits, columns, logits, columns))
        H[a, :, b] = H[b, :, a] = self._summed(blocks, at)
        H = H.reshape(at.W.size, at.W.size)
        diagonal = H.diagonal() * (1 + self.rounding) + np.tile(ridge * self.penalised, logits)
        np.fill_diagonal(H, diagonal + 1e-12)
        if self.passes_a_hessian == 1:
            return lambda g: np.linalg.solve(H, g.ravel()).reshape(g.shape)
        inverse = np.linalg.inv(H)
        return lambda g: (inverse @ g.ravel()).reshape(g.shape)

    def _factored(self, at: Evaluation, ridge: float) -> Preconditioner:
        """H ≈ B ⊗ A + λI, with a factor for classes and one for columns (as in K-FAC).

        A is computed in full along the main directions Q, and beside them only on its diagonal.
        """
        Q = self._main_directions

        def for_classes(rows: slice, p: Array) -> Array:
            p, weights = p.astype(float), self.weights[rows]
            return np.asarray(np.diag(p @ weights) - _weighted_gram(p.T, weights))

        def for_columns(rows: slice, p: Array) -> Array:
            phi, doubt = self.phi[rows], (p * (1 - p)).sum(axis=0) * self.weights[rows]
            return np.append(doubt @ np.square(phi), _weighted_gram(phi @ Q.astype(p.dtype), doubt))

        B = self._summed(for_classes, at)
        b, U = np.linalg.eigh(B / (B.trace() + 1e-12))
        b = np.maximum(b, 1e-3 * b[-1])
        diagonal, A = np.split(self._summed(for_columns, at), [len(Q)])
        A = A.reshape(Q.shape[1], -1)
        diagonal = np.maximum(diagonal - np.vecdot(Q @ A, Q), 0.01 * diagonal)
        # Measured from their weighted mean, the columns are independent of the intercept.
        total = A[-1, -1] + 1e-12
        mean, V = A[-1, :-1] / total, np.eye(len(A))
        a, V[:-1, :-1] = np.linalg.eigh(A[:-1, :-1] - total * np.outer(mean, mean))
        V[-1, :-1] = -mean @ V[:-1, :-1]
        a = np.maximum(a, -a[0])  # a negative one shows the size of the rounding
        along = np.column_stack([np.outer(b, a) + ridge, b * total + 1e-12])
        beside = np.outer(b, diagonal) + ridge

        def precondition(g: Array) -> Array:
            g = U.T @ g
            main = g @ Q
            step = (main @ V / along) @ V.T
            if len(Q) == len(V):
                return np.asarray(U @ step @ Q.T)
            rest = (g - main @ Q.T) / beside
            return np.asarray(U @ (rest + (step - rest @ Q) @ Q.T))

        return precondition

    @cached_property
    def _main_directions(self) -> Array:
        """Orthonormal columns: about the rows' principal components, then the intercept."""
        if (columns := self.shape[1]) <= 2 * DIRECTIONS:
            return np.eye(columns)
        x = self.phi[:: -(-len(self.phi) // 1000), :-1]
        sketch = x @ np.random.default_rng(0).standard_normal((columns - 1, DIRECTIONS), x.dtype)
        Q = np.zeros((columns, DIRECTIONS + 1))
        Q[:-1, :-1], Q[-1, -1] = np.linalg.qr((x.T @ sketch).astype(float)).Q, 1
        return Q

    def _summed(self, function: Callable[[slice, Array], Array], at: Evaluation) -> Array:
        """Over the parts of the rows, each with its probabilities."""
        parts = list(zip(self.parts, at.p, strict=True))
        return sum(in_batches(lambda part: function(*part), parts, unwatched), np.zeros(1))


def _weighted_gram(x: Array, weights: Array) -> Array:
    x = x * np.sqrt(weights)[:, None]
    return np.asarray(x.T @ x)
