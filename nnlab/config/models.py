"""The `model` section."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from nnlab.config.base import Count, Model, NonNegative, Variants
from nnlab.config.networks import Cnn, Descent, Mlp, Optimizer

KernelName = Literal["linear", "polynomial", "rbf", "exponential", "laplacian"]
Gamma = Annotated[float, Field(gt=0, le=1e30)] | Literal["scale", "median"]
Bandwidth = Annotated[float, Field(ge=1e-6, le=1e6)]
Ridge = Annotated[float, Field(ge=0, le=1e30)]


def _kernels(gamma: str) -> dict[str, dict[str, Any]]:
    return {
        "linear": {},
        "polynomial": {"gamma": 1.0, "bandwidth": 1.0, "degree": 3, "coef0": 1.0},
        "rbf": {"gamma": gamma, "bandwidth": 1.0},
        "exponential": {"gamma": gamma, "bandwidth": 5.0},
        "laplacian": {"gamma": gamma, "bandwidth": 5.0},
    }


class KernelModel(Model, Variants):
    """What the settings of kernel machines have in common."""

    selector = "kernel"

    type: str
    kernel: KernelName = "rbf"
    """The similarity of two rows."""
    gamma: Gamma = "scale"
    """`scale` is 1 / (columns × variance of the inputs), and `median` follows `bandwidth`. The
    polynomial kernel's default is 1."""
    bandwidth: Bandwidth = 1.0
    """The kernel falls to 1/e at this many times the median distance between rows. It implies
    `gamma: median`. The default is 5 for `exponential` and `laplacian`."""
    degree: Annotated[int, Field(ge=1, le=100)] = 3
    """The polynomial kernel's power."""
    coef0: float = 1.0
    """The polynomial kernel's constant."""
    column_weights: Literal["diagonal", "full"] | None = None
    """Learn how much each column counts in the kernel or, with `full`, each direction."""
    weight_rounds: Annotated[int, Field(ge=1, le=20)] = 2
    """How many times the column weights are learnt, each time from a fit with the last."""
    weight_rows: Annotated[int, Field(ge=10, le=20_000)] = 2000
    """The column weights are learnt from at most this many training rows."""
    weight_ridge: Ridge = 0.01
    """The `ridge` of the fits that they are learnt from."""

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return super().defaults_for(given) | ({"gamma": "median"} if "bandwidth" in given else {})

    def unused(self) -> dict[str, str]:
        unused = {} if self.gamma == "median" else {"bandwidth": f"with gamma: {self.gamma}"}
        if not self.column_weights:
            learning = "weight_rounds", "weight_rows", "weight_ridge"
            unused |= dict.fromkeys(learning, "without column_weights")
        return unused | super().unused()

    def complexity(self) -> tuple[float, ...]:
        weights = [None, "diagonal", "full"].index(self.column_weights)
        gamma = 0.0 if isinstance(self.gamma, str) else self.gamma
        kernel = list(self.variants).index(self.kernel)
        return (1, weights, kernel, self.degree, self.cost(), gamma, -self.bandwidth)

    def cost(self) -> float:
        """How much errors count against smoothness."""
        raise NotImplementedError


class Svm(KernelModel):
    """A support vector machine."""

    path_key = "C"
    variants: ClassVar = _kernels(gamma="scale")

    type: Literal["svm"] = "svm"
    C: Annotated[float, Field(gt=0, le=1e30)] = 10.0
    """The cost of a margin violation, as in LIBSVM."""
    multiclass: Literal["one_vs_one", "one_vs_rest"] = "one_vs_one"
    """A machine for each pair of classes, as in LIBSVM, or one for each class against the rest."""
    epsilon: NonNegative = 0.1
    """Regression: errors up to this many standard deviations of the target cost nothing."""
    tolerance: Annotated[float, Field(ge=1e-9, le=1)] = 1e-3
    """The solver stops when no pair of rows violates optimality by more."""

    def cost(self) -> float:
        return self.C


class KernelRidge(KernelModel):
    """Least squares with a kernel. Classes are 0/1 targets, and the largest output wins."""

    path_key = "ridge"
    variants: ClassVar = _kernels(gamma="median")

    type: Literal["kernel_ridge"] = "kernel_ridge"
    kernel: KernelName = "exponential"
    """The similarity of two rows."""
    gamma: Gamma = "median"
    """As for the SVM."""
    bandwidth: Bandwidth = 5.0
    """As for the SVM. The default is 1 for `rbf`."""
    ridge: Ridge = 0.01
    """Added to the diagonal of the kernel matrix. Larger is smoother."""
    centers: Count | Literal["all"] = "all"
    """Build the fit on this many random training rows (Nyström's method), for large tables."""

    def cost(self) -> float:
        return 1 / (self.ridge + 1e-300)


class Logistic(Model):
    """Logistic regression, for two or more classes."""

    path_key = "ridge"

    type: Literal["logistic"] = "logistic"
    ridge: Ridge = 1.0
    """Adds half this times the squared length of the weights to the summed log loss."""

    def complexity(self) -> tuple[float, ...]:
        return (0, -self.ridge)


class Linear(Descent):
    """Least squares. Classes are fitted as 0/1 targets, and the largest output wins."""

    path_key = "ridge"

    type: Literal["linear"] = "linear"
    ridge: NonNegative = 0.0
    """Adds this times the squared length of the weights to the sum of squared errors."""
    solver: Literal["closed_form", "gradient_descent"] = "closed_form"
    """The default is `gradient_descent` when an optimizer is given."""
    optimizer: Optimizer = Field(default_factory=lambda: Optimizer(type="sgd", learning_rate=0.1))
    """`sgd`, `momentum`, `adam`, `adamw` or `muon`, alone or with its settings."""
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


AnyModel = Annotated[Svm | Mlp | Cnn | Linear | Logistic | KernelRidge, Field(discriminator="type")]
