"""Format 1's models and feature steps."""

from collections.abc import Callable
from typing import Any

MAKERS: dict[str, Callable[..., Any]] = {}
