"""Format 1's description of the data."""

from collections.abc import Callable
from typing import Any

MAKERS: dict[str, Callable[..., Any]] = {}
