"""The `model` section."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from nnlab.config.base import Count, NonNegative, Positive, Settings, Share, Variants

Schedule = Literal["constant", "linear", "cosine", "exponential", "step", "one_cycle"]


class Model(Settings):
    # Trials that differ in this key alone are fitted together, each building on the last.
    path_key: ClassVar[str | None] = None

    class_weight: Literal["balanced"] | dict[str, Positive] | None = None
    """How much each class's errors count: `balanced` (inversely to its size), or by label."""

    def complexity(self) -> tuple[float, ...]:
        """Smaller is simpler, which wins ties: linear, then SVM, then MLP, then CNN."""
        raise NotImplementedError

    def epoch_count(self) -> int | None:
        """How long it trains, or None for a model that does not train in epochs."""
        return None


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


class Optimizer(Variants):
    """How a gradient becomes a step."""

    shorthand = selector = "type"
    variants: ClassVar = {
        "sgd": {"learning_rate": 0.1},
        "momentum": {"learning_rate": 0.1, "momentum": 0.9, "nesterov": False},
        "adam": {"learning_rate": 0.001, "beta1": 0.9, "beta2": 0.999},
        "muon": {"learning_rate": 0.1, "momentum": 0.6},
    }

    type: Literal["sgd", "momentum", "adam", "muon"] = "adam"
    """The update rule."""
    learning_rate: Positive = 0.001
    """The step size, or its peak under a schedule. The default is 0.1, but for `adam`."""
    momentum: Share = 0.9
    """The share of the running average of gradients that each step keeps; 0.6 for `muon`."""
    nesterov: bool = False
    """Step from where the momentum is about to lead."""
    beta1: Share = 0.9
    """Adam's memory of gradients."""
    beta2: Share = 0.999
    """Adam's memory of squared gradients."""


class Dropout(Settings):
    """The share of units silenced at each training step."""

    shorthand = "hidden"

    input: Share = 0.0
    """Of the inputs."""
    hidden: Share = 0.0
    """Of each hidden layer."""


class Descent(Model):
    """A model trained by gradient descent."""

    optimizer: Optimizer = Field(default_factory=Optimizer)
    """`sgd`, `momentum`, `adam` or `muon`, alone or with its settings."""
    schedule: Schedule = "constant"
    """How the learning rate changes over the epochs."""
    batch_size: Count | Literal["full"] = 64
    """Rows for each step; `full` is plain gradient descent."""
    epochs: Annotated[int, Field(ge=1, le=10_000_000)] = 40
    """Passes over the training rows."""
    patience: Count | None = None
    """Stop after this many epochs without a lower loss, and keep the best epoch's weights."""

    @field_validator("optimizer", mode="before")
    @classmethod
    def _start_from_own_optimizer(cls, given: Any) -> Any:
        """Setting the learning rate alone keeps the rest of this model's default optimizer."""
        default = cls.model_fields["optimizer"].get_default(call_default_factory=True)
        if isinstance(given, str):
            given = {"type": given}
        if isinstance(given, dict) and given.get("type", default.type) == default.type:
            return default.model_dump(exclude=set(default.unused())) | given
        return given

    def epoch_count(self) -> int | None:
        return self.epochs

    def batch(self, rows: int) -> int:
        return rows if self.batch_size == "full" else min(self.batch_size, rows)

    def steps(self, rows: int) -> int:
        return self.epochs * -(-rows // self.batch(rows))


class Network(Descent):
    """What the MLP and the CNN share."""

    hidden: tuple[Count, ...] = (256, 128)
    """Units in each fully connected hidden layer; `[]` for none."""
    activation: Literal["relu", "gelu", "sigmoid", "tanh"] = "relu"
    """The hidden layers' nonlinearity."""
    output: Literal["auto", "softmax", "sigmoid", "identity"] = "auto"
    """`softmax` trains on negative log-likelihood, `sigmoid` and `identity` on squared error.
    `auto` is `softmax` for classes and `identity` for regression."""
    batch_norm: bool = False
    """Normalise each hidden layer over the batch."""
    dropout: Dropout = Field(default_factory=Dropout)
    """A bare number means the hidden layers."""
    weight_decay: NonNegative | Literal["auto"] = 0.0
    """Adds this times each weight to its gradient; `auto` suits it to the length of training."""
    max_norm: Positive | None = None
    """The greatest length of a unit's incoming weight vector."""
    label_smoothing: Share = 0.0
    """The share of each label that is spread evenly over all classes. Not for regression."""


class Mlp(Network):
    """A fully connected network."""

    type: Literal["mlp"] = "mlp"

    def complexity(self) -> tuple[float, ...]:
        return (2, sum(self.hidden), self.epochs)


class Cnn(Network):
    """A convolutional network for images."""

    type: Literal["cnn"] = "cnn"
    channels: Annotated[tuple[Count, ...], Field(min_length=1)] = (32, 64, 128)
    """Channels in each block. A block halves the image's sides, while they are 4 or more."""
    convolutions: Count = 2
    """3 × 3 convolutions in each block."""
    hidden: tuple[Count, ...] = ()
    """Units in each fully connected layer after the blocks."""
    batch_norm: bool = True
    """Normalise each hidden layer over the batch."""
    optimizer: Optimizer = Field(
        default_factory=lambda: Optimizer(type="momentum", learning_rate=0.3, nesterov=True)
    )
    """`sgd`, `momentum`, `adam` or `muon`, alone or with its settings."""
    schedule: Schedule = "one_cycle"
    """How the learning rate changes over the epochs."""
    epochs: Annotated[int, Field(ge=1, le=10_000_000)] = 20
    """Passes over the training rows."""
    weight_decay: NonNegative | Literal["auto"] = "auto"
    """Adds this times each weight to its gradient; `auto` suits it to the length of training."""
    label_smoothing: Share = 0.2
    """The share of each label that is spread evenly over all classes. Not for regression."""

    def complexity(self) -> tuple[float, ...]:
        return (3, sum(self.channels) * self.convolutions + sum(self.hidden), self.epochs)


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
