"""The `features` section."""

from typing import Annotated, Literal

from pydantic import Field

from nnlab.config.base import Count, NonNegative, Positive, Settings


class Deskew(Settings):
    """Straighten and centre each image by its moments. It must be the first step."""

    type: Literal["deskew"] = "deskew"


class Standardize(Settings):
    """Give each feature so far mean 0 and variance 1."""

    type: Literal["standardize"] = "standardize"


class Whiten(Settings):
    """Whiten each pixel's 5 × 5 surroundings. Images stay images, so a CNN can follow."""

    shorthand = "floor"

    type: Literal["whiten"] = "whiten"
    floor: Positive = 0.3
    """Detail with less than this share of the pixels' variance is not amplified further."""


class Pca(Settings):
    """Project onto the principal components."""

    shorthand = "components"

    type: Literal["pca"] = "pca"
    components: Count = 50
    """How many to keep, at most."""
    whiten: bool = False
    """Give each component variance 1."""


class Patches(Settings):
    """Pooled responses to whitened patches of the training images (Coates and Ng, 2011)."""

    shorthand = "filters"

    type: Literal["patches"] = "patches"
    filters: Annotated[int, Field(ge=1, le=16384)] = 256
    """How many patches serve as filters."""
    size: Annotated[int, Field(ge=2, le=16)] = 5
    """A patch's side in pixels."""
    grid: Annotated[int, Field(ge=1, le=64)] = 4
    """Responses are pooled to this many cells a side."""
    threshold: NonNegative = 0.25
    """Weaker responses, of either sign, count as none."""


class Gradients(Settings):
    """Two layers: local histograms of edge directions, then pooled responses to their patterns."""

    shorthand = "filters"

    type: Literal["gradients"] = "gradients"
    filters: Annotated[int, Field(ge=1, le=8192)] = 256
    """How many patterns to learn."""
    cells: Annotated[int, Field(ge=1, le=64)] = 14
    """Histograms a side, whatever the images' size."""
    size: Annotated[int, Field(ge=1, le=8)] = 3
    """A pattern's side in cells."""
    grid: Annotated[int, Field(ge=1, le=64)] = 3
    """Responses are pooled to this many places a side."""
    threshold: NonNegative = 1.0
    """Responses of fewer standard deviations, of either sign, count as none."""


class Pretrained(Settings):
    """Embeddings from an image model trained on outside data. It must be the first step."""

    shorthand = "model"

    type: Literal["pretrained"] = "pretrained"
    model: str = "facebook/dinov2-small"
    """Its name on Hugging Face, or its folder."""
    revision: str | None = None
    """A commit or tag of it. By default the one already downloaded, or else the latest."""
    size: Annotated[int, Field(ge=8, le=1024)] | Literal["auto"] = "auto"
    """Pictures are resized to this side. `auto` is the model's own, or 168 for small pictures
    with DINOv2."""


class Polynomial(Settings):
    """All products of the columns, up to a degree."""

    shorthand = "degree"

    type: Literal["polynomial"] = "polynomial"
    degree: Annotated[int, Field(ge=1, le=50)] = 2
    """The most factors in a product."""


class Gaussian(Settings):
    """Gaussian bumps around training rows that lie far apart."""

    shorthand = "centers"

    type: Literal["gaussian"] = "gaussian"
    centers: Count = 10
    """How many bumps, at most."""
    width: Positive | Literal["auto"] = "auto"
    """Their standard deviation in scaled units; `auto` follows the spacing of the centres."""


class PiecewiseLinear(Settings):
    """Each numeric column as ramps between its quantiles, with which a model finds thresholds."""

    shorthand = "bins"

    type: Literal["piecewise_linear"] = "piecewise_linear"
    bins: Annotated[int, Field(ge=1, le=1000)] = 16
    """Ramps for each column, at most."""


AnyFeature = Annotated[
    Deskew
    | Standardize
    | Whiten
    | Pca
    | Patches
    | Gradients
    | Pretrained
    | Polynomial
    | Gaussian
    | PiecewiseLinear,
    Field(discriminator="type"),
]
