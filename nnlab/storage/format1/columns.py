"""Format 1's description of the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nnlab.core.dataset import Column, Layout


def _layout(**fields: Any) -> Layout:
    """It knew only the inputs: numbers and categories. A date from R was a number."""
    layout = Layout(**fields, described_in_full=False)
    if not (layout.columns or layout.categories):
        return layout
    names = layout.columns or [f"V{place + 1}" for place in range(layout.width)]
    described = (
        Column(name, "category", levels=layout.categories[place], gaps=1.0)
        if place in layout.categories
        else Column(name, decimal=".", gaps=1.0, takes_dates=True)
        for place, name in enumerate(names)
    )
    return replace(layout, described=tuple(described))


MAKERS: dict[str, Callable[..., Any]] = {"Layout": _layout}
