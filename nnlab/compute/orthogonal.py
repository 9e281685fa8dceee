"""Making matrices roughly orthogonal, by Newton-Schulz steps."""

from collections.abc import Sequence

import numpy as np

from nnlab.compute.products import product
from nnlab.compute.threads import parallel
from nnlab.core.arrays import Array

STEPS = 3
COEFFICIENTS = 3.4445, -4.775, 2.0315  # Jordan et al. (2024)


def orthogonalised(G: Array) -> Array:
    """Roughly U Vᵀ, where G = U S Vᵀ. Each step moves S toward the identity.

    From X = G / ‖G‖, a step is X ← X Q, where Q = a + b A + c A² and A = XᵀX. The next A is Q A Q,
    so the steps need only small square matrices, and G is multiplied by their product at the end.
    """
    if len(G) < G.shape[1]:
        return orthogonalised(G.T).T
    (a, b, c), identity = COEFFICIENTS, np.eye(G.shape[1], dtype=G.dtype)
    X = G / (np.linalg.norm(G) + 1e-12)
    A = X.T @ X
    all_steps = Q = a * identity + b * A + c * (A.T @ A)  # AᵀA is A², in half the time
    for _ in range(STEPS - 1):
        A = product(product(Q, A), Q)
        Q = a * identity + b * A + c * (A.T @ A)
        all_steps = product(all_steps, Q)
    return product(X, all_steps)


def each_orthogonalised(matrices: Sequence[Array]) -> list[Array]:
    """A thread takes a whole matrix. The largest go first, so that the threads end together."""
    order = sorted(range(len(matrices)), key=lambda k: -matrices[k].size)
    done = dict(zip(order, parallel(orthogonalised, [matrices[k] for k in order]), strict=True))
    return [done[k] for k in range(len(matrices))]
