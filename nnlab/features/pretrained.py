"""Images as the embeddings of a model that was trained on other data."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from nnlab.compute.threads import pieces
from nnlab.config import features
from nnlab.core.arrays import Array
from nnlab.core.dataset import Layout
from nnlab.core.deadline import check_time
from nnlab.core.errors import InputError
from nnlab.core.files import cache_folder
from nnlab.core.progress import logged
from nnlab.features.step import Step, Term
from nnlab.pretrained.finding import Found, find

if TYPE_CHECKING:
    from nnlab.pretrained.encoder import Encoder
    from nnlab.pretrained.store import Store

BATCH = 8  # more at once are slower: their layers outgrow the cache and the reused memory
DINO_SIZE = 168  # enough for pictures of up to this size; at 112, CIFAR-10 loses ten points
WIDEST = 2048  # of the usual models; known for certain only once one has run


@dataclass(frozen=True)
class Pretrained(Step, tag="pretrained"):
    """It names its model, and holds none of the weights."""

    needs_images = True
    takes_raw_images = True

    model: str
    revision: str
    size: int
    black: float
    white: float

    @classmethod
    def of(cls, settings: features.Pretrained, layout: Layout) -> Pretrained:
        assert layout.image
        channels, *sides = layout.image
        if channels not in (1, 3):
            raise InputError(
                f"features: pretrained needs grey or RGB images, but these have {channels} "
                "channels. Remove it, or correct data.image."
            )
        found = find(settings.model, settings.revision)
        size = _usual_size(found, max(sides)) if settings.size == "auto" else settings.size
        return cls(settings.model, found.revision, size, *map(float, layout.pixel_range))

    @staticmethod
    def width(settings: Any, shape: tuple[int, ...]) -> int:
        return WIDEST

    def __call__(self, x: Array) -> Array:
        store = _store(cache_folder("embeddings"), self.revision, self.size)
        keys = [xxh3_128_digest(str(x.shape[1:]).encode() + self._unit(i).tobytes()) for i in x]
        row = {key: number for number, key in enumerate(keys)}
        missing = store.missing(list(row))
        for part in pieces(len(missing), BATCH) if missing else ():
            check_time()
            with store.turn():  # a sweep's other process may be at work on the same images
                if batch := store.missing(missing[part]):
                    logged("embedding images", part.start, len(missing))
                    store.add(batch, _encoder(self)(self._unit(x[[row[key] for key in batch]])))
        return np.array([store.known[key] for key in keys], np.float32)

    def terms(self, before: list[Term]) -> list[Term]:
        return []

    def _unit(self, pixels: Array) -> Array:
        return (pixels.astype(np.float32) - self.black) / ((self.white - self.black) or 1)


def _usual_size(found: Found, side: int) -> int:
    """The side that the model was trained on, unless a smaller one is known to do as well."""
    if found.settings("config.json").get("model_type") == "dinov2" and side <= DINO_SIZE:
        return DINO_SIZE
    preprocessor = found.settings("preprocessor_config.json")
    size = preprocessor.get("crop_size") or preprocessor.get("size") or 224
    return int(min(size.values()) if isinstance(size, dict) else size)


@lru_cache(1)
def _store(folder: Path, revision: str, size: int) -> Store:
    from nnlab.pretrained.store import Store

    return Store(folder / f"{xxh3_128_hexdigest(f'{revision} {size}'.encode())}.sqlite")


@lru_cache(1)
def _encoder(step: Pretrained) -> Encoder:
    found = find(step.model, step.revision)  # first, since it tells of a missing extra
    from nnlab.pretrained.encoder import Encoder  # PyTorch takes seconds to import

    return Encoder(step.model, found, step.size)
