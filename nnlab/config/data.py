"""The `data` and `validation` sections."""

from typing import Annotated, Literal

from pydantic import Field

from nnlab.config.base import Count, Settings

Fraction = Annotated[float, Field(gt=0, lt=1)]


class Data(Settings):
    """Where the rows come from, and what they mean."""

    shorthand = "path"

    path: str
    """A file, relative to the config, or the name of a set."""
    test: Fraction | Literal["auto"] | str | None = "auto"
    """A file, a fraction or `none`. `auto` is the file's own test set, or else 0.2."""
    target: str | tuple[str, ...] | None = None
    """The column to predict, or a list of them."""
    task: Literal["auto", "classification", "regression"] = "auto"
    """Inferred from the target by default."""
    image: tuple[Count, Count, Count] | Literal["auto"] | None = "auto"
    """Channels, height and width, or `none` for a table."""


class Validation(Settings):
    """Training rows that are held out to judge settings. Give one of the two keys."""

    holdout: Fraction | None = None
    """The share of rows to hold out."""
    folds: Annotated[int, Field(ge=2)] | None = None
    """The number of folds for cross-validation."""
