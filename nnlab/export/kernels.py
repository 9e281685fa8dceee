"""Kernels, and the machines that are made of them. The terms are those of `Points`."""

from itertools import pairwise

import numpy as np

from nnlab.export.graph import Tensor, concatenate, look_up, row_by_row
from nnlab.export.registry import convert, converter
from nnlab.models.kernel_machine import KernelMachine
from nnlab.models.kernel_ridge import KernelRidgeModel
from nnlab.models.svm.kernels import (
    ExponentialKernel,
    LaplacianKernel,
    LinearKernel,
    PolynomialKernel,
    RbfKernel,
)
from nnlab.models.svm.machine import SupportVectorMachine, pair_numbers
from nnlab.models.svm.points import Origin, Points


@converter
def linear(kernel: LinearKernel, centred: Tensor, origin: Origin, vectors: Points) -> Tensor:
    return _products(centred, origin, vectors)


@converter
def polynomial(
    kernel: PolynomialKernel, centred: Tensor, origin: Origin, vectors: Points
) -> Tensor:
    mean = origin.mean.astype(np.float64)
    terms = centred @ mean[:, None] + (vectors.product_term + mean @ mean / 2)
    products = _products(centred, origin, vectors) + terms
    return (kernel.coef0 + kernel.gamma * products) ** kernel.degree


@converter
def rbf(kernel: RbfKernel, centred: Tensor, origin: Origin, vectors: Points) -> Tensor:
    return (-kernel.gamma * _squared_distances(centred, origin, vectors)).op("Exp")


@converter
def exponential(
    kernel: ExponentialKernel, centred: Tensor, origin: Origin, vectors: Points
) -> Tensor:
    return (-kernel.gamma * _squared_distances(centred, origin, vectors).op("Sqrt")).op("Exp")


@converter
def laplacian(kernel: LaplacianKernel, centred: Tensor, origin: Origin, vectors: Points) -> Tensor:
    def distances(row: Tensor) -> Tensor:
        return (row - vectors.centred).op("Abs").sum(1).op("Unsqueeze", [0])

    return (-kernel.gamma * row_by_row(distances, centred)).op("Exp")


def _products(centred: Tensor, origin: Origin, vectors: Points) -> Tensor:
    return centred.take(origin.varying).op("Gemm", vectors.centred, transB=True)


def _squared_distances(centred: Tensor, origin: Origin, vectors: Points) -> Tensor:
    products = _products(centred, origin, vectors)
    return (centred.squared_lengths() - 2 * products + vectors.square).maximum(0)


def _kernel_matrix(model: KernelMachine, x: Tensor, vectors: Points) -> Tensor:
    x = x.flat()
    if (weights := model.column_weights) is not None:
        x = x * weights if weights.ndim == 1 else x @ weights
    # Rows may be in float32 where the machine is in float64, or the other way round.
    x = x.astype(np.result_type(x.dtype, model.origin.mean))
    centred = (x - model.origin.mean).astype(model.origin.mean.dtype)
    return convert(model.kernel, centred, model.origin, vectors)


@converter
def kernel_ridge(model: KernelRidgeModel, x: Tensor) -> Tensor:
    K = _kernel_matrix(model, x, model.points)
    f = K.astype(np.result_type(K.dtype, model.coefficients)) @ model.coefficients
    return convert(model.target_scale, f.astype(np.float64))


@converter
def svm(model: SupportVectorMachine, x: Tensor) -> Tensor:
    vectors, groups, beta = model.points, model.groups, model.coefficients
    if isinstance(model.kernel, LinearKernel):
        vectors, groups, beta = model.collapsed()
    K = _kernel_matrix(model, x, vectors)
    if model.voters > 2:  # each class's vectors add to its own pairs, and a pair has two classes
        edges = pairwise(np.searchsorted(groups, range(model.classes + 1)))
        sums = concatenate([K.columns(start, stop) @ beta[start:stop] for start, stop in edges])
        places = np.argsort(pair_numbers(model.classes), axis=None).reshape(-1, 2)
        f = sums.astype(np.float64).take(places).sum(2) + model.bias
    else:
        f = (K @ beta).astype(np.float64) + model.bias
    return convert(model.target_scale, f) if model.target_scale else f


def vote(model: SupportVectorMachine, f: Tensor) -> tuple[Tensor, Tensor]:
    """The winning class and the class scores, as `machine.vote` defines them."""
    classes = model.classes
    values = f.take(pair_numbers(classes))  # (rows, classes, each other class)
    second = np.tri(classes, classes - 1, -1, bool)  # where a class is its pair's second
    votes = (values > 0).op("Xor", f.like(second, bool)).astype(np.float32).sum(2)
    winner = look_up(model.precedence, votes.take(model.precedence).argmax())
    if classes == 2:
        return winner, f * [0.5, -0.5]
    hinges = (1 - values * np.where(second, -1, 1)).maximum(0)
    return winner, 0 - (hinges * hinges).sum(2).op("Sqrt")
