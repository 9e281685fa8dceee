"""A whole config."""

from typing import Annotated, Literal

from pydantic import ByteSize, Field, field_validator

from nnlab.config.augment import Augment
from nnlab.config.base import Fraction, Settings
from nnlab.config.data import Data
from nnlab.config.features import AnyFeature
from nnlab.config.models import AnyModel
from nnlab.config.sweep import Sweep
from nnlab.config.validation import Validation


class Config(Settings):
    """Everything that decides a run."""

    name: str | None = None
    """What reports and its folder call the run; by default the config file's stem. It changes no
    result."""
    data: Data
    """A name, a path, or the section below."""
    scale: Literal["auto", "standard", "minmax", "pixels", "centred", "none"] = "auto"
    """`auto` is `standard` for tables, and for images `pixels` (to [0, 1]) or, for a network on
    photographs, `centred`."""
    features: tuple[AnyFeature, ...] = ()
    """Feature steps, in order."""
    augment: Augment = Field(default_factory=Augment)
    """Random changes to training images."""
    validation: Validation | None = Field(default_factory=lambda: Validation(holdout=0.2))
    """A holdout share, a number of folds, or `none`."""
    refit: bool = False
    """Train again on all training rows after validating. Runs with several splits, or split by
    time, always do."""
    calibrate: bool = True
    """With `validation: none`: whether one small further fit gives a classifier probabilities."""
    threshold: Fraction | Literal["auto", "balanced"] | None = "auto"
    """Two classes: predict the rarer one from this probability on. `balanced` is its share of the
    rows, and `none` the model's own decision. `auto` is `none` unless a sweep's metric sets it."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Decides the splits, the first weights and every other random choice."""
    memory: ByteSize | Literal["auto"] = "auto"
    """The memory to stay within, such as `4GB`. `auto` is three quarters of what is free."""
    model: AnyModel
    """What to train."""

    @field_validator("memory")
    @classmethod
    def _has_a_unit(cls, memory: ByteSize | str) -> ByteSize | str:
        if isinstance(memory, int) and memory < 10**6:
            raise ValueError("is under 1MB. Give it with a unit, such as 4GB")
        return memory

    def unused(self) -> dict[str, str]:
        return {"calibrate": "with validation, which always calibrates"} if self.validation else {}


class ConfigFile(Config):
    """Everything that a config may hold."""

    sweep: Sweep | None = None
    """The settings for `nnlab sweep` to try. `nnlab train` ignores it."""
