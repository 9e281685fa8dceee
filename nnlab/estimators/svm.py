"""SVMs in the place of scikit-learn's `SVC` and `SVR`."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if

from nnlab.compute.pairwise import INNER_PRODUCT, Expression
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.estimators.base import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    Allowed,
    Estimator,
    number,
    one_of,
    thread_limit,
)
from nnlab.estimators.distinct import DistinctRows
from nnlab.estimators.probabilities import LateCalibration
from nnlab.models.base import TargetScale
from nnlab.models.svm.cache import KernelCache
from nnlab.models.svm.fitting import svm_path
from nnlab.models.svm.kernels import KERNELS, InnerProductKernel, Kernel, LinearKernel
from nnlab.models.svm.machine import pair_numbers


@dataclass(frozen=True)
class SigmoidKernel(InnerProductKernel):
    """tanh(γ x·z + coef0). It is not positive definite, so solvers can end at different optima."""

    gamma: float
    coef0: float

    def formula(self) -> Expression:
        return (self.coef0 + self.gamma * INNER_PRODUCT).then(np.tanh)


@dataclass(eq=False, repr=False, kw_only=True)
class SupportVectorEstimator(Estimator):
    C: float = 1.0
    kernel: str | Kernel = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    # These three change no result in scikit-learn, and nothing here.
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool = False

    allowed: ClassVar[dict[str, Allowed]] = {
        "C": POSITIVE,
        "kernel": one_of(["poly", "sigmoid", *KERNELS]) | Allowed("a function", callable),
        "degree": COUNT,
        "gamma": POSITIVE | one_of(["scale", "auto"]),
        "coef0": number("a number", np.isfinite),
        "tol": POSITIVE,
    }

    def _solve(
        self, rows: DistinctRows, weights: Array, sample_weight: Any, **options: Any
    ) -> None:
        """`weights` multiply C; `options` are those of `svm_path`."""
        with rows.kernel_cache(len(getattr(self, "classes_", ()))) as cache:
            kernel = self._kernel(cache, rows)
            [solution] = svm_path(
                cache, kernel, [self.C], sample_weight=weights, tolerance=self.tol, **options
            )
            self.model_ = solution.machine()
        if not solution.converged:
            message = "The SVM solver did not converge. Scale X, or lower C, gamma or the degree."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.support_ = rows.source[solution.support]
        self.support_vectors_ = rows.x[solution.support]
        if (given := np.asarray(sample_weight)).ndim:  # rows of weight 0 were left out
            self.support_ = np.flatnonzero(given)[self.support_]
        self.n_support_ = np.bincount(self.model_.groups, minlength=max(self.model_.classes, 1))

    def _kernel(self, cache: KernelCache, rows: DistinctRows) -> Kernel:
        if not isinstance(self.kernel, str):
            return self.kernel
        if self.kernel == "linear":
            return LinearKernel()
        if self.gamma == "scale":
            gamma = cache.scale_gamma() if np.ptp(rows.weights) == 0 else _scale_gamma(rows)
        else:
            gamma = 1 / cache.columns if self.gamma == "auto" else float(self.gamma)
        if self.kernel in ("poly", "polynomial"):
            return KERNELS["polynomial"](gamma, self.degree, self.coef0)
        if self.kernel == "sigmoid":
            return SigmoidKernel(gamma, self.coef0)
        return KERNELS[self.kernel](gamma)

    def _outputs(self, X: Any) -> Array:
        x = self._new_rows(X)
        with using_threads(thread_limit()):
            return self.model_.outputs(x)

    @property
    def dual_coef_(self) -> Array:
        model = self.model_
        unit = model.target_scale.unit if model.target_scale else -1 if model.classes == 2 else 1
        return np.asarray(unit * model.coefficients.T, np.float64)

    @property
    def intercept_(self) -> Array:
        model = self.model_
        if isinstance(model.kernel, LinearKernel):  # whose bias is for centred rows
            values = model.outputs(np.zeros((1, self.n_features_in_)))[0]
        else:
            values = model.target_scale.undo(model.bias) if model.target_scale else model.bias
        return np.asarray(-values if model.classes == 2 else values)

    @property
    def coef_(self) -> Array:
        model = self.model_
        if not isinstance(model.kernel, LinearKernel):
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights = np.zeros((len(model.bias), self.n_features_in_))
        for group, pairs in enumerate(pair_numbers(model.classes) if model.classes else [[0]]):
            own = model.groups == group
            weights[pairs] += self.dual_coef_[:, own] @ (
                self.support_vectors_[own] - model.origin.mean
            )
        return weights


@dataclass(eq=False, repr=False, kw_only=True)
class SVMClassifier(ClassifierMixin, SupportVectorEstimator):  # type: ignore[misc]
    """A kernel SVM for classes, with the parameters of `sklearn.svm.SVC`.

    Probabilities need five more fits. They are made by `fit` if `probability` is true, by the
    first `predict_proba` if it is None, and never if it is false.
    """

    probability: bool | None = None
    class_weight: dict[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    allowed: ClassVar[dict[str, Allowed]] = SupportVectorEstimator.allowed | {
        "probability": one_of([None, True, False]),
        "decision_function_shape": one_of(["ovr", "ovo"]),
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = DistinctRows.of(*self._training_rows(X, y, sample_weight))
        classes, self.class_weight_ = self.classes_, np.ones(len(self.classes_))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(
                self.class_weight, classes=classes, y=classes[rows.y], sample_weight=rows.weights
            )
        if rows.y[0] == rows.y[-1]:
            raise ValueError("An SVM needs rows of two classes or more, but there is 1 class.")
        weights = rows.weights * self.class_weight_[rows.y]
        self._solve(rows, weights, sample_weight)
        solve = partial(
            svm_path,
            kernel=self.model_.kernel,
            costs=[self.C],
            sample_weight=weights,
            tolerance=self.tol,
        )
        if self.probability is not False:
            seed = 0 if self.random_state is None else self.random_state
            self._calibration = LateCalibration(rows, len(classes), solve, seed)
        if self.probability:
            self._calibration.learn()
        return self

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(X)
        if self.break_ties and len(self.classes_) > 2:
            return np.asarray(self.classes_[self._by_class(outputs).argmax(axis=1)])
        return np.asarray(self.classes_[self.model_.answers(outputs).y])

    def decision_function(self, X: Any) -> Array:
        outputs = self._outputs(X)
        if len(self.classes_) == 2:
            return -outputs[:, 0]
        return outputs if self.decision_function_shape == "ovo" else self._by_class(outputs)

    @available_if(lambda self: self.probability is not False)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        outputs = self._outputs(X)
        return self._calibration.learn()(self.model_.answers(outputs).class_scores)

    @available_if(lambda self: self.probability is not False)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Array:
        return np.asarray(np.log(self.predict_proba(X)))

    def _by_class(self, outputs: Array) -> Array:
        """As in scikit-learn: a class's votes, plus its summed decision values squeezed to ±⅓."""
        classes = len(self.classes_)
        second = np.tri(classes, classes - 1, -1, bool)  # where a class is its pair's second
        scores = np.empty((len(outputs), classes))
        for c, pairs in enumerate(pair_numbers(classes)):
            values = outputs[:, pairs]
            total = values @ np.where(second[c], -1, 1)
            scores[:, c] = ((values > 0) != second[c]).sum(axis=1) + total / (3 * (abs(total) + 1))
        return scores


@dataclass(eq=False, repr=False, kw_only=True)
class SVMRegressor(RegressorMixin, SupportVectorEstimator):  # type: ignore[misc]
    """A kernel SVM for regression, with the parameters of `sklearn.svm.SVR`."""

    epsilon: float = 0.1

    allowed: ClassVar[dict[str, Allowed]] = SupportVectorEstimator.allowed | {
        "epsilon": NOT_NEGATIVE
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = DistinctRows.of(*self._training_rows(X, y, sample_weight))
        # The solver standardises y, whereas here C and epsilon are in y's own units.
        unit = float(TargetScale.standard(rows.y, rows.weights).unit)
        self._solve(rows, rows.weights / unit, sample_weight, epsilon=self.epsilon / unit)
        return self

    def predict(self, X: Any) -> Array:
        return self._outputs(X)[:, 0]


def _scale_gamma(rows: DistinctRows) -> float:
    """1 / (columns × variance of all values), where each row counts by its weight."""
    shares, means = rows.weights / rows.weights.sum(), rows.x.mean(axis=1, dtype=np.float64)
    variance = shares @ (rows.x.var(axis=1) + (means - shares @ means) ** 2)
    return float(1 / (rows.x.shape[1] * variance)) if variance > 0 else 1.0
