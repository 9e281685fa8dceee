"""The name for an array in annotations; comments give shapes and element types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
