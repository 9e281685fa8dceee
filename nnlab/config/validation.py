"""The `validation` section."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from nnlab.config.base import Fraction, Settings


class Validation(Settings):
    """Training rows that are held out to judge settings. Give `holdout` or `folds`."""

    holdout: Fraction | None = None
    """The share of rows to hold out."""
    folds: Annotated[int, Field(ge=2)] | None = None
    """The number of folds for cross-validation."""
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    """How often the holdout or the folds are drawn afresh. Splits by time are drawn once."""

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if self.holdout and self.folds:
            raise ValueError("give either holdout or folds")
        return self
