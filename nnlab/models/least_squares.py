"""The closed form of ridge regression, by a factorisation in float64."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from nnlab.compute.blocks import gram, product
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array

WELL_CONDITIONED = 1e-8  # the least ratio of eigenvalues at which ΦᵀΦ still leaves eight digits


class LeastSquares:
    """One factorisation that serves every ridge value. `inputs` gives rows of Φ on demand.

    Centring takes the intercept out of the problem, and so out of the penalty.
    """

    def __init__(
        self, inputs: Callable[[slice], Array], y: Array, row_weights: Array | None = None
    ) -> None:
        self.inputs, self.y, self.row_weights = inputs, y, row_weights
        # Measured from the first row, constants are exactly zero and large values lose less.
        self.origin = np.append(inputs(slice(1)), y[0]).astype(np.float64)
        self.columns = n = len(self.origin) - y.shape[1]
        self.wide = n > len(y)
        if self.wide:
            self.mean, x, y = self._centred
            square, right = gram(x), y
        else:
            sums = sum(parallel(self._moments, pieces(len(y), max(len(y) // 8, 4096))), np.zeros(1))
            self.mean = sums[-1, :-1] / sums[-1, -1]
            square, right = np.hsplit(sums[:n, :-1] - np.outer(sums[-1, :n], self.mean), [n])
        self.eigenvalues, self.eigenvectors = np.linalg.eigh(square)
        self.rotated = self.eigenvectors.T @ right

    def solve(self, ridge: float) -> tuple[Array, Array]:
        """The weights and the intercept."""
        spectrum = self.eigenvalues + ridge
        if spectrum[0] > WELL_CONDITIONED * spectrum[-1]:
            solution = self.eigenvectors @ (self.rotated / spectrum[:, None])
            weights = product(solution.T, self._centred[1]).T if self.wide else solution
        else:
            weights = self._solve_with_care(ridge)
        x_mean, y_mean = np.split(self.origin + self.mean, [self.columns])
        return weights, y_mean - x_mean @ weights

    def _rows(self, part: slice) -> Array:
        """[Φ, y, 1], from the origin, each row times the root of its weight."""
        rows, n = np.empty((part.stop - part.start, len(self.origin) + 1)), self.columns
        np.subtract(self.inputs(part), self.origin[:n], out=rows[:, :n])
        rows[:, n:-1], rows[:, -1] = self.y[part] - self.origin[n:], 1
        if self.row_weights is not None:
            rows *= np.sqrt(self.row_weights[part, None])
        return rows

    def _moments(self, part: slice) -> Array:
        sums = np.zeros((len(self.origin) + 1,) * 2)
        for start in range(part.start, part.stop, 2048):
            rows = self._rows(slice(start, min(start + 2048, part.stop)))
            sums += rows.T @ rows
        return sums

    @cached_property
    def _centred(self) -> tuple[Array, Array, Array]:
        """The mean from the origin, then all of Φ and y, centred."""
        rows, roots = np.hsplit(self._rows(slice(0, len(self.y))), [-1])
        mean = (roots.T @ rows / (roots.T @ roots))[0]
        rows -= mean if self.row_weights is None else roots * mean
        return mean, rows[:, : self.columns], rows[:, self.columns :]

    @cached_property
    def _solve_with_care(self) -> Callable[[float], Array]:
        """By QR and SVD, which do not square the condition number."""
        _, x, y = self._centred
        if self.wide:
            u, s, vt = np.linalg.svd(x, full_matrices=False)
            k = _rank(s, x)
            u, s, vt = u[:, :k], s[:k], vt[:k]
            return lambda ridge: vt.T @ ((s / (s**2 + ridge))[:, None] * (u.T @ y))
        columns = x.shape[1]
        r, qt_y = np.hsplit(np.linalg.qr(np.hstack([x, y]), "r")[:columns], [columns])

        def solve(ridge: float) -> Array:
            stacked = np.vstack([r, math.sqrt(ridge) * np.eye(columns)])
            # With columns of one length, a small one is not mistaken for a collinear one.
            lengths = np.linalg.norm(stacked, axis=0)[:, None]
            lengths[lengths == 0] = 1
            u, s, vt = np.linalg.svd(stacked / lengths.T, full_matrices=False)
            k = _rank(s, x)
            weights = vt[:k].T @ (u[:columns, :k].T @ qt_y / s[:k, None]) / lengths
            idle = np.linalg.qr(vt[k:].T / lengths).Q  # directions that change no prediction
            return np.asarray(weights - idle @ (idle.T @ weights))

        return solve


def _rank(singular_values: Array, x: Array) -> int:
    noise = singular_values[0] * np.finfo(np.float64).eps * max(*x.shape, 100)
    return int(np.count_nonzero(singular_values > noise))
