"""The `model` section."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from nnlab.config.base import Count, Model, NonNegative, Variants
from nnlab.config.networks import Cnn, Descent, Mlp, Optimizer


class Svm(Model, Variants):
    """A support vector machine."""

    path_key = "C"
    selector = "kernel"
    variants: ClassVar = {
        "linear": {},
        "polynomial": {"gamma": 1.0, "degree": 3, "coef0": 1.0},
        "rbf": {"gamma": "scale"},
        "exponential": {"gamma": "scale"},
        "laplacian": {"gamma": "scale"},
    }

    type: Literal["svm"] = "svm"
    kernel: Literal["linear", "polynomial", "rbf", "exponential", "laplacian"] = "rbf"
    """The similarity of two rows."""
    C: Annotated[float, Field(gt=0, le=1e30)] = 10.0
    """The cost of a margin violation, as in LIBSVM."""
    gamma: Annotated[float, Field(gt=0, le=1e30)] | Literal["scale"] = "scale"
    """`scale` is 1 / (columns × variance of the inputs). The polynomial kernel's default is 1."""
    degree: Annotated[int, Field(ge=1, le=100)] = 3
    """The polynomial kernel's power."""
    coef0: float = 1.0
    """The polynomial kernel's constant."""
    epsilon: NonNegative = 0.1
    """Regression: errors up to this many standard deviations of the target cost nothing."""
    tolerance: Annotated[float, Field(ge=1e-9, le=1)] = 1e-3
    """The solver stops when no pair of rows violates optimality by more."""

    def complexity(self) -> tuple[float, ...]:
        gamma = 0.0 if self.gamma == "scale" else self.gamma
        return (1, list(self.variants).index(self.kernel), self.degree, self.C, gamma)


class Linear(Descent):
    """Least squares. Classes are fitted as 0/1 targets, and the largest output wins."""

    path_key = "ridge"

    type: Literal["linear"] = "linear"
    ridge: NonNegative = 0.0
    """Adds this times the squared length of the weights to the sum of squared errors."""
    solver: Literal["closed_form", "gradient_descent"] = "closed_form"
    """The default is `gradient_descent` when an optimizer is given."""
    optimizer: Optimizer = Field(default_factory=lambda: Optimizer(type="sgd", learning_rate=0.1))
    """`sgd`, `momentum`, `adam` or `muon`, alone or with its settings."""
    batch_size: Count | Literal["full"] = "full"
    """Rows for each step; `full` is plain gradient descent."""
    epochs: Annotated[int, Field(ge=1, le=10_000_000)] = 1000
    """Passes over the training rows."""

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"solver": "gradient_descent"} if "optimizer" in given else {}

    def unused(self) -> dict[str, str]:
        descent = [key for key in Descent.model_fields if key not in Model.model_fields]
        return {} if self.epoch_count() else dict.fromkeys(descent, "with solver: closed_form")

    def complexity(self) -> tuple[float, ...]:
        return (0, -self.ridge)

    def epoch_count(self) -> int | None:
        return self.epochs if self.solver == "gradient_descent" else None


AnyModel = Annotated[Svm | Mlp | Cnn | Linear, Field(discriminator="type")]
