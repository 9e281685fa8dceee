"""The objective of logistic regression, with its gradient and its curvature."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.models.base import unwatched
from nnlab.models.pacing import in_batches

MOST_COLUMNS = 2000  # beyond, only the diagonal of the curvature is worth computing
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
        factored = (len(y) + 30 * columns) * columns**2 if columns <= MOST_COLUMNS else 0
        self.exact = columns <= MOST_COLUMNS and (logits == 1 or hessian < 12 * one_pass)
        self.passes_a_curvature = int((hessian if self.exact else factored) / one_pass) + 1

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
        if self.passes_a_curvature == 1:
            return lambda g: np.linalg.solve(H, g.ravel()).reshape(g.shape)
        inverse = np.linalg.inv(H)
        return lambda g: (inverse @ g.ravel()).reshape(g.shape)

    def _factored(self, at: Evaluation, ridge: float) -> Preconditioner:
        """H ≈ B ⊗ A + λI, with a factor for classes and one for columns (as in K-FAC)."""
        B = self._summed(
            lambda rows, p: (
                np.diag(p @ self.weights[rows].astype(float))
                - _weighted_gram(p.T.astype(float), self.weights[rows])
            ),
            at,
        )
        b, U = np.linalg.eigh(B / (B.trace() + 1e-12))
        b = np.maximum(b, 1e-3 * b[-1])

        def doubt(rows: slice, p: Array) -> Array:
            return np.asarray((p * (1 - p)).sum(axis=0) * self.weights[rows])

        if self.shape[1] > MOST_COLUMNS:
            a = self._summed(lambda rows, p: doubt(rows, p) @ np.square(self.phi[rows]), at)
            curvature = np.outer(b, a) + ridge * self.penalised + 1e-12
            return lambda g: U @ (U.T @ g / curvature)
        A = self._summed(lambda rows, p: _weighted_gram(self.phi[rows], doubt(rows, p)), at)
        # Measured from their weighted mean, the columns are independent of the intercept.
        total = A[-1, -1] + 1e-12
        mean, V = A[-1, :-1] / total, np.eye(len(A))
        a, V[:-1, :-1] = np.linalg.eigh(A[:-1, :-1] - total * np.outer(mean, mean))
        V[-1, :-1] = -mean @ V[:-1, :-1]
        a = np.append(np.maximum(a, -a[0]), total)  # a negative one shows the size of the rounding
        curvature = np.outer(b, a) + ridge * self.penalised + 1e-12
        return lambda g: U @ (U.T @ g @ V / curvature) @ V.T

    def _summed(self, function: Callable[[slice, Array], Array], at: Evaluation) -> Array:
        """Over the parts of the rows, each with its probabilities."""
        parts = list(zip(self.parts, at.p, strict=True))
        return sum(in_batches(lambda part: function(*part), parts, unwatched), np.zeros(1))


def _weighted_gram(x: Array, weights: Array) -> Array:
    x = x * np.sqrt(weights)[:, None]
    return np.asarray(x.T @ x)
