"""MLPs in the place of scikit-learn's `MLPClassifier` and `MLPRegressor`."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from nnlab.compute.softmax import log_softmax
from nnlab.compute.threads import using_threads
from nnlab.core.arrays import Array
from nnlab.estimators.base import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    SHARE,
    Allowed,
    Estimator,
    one_of,
    thread_limit,
)
from nnlab.models.network.activations import ACTIVATIONS
from nnlab.models.network.architecture import build_network
from nnlab.models.network.layers import Dense
from nnlab.models.network.optimizers import SCHEDULES, Adam, Momentum, Optimizer
from nnlab.models.network.training import Checkpoint, DivergedError, fit_network, watched_loss

WORTH_FLOAT32 = 2000  # values in x: with fewer, float64 takes no noticeable time


def _sizes(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) else [value]


@dataclass(eq=False, repr=False)
class NetworkEstimator(Estimator):
    hidden_layer_sizes: Sequence[int] | int = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 1e-4
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 1e-3
    max_iter: int = 200
    random_state: Any = None
    tol: float = 1e-4
    verbose: bool = False  # has no effect
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    n_iter_no_change: int = 10
    dropout: float = 0.0

    allowed: ClassVar[dict[str, Allowed]] = {
        "hidden_layer_sizes": Allowed(
            "whole numbers from 1 up", lambda value: all(map(COUNT.test, _sizes(value)))
        ),
        "activation": one_of(["logistic", *ACTIVATIONS]),
        "solver": one_of(["adam", "sgd"]),
        "batch_size": COUNT | one_of(["auto"]),
        "learning_rate": one_of(SCHEDULES),
        "learning_rate_init": POSITIVE,
        **dict.fromkeys(["max_iter", "n_iter_no_change"], COUNT),
        **dict.fromkeys(["alpha", "tol"], NOT_NEGATIVE),
        **dict.fromkeys(["momentum", "validation_fraction", "beta_1", "beta_2", "dropout"], SHARE),
    }

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y, weights = self._training_rows(X, y, sample_weight)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        classes, validation = len(getattr(self, "classes_", ())), None
        if self.early_stopping:
            held_out, kept = self._split(y, classes, random)
            validation = x[held_out], y[held_out], weights[held_out]
            x, y, weights = x[kept], y[kept], weights[kept]
        start = build_network(
            x.shape[1:],
            classes or y[0].size,
            _sizes(self.hidden_layer_sizes),
            random=random,
            activation="sigmoid" if self.activation == "logistic" else self.activation,
            hidden_dropout=self.dropout,
        )
        batch_size = min(200 if self.batch_size == "auto" else int(self.batch_size), len(y))
        try:
            self.model_, end = fit_network(
                start,
                x,
                y,
                classes=classes,
                optimizer=self._optimizer(),
                schedule=self.learning_rate,
                epochs=self.max_iter,
                batch_size=batch_size,
                sample_weight=None if sample_weight is None else weights,
                weight_decay=self.alpha / (batch_size * weights.mean()),
                validation=validation,
                patience=self.n_iter_no_change + 1,
                random=random,
                dtype=np.float32 if x.size > WORTH_FLOAT32 else np.float64,
                after_epoch=self._raise_the_bar,
                threads=thread_limit(),
            )
        except DivergedError as error:
            raise ValueError(f"{error}. Scale X, or lower learning_rate_init.") from error
        self.loss_curve_ = [epoch["train_loss"] for epoch in end.history]
        self.n_iter_, self.loss_ = len(end.history), self.loss_curve_[-1]
        if self.n_iter_ <= end.best_epoch + self.n_iter_no_change:
            message = f"The loss had not settled after max_iter={self.max_iter} epochs."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _split(self, y: Array, classes: int, random: np.random.Generator) -> list[Array]:
        """The rows to hold out, and those to train on."""
        rows = len(y)
        count = int(np.ceil(self.validation_fraction * rows))
        if not 0 < count < rows:
            raise ValueError(
                f"early_stopping cannot hold out validation_fraction={self.validation_fraction} "
                f"of {rows} rows. Change that, or turn early_stopping off."
            )
        order = random.permutation(rows)
        if classes:
            # By how far through its class a row is, so each class gives its share and keeps a row.
            order, sizes = order[np.argsort(y[order], kind="stable")], np.bincount(y)
            through = np.concatenate([np.arange(1, size + 1) / size for size in sizes if size])
            order = order[np.argsort(through, kind="stable")]
        return np.split(order, [count])

    def _optimizer(self) -> Optimizer:
        if self.solver == "adam":
            return Adam(self.learning_rate_init, self.beta_1, self.beta_2)
        # nnlab's momentum averages the gradients, where scikit-learn's sums them.
        rate = self.learning_rate_init / (1 - self.momentum)
        return Momentum(rate, self.momentum, self.nesterovs_momentum)

    def _raise_the_bar(self, now: Checkpoint) -> None:
        """To count as better, the next epoch must beat all so far by `tol`."""
        now.best_loss = min(map(watched_loss, now.history)) - self.tol
        if not self.early_stopping:  # then the last epoch's network is the model
            now.best_network = None

    @property
    def coefs_(self) -> list[Array]:
        return [layer.W for layer in self.model_.layers if isinstance(layer, Dense)]

    @property
    def intercepts_(self) -> list[Array]:
        return [layer.b for layer in self.model_.layers if isinstance(layer, Dense)]


class NetworkClassifier(ClassifierMixin, NetworkEstimator):  # type: ignore[misc]
    """An MLP for classes, with the parameters of `sklearn.neural_network.MLPClassifier`."""

    def predict(self, X: Any) -> Array:
        numbers = self._logits(X).argmax(axis=1)
        return np.asarray(self.classes_[numbers])

    def decision_function(self, X: Any) -> Array:
        """The last layer's values; with two classes, the log odds of the second."""
        z = self._logits(X)
        return z[:, 1] - z[:, 0] if z.shape[1] == 2 else z

    def predict_log_proba(self, X: Any) -> Array:
        return log_softmax(self._logits(X))

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def _logits(self, X: Any) -> Array:
        x = self._new_rows(X)
        with using_threads(thread_limit()):
            return self.model_.last_layer(x).astype(np.float64)


class NetworkRegressor(RegressorMixin, NetworkEstimator):  # type: ignore[misc]
    """An MLP for regression, with the parameters of `sklearn.neural_network.MLPRegressor`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def predict(self, X: Any) -> Array:
        x = self._new_rows(X)
        with using_threads(thread_limit()):
            values = self.model_.outputs(x)
        return values[:, 0] if values.shape[1] == 1 else values
