"""The `model` section of models that are trained by gradient descent."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from nnlab.config.base import Count, Model, NonNegative, Positive, Settings, Share, Variants

Schedule = Literal["constant", "linear", "cosine", "exponential", "step", "one_cycle"]


class Optimizer(Variants):
    """How a gradient becomes a step."""

    shorthand = selector = "type"
    variants: ClassVar = {
        "sgd": {"learning_rate": 0.1},
        "momentum": {"learning_rate": 0.1, "momentum": 0.9, "nesterov": False},
        "adam": {"learning_rate": 0.001, "beta1": 0.9, "beta2": 0.999},
        "adamw": {"learning_rate": 0.001, "beta1": 0.9, "beta2": 0.999},
        "muon": {"learning_rate": 0.1, "momentum": 0.6, "output_gain": 1.0, "bias_gain": 1.0},
    }

    type: Literal["sgd", "momentum", "adam", "adamw", "muon"] = "adam"
    """The update rule."""
    learning_rate: Positive = 0.001
    """The step size, or its peak under a schedule. The default is 0.1, but for Adam's two forms."""
    momentum: Share = 0.9
    """The share of the running average of gradients that each step keeps; 0.6 for `muon`."""
    nesterov: bool = False
    """Step from where the momentum is about to lead."""
    beta1: Share = 0.9
    """Adam's memory of gradients."""
    beta2: Share = 0.999
    """Adam's memory of squared gradients."""
    output_gain: Positive = 1.0
    """Multiplies the gradient of the last layer's weights."""
    bias_gain: Positive = 1.0
    """Multiplies the gradients of the biases and of batch normalisation."""


class Dropout(Settings):
    """The share of units silenced at each training step."""

    shorthand = "hidden"

    input: Share = 0.0
    """Of the inputs."""
    hidden: Share = 0.0
    """Of each hidden layer."""


class Embedding(Settings):
    """Learnt cosines of each numeric column, and a learnt scale for each input."""

    shorthand = "cosines"

    cosines: Annotated[int, Field(ge=1, le=1000)] = 16
    """Cosines for each column."""
    values: Annotated[int, Field(ge=1, le=1000)] = 4
    """The inputs that a column's cosines are mapped to, beside the column itself."""
    frequency: Positive = 0.3
    """The standard deviation of the first frequencies, in cycles for each unit of the column."""


class Descent(Model):
    """A model trained by gradient descent."""

    optimizer: Optimizer = Field(default_factory=Optimizer)
    """`sgd`, `momentum`, `adam`, `adamw` or `muon`, alone or with its settings."""
    schedule: Schedule = "constant"
    """How the learning rate changes over the epochs."""
    batch_size: Count | Literal["full"] = 64
    """Rows for each step; `full` is plain gradient descent."""
    epochs: Annotated[int, Field(ge=1, le=10_000_000)] = 40
    """Passes over the training rows."""
    patience: Count | None = None
    """Stop after this many epochs without a lower loss, and keep the best epoch's weights."""
    stop_after: Count | None = None
    """Stop after this epoch, though the schedule runs to `epochs`. `nnlab auto` sets it for a
    network whose time ran out."""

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
    activation: Literal["relu", "gelu", "silu", "sigmoid", "tanh"] = "relu"
    """The hidden layers' nonlinearity."""
    output: Literal["auto", "softmax", "sigmoid", "identity"] = "auto"
    """`softmax` trains on negative log-likelihood, `sigmoid` and `identity` on squared error.
    `auto` is `softmax` for classes and `identity` for regression."""
    batch_norm: bool = False
    """Normalise each hidden layer over the batch."""
    learn_scale: bool = True
    """Whether batch normalisation learns a scale as well as a shift."""
    dropout: Dropout = Field(default_factory=Dropout)
    """A bare number means the hidden layers."""
    weight_decay: NonNegative | Literal["auto"] = 0.0
    """Adds this times each weight to its gradient or, with `adamw`, to its step. `auto` suits it
    to the length of training."""
    max_norm: Positive | None = None
    """The greatest length of a unit's incoming weight vector."""
    label_smoothing: Share = 0.0
    """The share of each label that is spread evenly over all classes. Not for regression."""
    mixed_precision: bool = True
    """For classes, on processors where it is quicker, training rounds the factors of large products
    to bfloat16. Weights, sums and predictions stay in float32."""

    def unused(self) -> dict[str, str]:
        idle = {} if self.batch_norm else {"learn_scale": "without batch_norm"}
        return super().unused() | idle


class Mlp(Network):
    """A fully connected network."""

    type: Literal["mlp"] = "mlp"
    embedding: Embedding | None = None
    """For tables: embed the numeric columns. A bare number means `cosines`."""

    def complexity(self) -> tuple[float, ...]:
        return (2, sum(self.hidden), self.epochs)


class Cnn(Network):
    """A convolutional network for images."""

    type: Literal["cnn"] = "cnn"
    channels: Annotated[tuple[Count, ...], Field(min_length=1)] = (32, 64, 128)
    """Channels in each block. A block halves the image's sides, while they are 4 or more."""
    convolutions: Count = 2
    """3 × 3 convolutions in each block."""
    residual: bool = False
    """Add the result of a block's first convolution to that of its others."""
    identity_start: bool = False
    """Each convolution starts by passing its input channels on unchanged."""
    hidden: tuple[Count, ...] = ()
    """Units in each fully connected layer after the blocks."""
    batch_norm: bool = True
    """Normalise each hidden layer over the batch."""
    optimizer: Optimizer = Field(
        default_factory=lambda: Optimizer(type="momentum", learning_rate=0.3, nesterov=True)
    )
    """`sgd`, `momentum`, `adam`, `adamw` or `muon`, alone or with its settings."""
    schedule: Schedule = "one_cycle"
    """How the learning rate changes over the epochs."""
    epochs: Annotated[int, Field(ge=1, le=10_000_000)] = 20
    """Passes over the training rows."""
    weight_decay: NonNegative | Literal["auto"] = "auto"
    """Adds this times each weight to its gradient or, with `adamw`, to its step. `auto` suits it
    to the length of training."""
    label_smoothing: Share = 0.2
    """The share of each label that is spread evenly over all classes. Not for regression."""

    def complexity(self) -> tuple[float, ...]:
        return (3, sum(self.channels) * self.convolutions + sum(self.hidden), self.epochs)
