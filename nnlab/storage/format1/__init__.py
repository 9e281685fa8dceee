"""The migration from format 1: what builds each of its kinds of object, from its fields."""

from collections.abc import Callable
from typing import Any

from nnlab.storage.format1 import columns, models
from nnlab.storage.kinds import KINDS

# Format 1 called a kind by its class's name. These have a tag now, and the same fields.
TAGS = {
    "Encoding": "encoding",
    "Predictor": "predictor",
    "Scale": "scale",
    "Deskew": "deskew",
    "Whiten": "whiten",
    "Pca": "pca",
    "Patches": "patches",
    "Polynomial": "polynomial",
    "Gaussian": "gaussian",
    "LinearModel": "linear",
    "Machine": "svm",
    "Origin": "origin",
    "TargetScale": "target_scale",
}


def makers() -> dict[str, Callable[..., Any]]:
    return {name: KINDS[tag] for name, tag in TAGS.items()} | columns.MAKERS | models.MAKERS
