"""The settings that make one model of a data set, and blends of several."""

from typing import Annotated, Literal

from pydantic import Field

from nnlab.config.augment import Augment
from nnlab.config.base import Count, Model, Positive, Settings
from nnlab.config.features import AnyFeature
from nnlab.config.models import AnyModel


class Encoding(Settings):
    """How a table's gaps and categories become numbers."""

    missing_indicators: bool = False
    """Add a 0/1 column for each numeric column with gaps, which says where they were."""
    most_levels: Count | None = None
    """A category with more levels keeps 0/1 columns for this many of the commonest, and gains a
    number: its level's mean target."""


class Recipe(Settings):
    """What is done to the rows before a model meets them."""

    encoding: Encoding = Field(default_factory=Encoding)
    """How a table's gaps and categories become numbers."""
    scale: Literal["auto", "standard", "robust", "minmax", "pixels", "centred", "none"] = "auto"
    """`auto` is `standard` for tables, and for images `pixels` (to [0, 1]) or, for a network on
    photographs, `centred`. `robust` goes by the quartiles, and tames outliers."""
    features: tuple[AnyFeature, ...] = ()
    """Feature steps, in order."""
    augment: Augment = Field(default_factory=Augment)
    """Random changes to training images."""
    log_target: bool = False
    """Regression: fit the target's logarithm, which suits prices and counts. Predictions and
    scores stay in the target's own units."""
    max_rows: Annotated[int, Field(ge=2)] | None = None
    """Train on a random sample of this many rows, if there are more."""


class Member(Recipe):
    """One model of a blend."""

    weight: Positive = 1.0
    """Its share of the blend, in proportion to the other members' weights."""
    model: AnyModel
    """What to train."""


class Blend(Model):
    """A weighted mean of several models' probabilities or values.

    Each member is the mean of the models that its validation trains, unless it is refitted.
    """

    type: Literal["blend"] = "blend"
    members: Annotated[tuple[Member, ...], Field(min_length=1, max_length=100)]
    """The models, each with its own preparation of the rows."""

    def unused(self) -> dict[str, str]:
        return {"class_weight": "in a blend, whose members have their own"}
