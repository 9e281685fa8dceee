"""A whole config."""

from typing import Annotated, Literal, Self

from pydantic import ByteSize, Field, field_validator, model_validator

from nnlab.config.base import Fraction
from nnlab.config.data import Data
from nnlab.config.models import AnyModel
from nnlab.config.recipe import Blend, Member, Recipe
from nnlab.config.sweep import Sweep
from nnlab.config.validation import Validation

_MEMBER_KEYS = (*Recipe.model_fields, "model")


class Config(Recipe):
    """Everything that decides a run."""

    name: str | None = None
    """What reports and its folder call the run; by default the config file's stem. It changes no
    result."""
    data: Data
    """A name, a path, or the section below."""
    validation: Validation | None = Field(default_factory=lambda: Validation(holdout=0.2))
    """Such as `{holdout: 0.2}` or `{folds: 5}`, or `none`."""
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
    model: Annotated[AnyModel | Blend, Field(discriminator="type")]
    """What to train."""

    @field_validator("memory")
    @classmethod
    def _has_a_unit(cls, memory: ByteSize | str) -> ByteSize | str:
        if isinstance(memory, int) and memory < 10**6:
            raise ValueError("is under 1MB. Give it with a unit, such as 4GB")
        return memory

    @model_validator(mode="after")
    def _blends_are_validated(self) -> Self:
        if isinstance(self.model, Blend) and not self.validation:
            raise ValueError("a blend is calibrated on held-out rows. Use a holdout or folds.")
        return self

    def unused(self) -> dict[str, str]:
        idle = {"calibrate": "with validation, which always calibrates"} if self.validation else {}
        if isinstance(self.model, Blend):
            idle |= dict.fromkeys(Recipe.model_fields, "in a blend, whose members have their own")
        return idle

    def of_member(self, member: Member) -> Config:
        """The config that trains one member of a blend by itself."""
        return self.model_copy(update={key: getattr(member, key) for key in _MEMBER_KEYS})

    def as_member(self, weight: float) -> Member:
        return Member(weight=weight, **{key: getattr(self, key) for key in _MEMBER_KEYS})


class ConfigFile(Config):
    """Everything that a config may hold."""

    sweep: Sweep | None = None
    """The settings for `nnlab sweep` to try. `nnlab train` ignores it."""
