"""A whole config."""

from typing import Annotated, Literal

from pydantic import ByteSize, Field, field_validator

from nnlab.config.base import Settings
from nnlab.config.data import Data
from nnlab.config.features import AnyFeature, Augment
from nnlab.config.models import AnyModel
from nnlab.config.sweep import Sweep
from nnlab.config.validation import Validation


class Config(Settings):
    """Everything that decides a run."""

    data: Data
    """A name, a path, or the section below."""
    scale: Literal["auto", "standard", "minmax", "none"] = "auto"
    """`auto` takes images to [0, 1] and standardises tables."""
    features: tuple[AnyFeature, ...] = ()
    """Feature steps, in order."""
    augment: Augment = Field(default_factory=Augment)
    """Random changes to training images."""
    validation: Validation | None = Field(default_factory=lambda: Validation(holdout=0.2))
    """A holdout share, a number of folds, or `none`."""
    refit: bool = False
    """Train again on all training rows after validating. Runs with folds always do."""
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


class ConfigFile(Config):
    """Everything that a config may hold."""

    sweep: Sweep | None = None
    """The settings for `nnlab sweep` to try. `nnlab train` ignores it."""
