"""The closed form of ridge regression, w = (ΦᵀΦ + λI)⁻¹Φᵀy, in float64."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from nnlab.compute.products import gram, product
from nnlab.compute.rows import Inputs, flat, thread_pieces
from nnlab.compute.threads import parallel, pieces, thread_count, using_threads
from nnlab.core.arrays import Array

WELL_CONDITIONED = 1e-8  # the least ratio of eigenvalues at which ΦᵀΦ still leaves eight digits
SOLVED_AT_ONCE = 4  # each takes two copies of ΦᵀΦ
EXACT_ROWS = 2**24 // 128**2  # float32 sums so many products of bytes less 128 without rounding


class LeastSquares:
    """The rows are read once, to make ΦᵀΦ and Φᵀy, which then serve every λ.

    With more columns than rows, the same w is Φᵀ(ΦΦᵀ + λI)⁻¹y, whose matrix is the smaller.
    Φ and y are centred, which takes the intercept out of the problem, and so out of the penalty.
    """

    def __init__(self, x: Inputs, y: Array, sample_weight: Array | None = None) -> None:
        self.x, self.y, self.sample_weight = x, y, sample_weight
        # The first row is subtracted from all: constants become 0, and large values lose less.
        self.origin = np.append(x[:1], y[0]).astype(np.float64)
        self.columns = len(self.origin) - y.shape[1]
        # Bytes and class indicators have the same sums in float32, in half the time.
        self.exact = x[:1].dtype == np.uint8 and sample_weight is None and np.isin(y, (0, 1)).all()
        if self.exact:
            self.origin[: self.columns] = 128
        self.wide = self.columns > len(y)
        if self.wide:
            self.mean, phi, _ = self._centred
            self.gram = gram(phi)  # ΦΦᵀ
        else:
            self.mean, self.gram, self.phi_T_y = self._normal_equations()  # gram is ΦᵀΦ

    def solve(self, ridges: Sequence[float]) -> list[tuple[Array, Array]]:
        """The weights and the intercept, for each value of λ."""
        easy = [ridge for ridge in ridges if self._is_well_conditioned(ridge)]
        with using_threads(min(thread_count(), SOLVED_AT_ONCE)):
            solved = dict(zip(easy, parallel(self._solve_directly, easy), strict=True))
        weights = [
            solved[ridge] if ridge in solved else self._solve_by_svd(ridge) for ridge in ridges
        ]
        x_mean, y_mean = np.split(self.origin + self.mean, [self.columns])
        return [(w, y_mean - x_mean @ w) for w in weights]

    def _solve_directly(self, ridge: float) -> Array:
        penalised = self.gram + ridge * np.eye(len(self.gram))
        if self.wide:
            _, phi, y = self._centred
            return product(np.linalg.solve(penalised, y).T, phi).T  # Φᵀ(ΦΦᵀ + λI)⁻¹y
        return np.linalg.solve(penalised, self.phi_T_y)  # (ΦᵀΦ + λI)⁻¹Φᵀy

    def _is_well_conditioned(self, ridge: float) -> bool:
        # The eigenvalues lie between 0 and the trace, which often settles it without them.
        if ridge > WELL_CONDITIONED * (self.gram.trace() + ridge):
            return True
        least, greatest = self._eigenvalues[[0, -1]] + ridge
        return bool(least > WELL_CONDITIONED * greatest)

    @cached_property
    def _eigenvalues(self) -> Array:
        return np.linalg.eigvalsh(self.gram)

    def _normal_equations(self) -> tuple[Array, Array, Array]:
        """The mean from the origin, ΦᵀΦ and Φᵀy. They are summed over a few rows at a time."""
        step, dtype = (EXACT_ROWS, np.float32) if self.exact else (2048, np.float64)

        def sum_products(part: slice) -> Array:
            sums = np.zeros((len(self.origin) + 1,) * 2)
            for start in range(part.start, part.stop, step):
                rows = self._rows(slice(start, min(start + step, part.stop)), dtype)
                sums += rows.T @ rows  # rows is [Φ, y, 1], so this holds ΦᵀΦ and Φᵀy
            return sums

        parts, n = pieces(len(self.y), max(len(self.y) // 8, 4096)), self.columns
        sums = sum(parallel(sum_products, parts), np.zeros(1))
        totals, total_weight = sums[-1, :-1], sums[-1, -1]  # from the column of ones
        mean = totals / total_weight
        # Subtracting the means' products centres them.
        phi_T_phi, phi_T_y = np.hsplit(sums[:n, :-1] - np.outer(totals[:n], mean), [n])
        return mean, phi_T_phi, phi_T_y

    def _rows(self, part: slice, dtype: DTypeLike = np.float64) -> Array:
        """[Φ, y, 1], from the origin, each row times the root of its weight."""
        rows, n = np.empty((part.stop - part.start, len(self.origin) + 1), dtype), self.columns
        x, origin = flat(self.x[part]), self.origin[:n].astype(dtype)
        parallel(lambda some: np.subtract(x[some], origin, out=rows[some, :n]), thread_pieces(x))
        rows[:, n:-1], rows[:, -1] = self.y[part] - self.origin[n:], 1
        if self.sample_weight is not None:
            rows *= np.sqrt(self.sample_weight[part, None])
        return rows

    @cached_property
    def _centred(self) -> tuple[Array, Array, Array]:
        """The mean from the origin, then all of Φ and y, centred."""
        rows, roots = np.hsplit(self._rows(slice(0, len(self.y))), [-1])
        mean = (roots.T @ rows / (roots.T @ roots))[0]
        rows -= mean if self.sample_weight is None else roots * mean
        return mean, rows[:, : self.columns], rows[:, self.columns :]

    def _triangle(self) -> Array:
        """[R, Qᵀy], where the centred Φ = QR. Each block of rows is stacked under the R so far."""
        width = len(self.origin)
        triangle: Array = np.empty((0, width))
        for part in pieces(len(self.y), max(2 * self.columns, 2**21 // width)):
            rows, roots = np.hsplit(self._rows(part), [-1])
            rows -= self.mean if self.sample_weight is None else roots * self.mean
            rows = np.vstack([triangle, rows])
            triangle = np.asarray(np.linalg.qr(rows, "r"))[: self.columns]
        return triangle

    @cached_property
    def _solve_by_svd(self) -> Callable[[float], Array]:
        """For nearly collinear columns: QR and SVD do not square the condition number."""
        shape = len(self.y), (columns := self.columns)
        if self.wide:
            _, x, y = self._centred
            u, s, vt = np.linalg.svd(x, full_matrices=False)
            k = _rank(s, shape)
            u, s, vt = u[:, :k], s[:k], vt[:k]
            return lambda ridge: vt.T @ ((s / (s**2 + ridge))[:, None] * (u.T @ y))
        r, qt_y = np.hsplit(self._triangle(), [columns])

        def solve(ridge: float) -> Array:
            stacked = np.vstack([r, math.sqrt(ridge) * np.eye(columns)])
            # With columns of one length, a small one is not mistaken for a collinear one.
            lengths = np.linalg.norm(stacked, axis=0)[:, None]
            lengths[lengths == 0] = 1
            u, s, vt = np.linalg.svd(stacked / lengths.T, full_matrices=False)
            k = _rank(s, shape)
            weights = vt[:k].T @ (u[:columns, :k].T @ qt_y / s[:k, None]) / lengths
            null_space = np.linalg.qr(vt[k:].T / lengths).Q  # directions that change no prediction
            return np.asarray(weights - null_space @ (null_space.T @ weights))

        return solve


def _rank(singular_values: Array, shape: tuple[int, int]) -> int:
    noise = singular_values[0] * np.finfo(np.float64).eps * max(*shape, 100)
    return int(np.count_nonzero(singular_values > noise))
