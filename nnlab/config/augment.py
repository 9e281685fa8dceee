"""The `augment` section."""

from typing import Annotated, Literal

from pydantic import Field

from nnlab.config.base import Settings


class Augment(Settings):
    """Random changes to training images."""

    shift: Annotated[int, Field(ge=0, le=1000)] = 0
    """Move by up to this many pixels each way."""
    flip: bool = False
    """Mirror left to right."""
    rotate: Annotated[float, Field(ge=0, le=180)] = 0.0
    """Turn by up to this many degrees."""
    zoom: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    """Stretch or shrink each axis by up to this share."""
    elastic: Annotated[float, Field(ge=0, le=1000)] = 0.0
    """Bend smoothly, moving pixels by about this many."""
    cutout: Annotated[int, Field(ge=0, le=1000)] = 0
    """Blank a square with this side."""
    trivial: Annotated[float, Field(ge=0, le=1)] = 0.0
    """One more change for each image, of colour, sharpness or shape, of up to this strength."""
    cutmix: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of a network's batches in which images swap a box, and that part of their label."""
    plain_end: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The last share of a network's training, which goes without `cutout`, `trivial` and
    `cutmix`."""
    copies: Annotated[int, Field(ge=1, le=100)] | Literal["auto"] = "auto"
    """Virtual examples for each row, for models that do not train in epochs. `auto` is 1 for
    `flip` alone, otherwise 4."""
    average: bool = False
    """Average each prediction over mirrored (`flip`) and one-pixel shifted (`shift`) copies."""

    @property
    def moves(self) -> bool:
        """Whether an image by itself is changed in any way but mirroring."""
        return any((self.shift, self.rotate, self.zoom, self.elastic, self.cutout, self.trivial))

    @property
    def active(self) -> bool:
        return self.flip or self.moves or self.cutmix > 0
