"""Solving a dual of any size: SMO on what is small, and on small parts of what is large."""

from dataclasses import dataclass

import numpy as np

from nnlab.compute.threads import stop_if_abandoned
from nnlab.core.arrays import Array
from nnlab.models.svm.dual import Dual
from nnlab.models.svm.matrices import KernelMatrix
from nnlab.models.svm.newton import newton
from nnlab.models.svm.smo import smo

MOST_FOR_NEWTON = 700  # free coefficients; more would delay Ctrl-C
NEAR_MARGIN = 0.15  # shrinking keeps rows this close to violating, until the end is near
GROWTH = 8  # the most that C grows from one solution to the next
ROUGH_TOLERANCE = 0.05  # for the solutions on the way to the C that is wanted


class PrecisionError(ArithmeticError):
    """Rounding in the kernel values could hide a violation larger than the tolerance."""


@dataclass
class Solver:
    tolerance: float
    rounding: float  # the error of a residual, for each unit of `Dual.norm`
    steps_left: int

    def solve_at_higher_cost(self, matrix: KernelMatrix, dual: Dual, factor: float) -> bool:
        """Multiply C and solve. A large factor is far quicker in stages, each solved roughly."""
        while factor > 1:
            self.solve(matrix, dual, ROUGH_TOLERANCE)
            held_back = factor > 2 * GROWTH and dual.at_bounds
            dual.raise_cost(GROWTH if held_back else factor)
            factor = factor / GROWTH if held_back else 1
        return self.solve(matrix, dual)

    def solve(self, matrix: KernelMatrix, dual: Dual, tolerance: float = 0.0) -> bool:
        """Improve the dual in place. Return whether it became optimal within the steps left."""
        tolerance = max(tolerance, self.tolerance)
        recent: Array = np.empty(0, np.int64)
        rounds, slow_at = 0, self.steps_left - _usual_steps(dual)
        while dual.violation > tolerance and self.steps_left > 0:
            stop_if_abandoned()
            size = len(dual)
            if rounds and size > 200 and len(active := _still_active(dual)) < 0.75 * size:
                # Far from the optimum, other rows will soon matter, so a close solution is wasted.
                aim = dual.violation / (10 if dual.violation > 1 else 1000)
                self._solve_part(matrix, matrix.part(active), dual, active, max(tolerance, aim))
            elif size <= matrix.direct_size:
                matrix = matrix.whole()
                self._step(matrix, dual, tolerance, slow=self.steps_left <= slow_at)
            elif matrix.can_be_stored() and np.count_nonzero(dual.free()) > size / 4:
                matrix = matrix.whole()  # free rows are needed again and again
            else:
                rows, recent = _working_set(dual, recent, matrix.working_set)
                aim = max(tolerance, dual.violation / 10)
                self._solve_part(matrix, matrix.part(rows).whole(), dual, rows, aim)
            rounds += 1
            if dual.norm * self.rounding > self.tolerance:
                raise PrecisionError
        return dual.violation <= tolerance

    def _step(self, matrix: KernelMatrix, dual: Dual, tolerance: float, *, slow: bool) -> None:
        most = _usual_steps(dual) if slow else len(dual) // 3 + 1000  # then it may shrink
        if slow and 2 < len(free := np.flatnonzero(dual.free())) <= MOST_FOR_NEWTON:
            newton(matrix, dual, free)
            most += len(free) ** 3 // (2 * len(dual))  # SMO gets about as much time as Newton
        arrays = dual.beta, dual.residual, dual.low, dual.high, dual.diagonal
        kernel, bias = matrix.whole().for_smo, (dual.gain + dual.loss) / 2
        self.steps_left -= 100 + smo(kernel, *arrays, dual.epsilon, bias, tolerance, most)
        dual.survey()

    def _solve_part(
        self, matrix: KernelMatrix, block: KernelMatrix, dual: Dual, rows: Array, tolerance: float
    ) -> None:
        part = dual.part(rows)
        self.steps_left -= 1
        self.solve(block, part, tolerance)
        change = part.beta - dual.beta[rows]
        moved = np.flatnonzero(change)
        matrix.subtract(rows[moved], change[moved], dual.residual, known=rows)
        dual.beta[rows], dual.residual[rows] = part.beta, part.residual
        dual.survey()


def _usual_steps(dual: Dual) -> int:
    return 6 * len(dual) + 1000


def _still_active(dual: Dual) -> Array:
    """Shrinking: the rows that violate optimality or nearly do. The rest will likely stay put."""
    gain, loss = dual.residual + dual.up, dual.residual + dual.down
    bias = np.clip(dual.bias, dual.loss, dual.gain)
    near = np.clip(NEAR_MARGIN, dual.violation / 20, dual.violation / 2)
    return np.flatnonzero((gain >= bias - near) | (loss <= bias + near))


def _working_set(dual: Dual, recent: Array, size: int) -> tuple[Array, Array]:
    """The worst violators each way. The last round's stay in, which prevents zigzagging."""
    count = size // 4
    gain, loss = dual.residual + dual.up, dual.residual + dual.down
    worst = [gain.argmax(), loss.argmin()]
    gain[recent], loss[recent] = -np.inf, np.inf
    new = np.union1d(np.argpartition(-gain, count)[:count], np.argpartition(loss, count)[:count])
    return np.unique(np.concatenate([new, recent, worst])), new
