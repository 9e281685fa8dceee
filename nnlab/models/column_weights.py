"""Learning which columns a kernel should heed: recursive feature machines.

After Radhakrishnan et al. (2024). Fit kernel ridge regression f, take the mean outer product of its
gradients, M = mean ∇f ∇fᵀ, and measure distances by (x - z)ᵀM(x - z) from then on.
"""

import numpy as np

from nnlab.compute.pairwise import exp
from nnlab.compute.products import gram, product
from nnlab.compute.rows import flat, map_rows
from nnlab.compute.threads import pieces, using_threads
from nnlab.core.arrays import Array
from nnlab.models.base import Advance, class_count, phase, unwatched
from nnlab.models.kernel_machine import weighted
from nnlab.models.kernel_ridge import KernelRidgeModel, fit_kernel_ridge
from nnlab.models.pacing import in_batches
from nnlab.models.svm.kernels import ExponentialKernel

GRADIENTS_A_ROW = 4  # with more outputs than this, gradients are taken at fewer rows
NEGLIGIBLE = 1e-7  # directions with less than this share of M's largest eigenvalue are dropped
CUSP = 1e-3  # in bandwidths: the kernel has no gradient at distance 0, so it is rounded off there


@using_threads()
def next_column_weights(
    x: Array,
    y: Array,
    weights: Array | None = None,
    *,
    full: bool,
    ridge: float = 0.01,
    classes: int | None = None,
    sample_weight: Array | None = None,
    progress: Advance = unwatched,
) -> Array:
    """One round: from a fit with these weights, a W with WWᵀ ∝ M, or the root of M's diagonal.

    The weighted rows keep the total variance of x. Rows should come in random order.
    """
    x, classes = flat(x), class_count(y, classes)
    options = {"classes": classes, "sample_weight": sample_weight}
    z = map_rows(np.asarray, weighted(x, weights), 512)
    model = fit_kernel_ridge(z, y, None, ridge, progress=phase(progress, 0, 0.6), **options)
    G = _gradients(model, phase(progress, 0.6, 1))
    if weights is not None:  # by the chain rule, from the weighted columns back to those of x
        G = map_rows(np.asarray, weighted(G, weights.T), 512)
    W = _root_of_outer_product(G) if full else np.sqrt(np.einsum("ij,ij->j", G, G, dtype=float))
    centred = x - x.mean(axis=0)
    before, after = (np.square(z[:], dtype=float).sum() for z in (centred, weighted(centred, W)))
    if not after > 0:  # a constant fit says nothing about the columns
        return np.ones(x.shape[1]) if weights is None else weights
    return np.asarray(W * np.sqrt(before / after))


def _gradients(model: KernelRidgeModel, progress: Advance) -> Array:
    """∇f(z) ∝ Σ αᵢ K(zᵢ, z) (zᵢ - z) / ‖zᵢ - z‖, in a row for each output at each centre z."""
    assert isinstance(model.kernel, ExponentialKernel)
    gamma, alpha = model.kernel.gamma, model.coefficients
    if model.classes:  # unlike regression targets, classes share a unit; of two, one says all
        alpha = (alpha * model.target_scale.unit.astype(alpha.dtype))[:, model.classes == 2 :]
    z = gamma * model.points.centred  # in bandwidths
    square = np.vecdot(z, z)

    def at(rows: Array) -> Array:
        distances = np.sqrt(
            np.maximum(np.vecdot(rows, rows)[:, None] - 2 * rows @ z.T + square, CUSP**2)
        )
        slopes = exp(-distances) / distances
        pulls = (slopes * each for each in alpha.T.copy())
        return np.vstack([pull @ z - pull.sum(axis=1, keepdims=True) * rows for pull in pulls])

    count = min(len(z), max(GRADIENTS_A_ROW * len(z) // alpha.shape[1], 200))
    return np.vstack(list(in_batches(lambda rows: at(z[rows]), pieces(count, 128), progress)))


def _root_of_outer_product(G: Array) -> Array:
    """A W with WWᵀ = GᵀG, and few columns. Of GᵀG and GGᵀ, the smaller is decomposed."""
    wide = G.shape[1] > len(G)
    values, vectors = np.linalg.eigh(gram(G if wide else G.T).astype(np.float64))
    kept = values >= NEGLIGIBLE * values[-1]
    return product(G.T, vectors[:, kept]) if wide else vectors[:, kept] * np.sqrt(values[kept])
