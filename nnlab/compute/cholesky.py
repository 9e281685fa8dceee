"""Positive definite systems, by Cholesky's A = LLᵀ in blocks, so that most work is products."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from nnlab.compute.jit import compiled
from nnlab.compute.threads import parallel, pieces
from nnlab.core.arrays import Array
from nnlab.core.deadline import check_time

BLOCK = 128


class Cholesky:
    """The factor of A + shift × I, or `LinAlgError` if that is not positive definite.

    A is read from its upper triangle, which stays as it is, and L overwrites what lies below. So
    one array serves for any number of shifts, one after another. `progress` gets the share done.
    """

    def __init__(
        self, A: Array, shift: float, progress: Callable[[float], None] = lambda share: None
    ) -> None:
        self.L, self.blocks = A, pieces(len(A), BLOCK, multiple=16)
        self.inverses: list[Array] = []  # of L's diagonal blocks
        for block in self.blocks:
            left = A[block, : block.start]
            corner = (np.triu(A[block, block]) - left @ left.T).astype(np.float64)
            inverse = np.zeros_like(corner)
            if not _invert_factor(corner, float(shift), inverse):
                raise np.linalg.LinAlgError("the matrix is not positive definite")
            self.inverses.append(inverse.astype(A.dtype))
            if below := len(A) - block.stop:
                most = max(min(below // 2 + 1, 1024), 2 * BLOCK)
                parallel(partial(self._fill_below, block), pieces(below, most))
                progress(1 - (below / len(A)) ** 2 * (3 - 2 * below / len(A)))

    def solve(self, b: Array) -> Array:
        """(A + shift × I)⁻¹ b, by forward and then back substitution."""
        x, steps = b.astype(self.L.dtype), list(zip(self.blocks, self.inverses, strict=True))
        for block, inverse in steps:
            x[block] = inverse @ (x[block] - self.L[block, : block.start] @ x[: block.start])
        for block, inverse in reversed(steps):
            x[block] = inverse.T @ x[block]
            x[: block.start] -= self.L[block, : block.start].T @ x[block]
        return x

    def solve_shifted(
        self, b: Array, further: Sequence[float], most_steps: int, tolerance: float = 1e-4
    ) -> list[Array | None]:
        """x for other shifts, each δ further, or None if its residual stays above `tolerance`.

        With S for `solve`, x = Su where (I + δS) u = b. That is well conditioned, and the span Q of
        b, Sb, S²b, ... serves every δ (Lanczos's method). A step costs one `solve`.
        """
        Q, SQ, T = np.empty((len(b), 0)), np.empty((len(b), 0)), np.empty((0, 0))
        solutions: list[Array | None] = [None] * len(further)
        rest, allowed = b, tolerance * np.linalg.norm(b)
        for _ in range(most_steps):
            check_time()
            squares, axes = np.linalg.eigh(rest.T @ rest)
            if not (kept := squares > 1e-8 * squares[-1]).any():
                break
            new = rest @ (axes[:, kept] / np.sqrt(squares[kept]))
            solved = self.solve(new).astype(np.float64)
            Q, SQ = np.hstack([Q, new]), np.hstack([SQ, solved])
            within = Q.T @ solved
            T = np.hstack([np.vstack([T, new.T @ SQ[:, : len(T)]]), within])  # QᵀSQ
            rest = solved - Q @ within
            rest -= Q @ (Q.T @ rest)  # once more, for what rounding left
            for number in [i for i, x in enumerate(solutions) if x is None]:
                u = np.linalg.solve(np.eye(len(T)) + further[number] * T, Q.T @ b)
                x = SQ @ u
                if np.linalg.norm(Q @ u + further[number] * x - b) <= allowed:
                    solutions[number] = x
            if all(x is not None for x in solutions):
                break
        return solutions

    def _fill_below(self, block: slice, part: slice) -> None:
        L, rows = self.L, slice(block.stop + part.start, block.stop + part.stop)
        rest = L[block, : block.start] @ L[rows, : block.start].T
        np.subtract(L[block, rows], rest, out=rest)
        np.matmul(rest.T, self.inverses[-1].T, out=L[rows, block])


@compiled
def _invert_factor(A: Array, shift: float, inverse: Array) -> bool:
    """L⁻¹ for one block, a row at a time. L replaces the lower triangle of A."""
    for i in range(len(A)):
        row, target = A[i], inverse[i]
        pivot = row[i] + shift
        for j in range(i):
            total, earlier = A[j, i], A[j]
            for k in range(j):
                total -= row[k] * earlier[k]
            row[j] = total * inverse[j, j]
            pivot -= row[j] * row[j]
        if not pivot > 0:
            return False
        target[i] = 1 / np.sqrt(pivot)
        for j in range(i):
            weight, earlier = row[j] * target[i], inverse[j]
            for k in range(j + 1):
                target[k] -= weight * earlier[k]
    return True
