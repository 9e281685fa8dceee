"""What the estimators share: checking their parameters, rows, targets and weights."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_array, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nnlab.compute.memory import memory_budget
from nnlab.core.arrays import Array

FLOATS = [np.float64, np.float32]


class Allowed(NamedTuple):
    """The values that a parameter may take."""

    description: str
    test: Callable[[Any], bool]

    def __or__(self, other: Allowed) -> Allowed:
        description = f"{self.description}, or {other.description}"
        return Allowed(description, lambda value: self.test(value) or other.test(value))


def one_of(choices: Iterable[str | bool | None]) -> Allowed:
    choices = list(choices)
    return Allowed(
        " or ".join(map(repr, choices)),
        lambda value: isinstance(value, str | bool | np.bool_ | None) and value in choices,
    )


def number(description: str, test: Callable[[Any], bool]) -> Allowed:
    return Allowed(description, lambda value: isinstance(value, Real) and test(value))


POSITIVE = number("a number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = number("a number from 0 up", lambda value: 0 <= value < math.inf)
SHARE = number("at least 0 and below 1", lambda value: 0 <= value < 1)
COUNT = number("a whole number from 1 up", lambda value: value > 0 and isinstance(value, Integral))


class Estimator(BaseEstimator):  # type: ignore[misc]
    """Subclasses are dataclasses, whose fields scikit-learn takes for their parameters."""

    allowed: ClassVar[Mapping[str, Allowed]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Array, Array, Array]:
        """x, y and weights, without the rows of weight 0. Classes become numbers from 0."""
        for name, allowed in self.allowed.items():
            if not allowed.test(value := getattr(self, name)):
                raise ValueError(
                    f"The {name!r} parameter of {type(self).__name__} must be "
                    f"{allowed.description}. Got {value!r} instead."
                )
        classifies = is_classifier(self)
        x, targets = _plain(X, 2, "biuf"), _plain(y, 1, "biuU" if classifies else "iuf")
        if x is not None and targets is not None and len(x) == len(targets):
            self._check_columns(X, reset=True)
            X, y = x, targets
        else:
            several = get_tags(self).target_tags.multi_output
            options = {"multi_output": several, "y_numeric": not classifies}
            X, y = validate_data(self, X, y, accept_sparse="csr", dtype=FLOATS, **options)
            if classifies:
                check_classification_targets(y)
        if classifies:
            self.classes_, y = np.unique(y, return_inverse=True)
        else:
            y = y.astype(np.float64)
        if sample_weight is None:
            return _dense(X), y, np.ones(len(y))
        weights = _checked_weights(sample_weight, len(y))
        kept = np.flatnonzero(weights)
        return _dense(X[kept]), y[kept], weights[kept]

    def _new_rows(self, X: Any) -> Array:
        if "model_" not in vars(self):
            check_is_fitted(self, "model_")
        if (x := _plain(X, 2, "biuf")) is None:
            return _dense(validate_data(self, X, reset=False, accept_sparse="csr", dtype=FLOATS))
        self._check_columns(X, reset=False)
        return _dense(x)

    def _check_columns(self, X: Any, *, reset: bool) -> None:
        """Record their number and names, or compare them with those recorded."""
        unnamed = isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_")
        if unnamed and (reset or X.shape[1] == self.n_features_in_):
            self.n_features_in_: int = X.shape[1]
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)


def thread_limit() -> int | None:
    """With several jobs, joblib tells each worker its share of the cores in this variable."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() else None


def _plain(values: Any, axes: int, kinds: str) -> Array | None:
    """The array, if it needs none of scikit-learn's checks, which take longer than a small fit."""
    if type(values) is not np.ndarray and not hasattr(values, "iloc"):
        return None
    array = np.asarray(values)
    if array.ndim != axes or array.dtype.kind not in kinds or not array.size:
        return None
    return array if array.dtype.kind != "f" or np.isfinite(array).all() else None


def _dense(x: Any) -> Array:
    """Writable and in row order too, so that the compiled loops meet one type of array."""
    if sparse.issparse(x):
        if (size := math.prod(x.shape) * x.dtype.itemsize) > memory_budget("auto") / 3:
            raise MemoryError(
                f"nnlab's models take dense rows, and this sparse X would fill {size / 1e9:.1f} "
                "GB. Reduce its columns first, as with sklearn.decomposition.TruncatedSVD."
            )
        x = x.toarray()
    return np.asarray(np.require(x, x.dtype if x.dtype in FLOATS else FLOATS[0], ["C", "W"]))


def _checked_weights(sample_weight: Any, rows: int) -> Array:
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    options = {"ensure_2d": False, "ensure_non_negative": True, "input_name": "sample_weight"}
    weights = check_array(sample_weight, dtype=np.float64, **options)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return np.asarray(weights)
